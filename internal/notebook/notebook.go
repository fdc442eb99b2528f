// Package notebook reads Jupyter's .ipynb files, and exports them as HTML pages that work offline.
//
// Read notebook.go first. export.go lays out the pages, and cells.go renders their cells.
// markup.go renders Markdown and Go, and resources.go puts pictures into a page.
package notebook

import (
	"encoding/json"
	"fmt"
	"strings"
)

// formatVersion is the major version of the notebook format that [Parse] reads.
const formatVersion = 4

// Notebook is the part of a file that cfrlab uses.
type Notebook struct {
	Format int `json:"nbformat"`
	Cells  []Cell
}

// Cell is text, or code with what it showed.
type Cell struct {
	Type    string `json:"cell_type"`
	Source  Text
	Count   *int `json:"execution_count"` // nil if the cell has not run
	Outputs []Output
	// Attachments holds the pictures of a text cell, by name and then by type.
	Attachments map[string]map[string]Text
}

// Output is a stream's text, an error, or a figure.
type Output struct {
	Type   string `json:"output_type"`
	Name   string // of a stream: stdout or stderr
	Text   Text
	Evalue string // an error's message
	// Traceback is all that Jupyter shows of an error, line by line.
	Traceback []string
	Data      Bundle
}

// Bundle is a figure in each of the forms that it was saved in.
type Bundle struct {
	HTML, Plain Text
	// Forms has every form, by its media type. One that is not text, such as JSON, is there as its source.
	Forms map[string]Text
}

// UnmarshalJSON reads an object whose keys are media types.
func (b *Bundle) UnmarshalJSON(data []byte) error {
	var forms map[string]json.RawMessage
	if err := json.Unmarshal(data, &forms); err != nil {
		return err
	}
	b.Forms = map[string]Text{}
	for mediaType, source := range forms {
		var text Text
		if json.Unmarshal(source, &text) != nil {
			text = Text(source)
		}
		b.Forms[mediaType] = text
	}
	b.HTML = b.Forms["text/html"]
	b.Plain = b.Forms["text/plain"]
	return nil
}

// Text is a string that a notebook may store whole or as a list of lines.
type Text string

// UnmarshalJSON reads either form.
func (t *Text) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) == nil {
		*t = Text(strings.Join(lines, ""))
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

// Parse reads the content of an .ipynb file.
func Parse(data []byte) (n Notebook, err error) {
	if err := json.Unmarshal(data, &n); err != nil {
		return n, fmt.Errorf("not a notebook: %w", err)
	}
	if n.Format != formatVersion {
		return n, fmt.Errorf("not a notebook of format %d", formatVersion)
	}
	return n, nil
}
