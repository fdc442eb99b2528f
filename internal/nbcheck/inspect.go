// Package nbcheck runs notebooks and finds the cells that failed. Jupyter cannot:
// GoNB reports success for a cell that panics, exits or names an unknown magic.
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

// markup matches all of GoNB's page of errors but the messages.
var markup = regexp.MustCompile(`(?s)<style.*?</style>|<div class="gonb-err-context">.*?</div>|<[^>]*>`)

// Inspect returns an error that names the first failed cell of an executed notebook.
func Inspect(executed []byte) error {
	n, err := notebook.Parse(executed)
	if err != nil {
		return err
	}
	for i, cell := range n.Cells {
		source := strings.TrimSpace(string(cell.Source))
		if cell.Type != "code" || source == "" {
			continue
		}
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
		if raised != "" || failure.MatchString(stderr) {
			return fmt.Errorf("cell %d failed:\n%s", i+1, excerpt(stderr+raised))
		}
	}
	return nil
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

func excerpt(message string) string {
	lines := slices.Compact(strings.FieldsFunc(colours.ReplaceAllString(message, ""), func(r rune) bool { return r == '\n' }))
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	return "  " + strings.Join(lines[:min(len(lines), 12)], "\n  ")
}
