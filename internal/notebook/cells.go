package notebook

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"cfrlab/lib/progress"
)

// render returns the HTML of a notebook's cells. A link to the notebook of one of the pages leads to that page.
func (s source) render(ctx context.Context, pages []page) (string, error) {
	var body strings.Builder
	for k, cell := range s.Cells {
		place := fmt.Sprintf("%s, cell %d", s.path, k+1)
		r := cellRenderer{cell: cell, folder: filepath.Dir(s.path), pages: pages}
		text, err := r.render()
		if err != nil {
			return "", fmt.Errorf("%s: %w", place, err)
		}
		for _, loss := range r.losses {
			progress.Notice(ctx, "%s: %s", place, loss)
		}
		body.WriteString("\n" + text)
	}
	return body.String(), nil
}

// cellRenderer turns one cell into HTML.
type cellRenderer struct {
	cell Cell
	// folder is the notebook's, at which the cell's paths start.
	folder string
	pages  []page
	// losses says what works less well in the page than in Jupyter.
	losses []string
}

func (r *cellRenderer) render() (string, error) {
	if r.cell.Type == "markdown" {
		return r.markdown(r.cell.Source)
	}
	text := `<pre class="code">` + highlight(string(r.cell.Source)) + "</pre>"
	for _, output := range r.cell.Outputs {
		shown, err := r.output(output)
		if err != nil {
			return "", err
		}
		text += shown
	}
	return text, nil
}

func (r *cellRenderer) markdown(source Text) (string, error) {
	root, err := markdown(string(source))
	if err != nil {
		return "", err
	}
	return r.finish(root, "text")
}

// finish makes a tree of HTML independent of the notebook's folder, and writes it with a class of page.css.
func (r *cellRenderer) finish(root *html.Node, class string) (string, error) {
	if err := r.resolveAddresses(root); err != nil {
		return "", err
	}
	root.Attr = []html.Attribute{{Key: "class", Val: class}}
	var text strings.Builder
	err := html.Render(&text, root)
	return text.String(), err
}

func (r *cellRenderer) output(o Output) (string, error) {
	if len(o.Data.Forms) > 0 {
		return r.figure(o.Data)
	}
	return preformatted(cmp.Or(o.Text, Text(strings.Join(o.Traceback, "\n")), Text(o.Evalue))), nil
}

// figure renders the richest form that a page can show.
func (r *cellRenderer) figure(b Bundle) (string, error) {
	if b.HTML != "" {
		root, err := parseHTML(string(b.HTML))
		if err != nil {
			return "", err
		}
		return r.finish(root, "output")
	}
	if source := cmp.Or(b.Forms["text/markdown"], b.Forms["text/latex"]); source != "" {
		return r.markdown(source)
	}
	if picture, found := savedPicture(b.Forms); found {
		return `<div class="output"><img alt="" src="` + html.EscapeString(picture) + `"></div>`, nil
	}
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(b.Forms)), func(mediaType string) bool {
		return mediaType == "text/plain" || b.Forms[mediaType] == ""
	})
	switch {
	case len(lost) > 0 && b.Plain == "":
		return "", fmt.Errorf("a page cannot show an output of the type %s: clear it, and export again", lost[0])
	case len(lost) > 0:
		r.losses = append(r.losses, "the page keeps only the text of an output of the type "+lost[0])
	}
	return preformatted(b.Plain), nil
}

// colourCode matches the escape sequences with which a program colours its text in a terminal.
var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

func preformatted(text Text) string {
	return `<pre class="output">` + html.EscapeString(colourCode.ReplaceAllString(string(text), "")) + "</pre>"
}
