package chart

import (
	"slices"
	"strings"

	"cfrlab/lib/table"
)

// A distance that is marked, such as that of a variable that was not learned, has a dagger on its label and a
// footnote. Both are part of the picture, so a saved figure keeps them.

const (
	dagger         = "†"
	footnoteHeight = 16
)

// addFootnotes makes room for the notes below all else. A long one takes several lines.
func (f *figure) addFootnotes(notes ...string) {
	width := f.width - 2*edgePadding
	for _, note := range notes {
		line := dagger
		for word := range strings.FieldsSeq(table.Printable(note)) {
			if line != dagger && textWidth(line+" "+word) > width {
				f.addFootnoteLine(cut(line, width))
				line = word
			} else {
				line += " " + word
			}
		}
		f.addFootnoteLine(cut(line, width))
	}
}

func (f *figure) addFootnoteLine(line string) {
	f.footnotes = append(f.footnotes, line)
	f.height += footnoteHeight
}

// footnoteTop is the top of the k-th line of the footnotes.
func (f *figure) footnoteTop(k int) float64 {
	return f.height - float64(len(f.footnotes)-k)*footnoteHeight
}

// mark writes the marks of the i-th value. It is "" if that has none.
func (s Series) mark(i int) string {
	if i < len(s.Marks) {
		return table.JoinMarks(s.Marks[i])
	}
	return ""
}

// distinctMarks lists each of the series' marks once.
func (s Series) distinctMarks() (marks []string) {
	for _, mark := range slices.Concat(s.Marks...) {
		if !slices.Contains(marks, mark) {
			marks = append(marks, mark)
		}
	}
	return marks
}

// footnotes has a note for each series with marks, or a single note if all have the same.
func (p plot) footnotes() (notes []string) {
	first := p.series[0].distinctMarks()
	differs := func(s Series) bool { return !slices.Equal(s.distinctMarks(), first) }
	if first != nil && !slices.ContainsFunc(p.series, differs) {
		return []string{table.JoinMarks(first)}
	}
	for _, s := range p.series {
		if marks := s.distinctMarks(); marks != nil {
			inName := func(mark string) bool { return strings.Contains(s.Name, mark) }
			notes = append(notes, table.Marked(table.Isolate(s.Name), slices.DeleteFunc(marks, inName)...))
		}
	}
	return notes
}

// withDaggers returns the labels of the plot's positions, with a dagger where any series is marked.
func (p plot) withDaggers(labels []string) []string {
	for i := range labels {
		if slices.ContainsFunc(p.series, func(s Series) bool { return s.mark(i) != "" }) {
			labels[i] += " " + dagger
		}
	}
	return labels
}
