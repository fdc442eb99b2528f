package labels

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/internal/advice"

	"cfrlab/lib/dataset"
)

// listedRows is how many unusable rows a message lists.
const listedRows = 20

// Missing collects the rows of a table that cannot be used.
type Missing struct {
	// Advice is added to the error, if it is set.
	Advice string

	first []missingRow // in order of line
	count int
}

type missingRow struct {
	line   int
	reason string
}

// Add records why a line cannot be used. Lines may come in any order.
func (m *Missing) Add(line int, format string, args ...any) {
	m.count++
	at, _ := slices.BinarySearchFunc(m.first, line, func(row missingRow, line int) int { return row.line - line })
	if at < listedRows {
		m.first = slices.Insert(m.first, at, missingRow{line: line, reason: fmt.Sprintf(format, args...)})
		m.first = m.first[:min(len(m.first), listedRows)]
	}
}

// Report returns an error that lists the rows. If they are to be skipped, it adds a note of them to info instead.
func (m *Missing) Report(path string, skip bool, info *dataset.Info) error {
	if m.count == 0 {
		return nil
	}
	var lines []string
	for _, row := range m.first {
		lines = append(lines, fmt.Sprintf("line %d: %s", row.line, row.reason))
	}
	if more := m.count - len(m.first); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	if skip {
		info.Notes = append(info.Notes, fmt.Sprintf("Rows left out of %s for lack of an image or a label: %d (%s).",
			filepath.Base(path), m.count, strings.Join(lines, "; ")))
		return nil
	}
	list := strings.TrimSuffix(strings.Join(lines, "\n  ")+"\n"+m.Advice, "\n")
	return fmt.Errorf("%s lacks an image or a label in %d of its rows. "+
		"Mend them, or leave them out with %s:\n  %s",
		path, m.count, advice.Setting("--skip-missing", "folder.Options.SkipMissing"), list)
}
