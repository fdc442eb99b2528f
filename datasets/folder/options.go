package folder

import (
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/internal/seed"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// Options say how a folder is read.
type Options struct {
	// Graphs are those that will be tried. They choose the variables, unless the folder's own graph has all of theirs.
	Graphs []*dag.Graph
	// Side is the longer side that images are resized to.
	Side int
	// SkipMissing leaves out the rows that lack an image or a label, and says so. Without it they are an error.
	SkipMissing bool
}

// Graph returns the set's graph, over every variable that it needs. own may be nil, and then so may the result.
func (o Options) Graph(own *dag.Graph) (*dag.Graph, error) {
	var variables []string
	covered := own != nil
	for _, g := range o.Graphs {
		for _, name := range g.Names() {
			if _, err := names.Find("variable", name, variables); err != nil {
				variables = append(variables, name)
			}
			if covered {
				_, err := own.Index(name)
				covered = err == nil
			}
		}
	}
	if covered || len(o.Graphs) == 0 {
		return own, nil
	}
	return o.Graphs[0].Over(variables)
}

// Missing collects the rows of a table that cannot be used.
type Missing struct {
	lines []string
	count int
}

// Add records why a line cannot be used.
func (m *Missing) Add(line int, format string, args ...any) {
	const shown = 20
	if m.count++; m.count <= shown {
		m.lines = append(m.lines, fmt.Sprintf("line %d: ", line)+fmt.Sprintf(format, args...))
	}
}

// Report returns an error that lists the rows, or if they are to be skipped, adds a note of them to info.
func (m *Missing) Report(file string, o Options, info *dataset.Info) error {
	if more := m.count - len(m.lines); more > 0 {
		m.lines = append(m.lines, fmt.Sprintf("and %d more", more))
	}
	switch {
	case m.count == 0:
		return nil
	case !o.SkipMissing:
		return fmt.Errorf("%s lacks an image or a label in %d of its rows. Mend them, or leave them out with --skip-missing:\n  %s", file, m.count, strings.Join(m.lines, "\n  "))
	}
	info.Notes = append(info.Notes, fmt.Sprintf("Rows left out for lack of an image or a label: %d (%s).", m.count, strings.Join(m.lines, "; ")))
	return nil
}

// HoldOut completes the split of items, and refuses one that leaves too few. With no test images it
// takes the validation ones, or else a fifth of all, chosen by name.
func HoldOut(items []dataset.Item, info *dataset.Info) error {
	info.Validates = slices.ContainsFunc(items, func(item dataset.Item) bool { return item.Validation })
	if !slices.ContainsFunc(items, func(item dataset.Item) bool { return item.Test }) {
		note := "No image is marked for testing, so a fifth of them, chosen by name, is held out."
		for i, item := range items {
			items[i].Test, items[i].Validation = item.Validation || !info.Validates && seed.Source(0, "hold out", item.Name).Uint64()%5 == 0, false
		}
		if info.Validates {
			info.Validates, note = false, "No image is marked for testing, so the validation images serve."
		}
		info.Notes = append(info.Notes, note)
	}
	tests, trains := 0, 0
	for _, item := range items {
		if item.Test {
			tests++
		} else if !item.Validation {
			trains++
		}
	}
	if min(tests, trains) < 2 {
		return fmt.Errorf("%s has %d images to train on and %d to test: each split needs at least two", info.Name, trains, tests)
	}
	return nil
}
