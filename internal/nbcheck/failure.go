package nbcheck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cfrlab/internal/notebook"
)

// firstFailure returns an error that names the first failed cell of an executed notebook, with what that cell said.
func firstFailure(executed []byte) error {
	n, err := notebook.Parse(executed)
	if err != nil {
		return err
	}
	for i, cell := range n.Cells {
		var stderr string
		for _, output := range cell.Outputs {
			if output.Name == "stderr" {
				stderr += string(output.Text)
			}
			if output.Type == "error" {
				return fmt.Errorf("cell %d failed:\n%s%s", i+1, excerpt(stderr), excerpt(output.Evalue))
			}
		}
	}
	return nil
}

// colours matches a terminal's colour codes.
var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

const excerptLines = 12

// excerpt indents the first lines of a message, without colours or blank lines.
func excerpt(message string) string {
	lines := strings.Split(colours.ReplaceAllString(message, ""), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	var text string
	for _, line := range lines[:min(len(lines), excerptLines)] {
		text += "  " + line + "\n"
	}
	return text
}
