package chart

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cfrlab/lib/table"
)

// textWidth estimates the width of a label in 12-pixel Arial. It errs on the wide side.
func textWidth(text string) float64 {
	const firstEastAsian = 0x2e80 // the letters of these scripts are square
	width := 0.0
	for _, r := range text {
		switch {
		case strings.ContainsRune("fijlrt .,:()/", r):
			width += 3.8
		case r >= firstEastAsian || strings.ContainsRune("mwMW…→", r):
			width += fontSize
		case r > unicode.MaxASCII || unicode.IsUpper(r):
			width += 8.8
		default:
			width += 6.8
		}
	}
	return width
}

func widest(labels []string) float64 {
	width := 0.0
	for _, label := range labels {
		width = max(width, textWidth(label))
	}
	return width
}

// cut makes text printable, and leaves out its middle if it is wider than width.
// Both ends stay, because names often differ only in the last letters.
func cut(text string, width float64) string {
	text = table.Printable(text)
	if textWidth(text) <= width {
		return text
	}
	letters := []rune(text)
	keep := func(count int) string {
		tail := count / 3
		return string(letters[:count-tail]) + "…" + string(letters[len(letters)-tail:])
	}
	count := 1
	for count+1 < len(letters) && textWidth(keep(count+1)) <= width {
		count++
	}
	return keep(count)
}

// shorten cuts labels to a width. Labels that differ stay different: a number is added where the cut hides that.
func shorten(labels []string, width float64) []string {
	short := make([]string, len(labels))
	standsFor := map[string]string{}
	for i, label := range labels {
		short[i] = cut(label, width)
		for n := 2; ; n++ {
			other, taken := standsFor[short[i]]
			if !taken || other == label {
				break
			}
			number := fmt.Sprintf(" (%d)", n)
			short[i] = cut(label, width-textWidth(number)) + number
		}
		standsFor[short[i]] = label
	}
	return short
}

// numberRepeats returns the names with "(2)", "(3)" and so on after those that came before.
func numberRepeats(names []string) []string {
	var unique []string
	for _, name := range names {
		numbered := name
		for n := 2; slices.Contains(unique, numbered); n++ {
			numbered = fmt.Sprintf("%s (%d)", name, n)
		}
		unique = append(unique, numbered)
	}
	return unique
}

// Labels writes values as the labels of categories or columns: Labels(25, 50) is "25" and "50".
func Labels[T any](values ...T) []string {
	labels := make([]string, len(values))
	for i, value := range values {
		labels[i] = fmt.Sprint(value)
	}
	return labels
}
