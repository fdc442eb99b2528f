// Package nbcheck runs notebooks and finds the cells that failed. It reads their outputs to do so,
// because GoNB reports success to Jupyter for a cell that panics, exits or names an unknown magic.
//
// Read run.go first. inspect.go recognises a failure.
package nbcheck

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"cfrlab/internal/notebook"
)

// failure matches what GoNB adds to stderr when a cell's program or shell command
// fails. It comes straight after the program's own output, even in mid-line.
var failure = regexp.MustCompile(`(?m)(exit status \d+|signal: [a-z][a-zA-Z /()]*)$|unknown or not implemented`)

// markup matches everything in GoNB's HTML report of compiler errors except the messages.
var markup = regexp.MustCompile(`(?s)<style.*?</style>|<div class="gonb-err-context">.*?</div>|<[^>]*>`)

// Inspect returns an error that names the first failed cell of an executed notebook.
func Inspect(executed []byte) error {
	n, err := notebook.Parse(executed)
	if err != nil {
		return err
	}
	for i, cell := range n.Cells {
		if cell.Type != "code" || strings.TrimSpace(string(cell.Source)) == "" {
			continue
		}
		if message, failed := failureOf(cell); failed {
			return fmt.Errorf("cell %d failed:\n%s", i+1, excerpt(message))
		}
	}
	return nil
}

func failureOf(cell notebook.Cell) (message string, failed bool) {
	var stderr, raised string
	for _, o := range cell.Outputs {
		switch {
		case o.Type == "error":
			raised += o.Evalue + "\n"
		case strings.Contains(string(o.Data.HTML), "gonb-err"): // the compiler's messages
			raised += html.UnescapeString(markup.ReplaceAllString(string(o.Data.HTML), ""))
		case o.Name == "stderr":
			stderr += string(o.Text)
		}
	}
	if cell.Count == nil {
		raised = "it did not run"
	}
	return stderr + raised, raised != "" || failure.MatchString(stderr)
}

// colours matches a terminal's colour codes.
var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

const excerptLines = 12

// excerpt indents the first lines of a message, without colours, blank lines or repeats.
func excerpt(message string) string {
	lines := strings.Split(colours.ReplaceAllString(message, ""), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	lines = slices.Compact(lines)
	return "  " + strings.Join(lines[:min(len(lines), excerptLines)], "\n  ")
}
