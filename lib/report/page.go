package report

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"html"
	"slices"

	"cfrlab/internal/setup"
	"cfrlab/lib/guard"
)

//go:embed report.css
var style string

// pageHead takes the title, the style sheet and the script of ECharts.
const pageHead = `<!doctype html><html lang="en"><meta charset="utf-8">` +
	`<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">` +
	`<title>%s</title><style>%s</style><script>%s</script><body><h1>%[1]s</h1>`

// Block is a part of a page, such as a chart or a table.
type Block interface{ HTML() string }

// Heading starts a section.
type Heading string

// HTML implements [Block].
func (h Heading) HTML() string { return "<h2>" + html.EscapeString(string(h)) + "</h2>" }

// Paragraph is plain text.
type Paragraph string

// HTML implements [Block].
func (p Paragraph) HTML() string { return "<p>" + html.EscapeString(string(p)) + "</p>" }

// WritePage saves blocks as one HTML file that needs no other. It refuses to replace
// a file unless an earlier WritePage made it and nobody has changed it since.
func WritePage(ctx context.Context, path, title string, blocks ...Block) error {
	text, err := render(ctx, title, blocks)
	if err != nil {
		return err
	}
	return guard.New(ctx, "page").Write(guard.File{Path: path, Data: text})
}

func render(ctx context.Context, title string, blocks []Block) ([]byte, error) {
	echarts, err := setup.ECharts.Read(ctx)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	fmt.Fprintf(&text, pageHead, html.EscapeString(title), style, echarts)
	for _, block := range blocks {
		text.WriteString("\n" + block.HTML())
	}
	text.WriteString("\n</body></html>\n")
	return text.Bytes(), nil
}

// page is the blocks of a report, of which some may be empty.
type page []Block

func (p *page) add(blocks ...Block) { *p = append(*p, blocks...) }

// addSection adds blocks, with a heading above them if any has something to show.
func (p *page) addSection(heading Heading, blocks ...Block) {
	if len(page(blocks).shown()) > 0 {
		p.add(heading)
	}
	p.add(blocks...)
}

// shown lists the blocks that have something to show.
func (p page) shown() []Block { return slices.DeleteFunc(slices.Clone(p), isEmpty) }

// isEmpty reports whether block is a table with no rows, or a chart that the results have no data for.
func isEmpty(block Block) bool {
	switch block := block.(type) {
	case interface{ Empty() bool }:
		return block.Empty()
	case interface{ Err() error }:
		return block.Err() != nil
	}
	return false
}
