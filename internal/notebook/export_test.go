package notebook

import (
	"context"
	"encoding/json"
	"html"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/progress"
)

// rendered is the HTML of a notebook in dir that has one cell, beside the exported page b.html.
func rendered(ctx context.Context, dir string, cell map[string]any) (string, error) {
	file := testkit.Must(json.Marshal(map[string]any{"nbformat": 4, "cells": []any{cell}}))
	s := source{Notebook: testkit.Must(Parse(file)), path: filepath.Join(dir, "mine.ipynb")}
	return s.render(ctx, []page{{file: "b.html"}, {file: "b c.html"}})
}

func textCell(source string) map[string]any {
	return map[string]any{"cell_type": "markdown", "source": source}
}

func cellWithOutput(output map[string]any) map[string]any {
	return map[string]any{"cell_type": "code", "outputs": []any{output}}
}

func cellWithFigure(data map[string]any) map[string]any {
	return cellWithOutput(map[string]any{"output_type": "display_data", "data": data})
}

func TestTextIsRenderedAsInJupyter(t *testing.T) {
	const align = `\begin{align}a_1 &= \begin{cases}1\end{cases} \\ b_1\end{align}`
	for source, want := range map[string]string{
		"$a_1 * b_1 < c$":                     `\(a_1 * b_1 &lt; c\)`,
		`$$\{x\}$$`:                           `\[\{x\}\]`,
		`\\(a_1\\) \\[b_1\\]`:                 `\(a_1\)</span> <span class="math">\[b_1\]`,
		align:                                 `<span class="math">` + html.EscapeString(align) + "</span>",
		"`$x$` cost \\$5":                     "<code>$x$</code> cost $5",
		"    echo $a $b":                      "<code>echo $a $b",
		`<b title="$1 or $2">x</b>`:           `title="$1 or $2"`,
		"[next](b.ipynb#End)":                 `href="b.html#End"`,
		"[next](./b%20c.ipynb)":               `href="b%20c.html"`,
		"[other](c.ipynb)":                    `href="c.ipynb"`,
		"## The *last* part":                  `<h2 id="The-last-part">`,
		"~~gone~~":                            "<del>gone</del>",
		`<div align="center"><b>left open`:    `<div align="center"><b>left open</b></div></div>`,
		`a<script>x</script><i onclick="x">b`: "<p>a<i>b",
	} {
		testkit.Holds(t, testkit.Must(rendered(t.Context(), "", textCell(source))), want)
	}
}

// FuzzMarkdown checks that no formula is lost on its way through Markdown.
func FuzzMarkdown(f *testing.F) {
	f.Add("$a$ <b title='$b$'>\\begin{align}c\\end{align} `$d$` \\\\(e\\\\)")
	f.Fuzz(func(t *testing.T, source string) {
		if placeholder.MatchString(source) {
			t.Skip()
		}
		text, hidden := hideFormulas(source)
		back := placeholder.ReplaceAllStringFunc(text, func(place string) string { return hidden[place].source })
		if back != source {
			t.Errorf("%q became %q", source, back)
		}
		_, _ = markdown(source) // which must not panic
	})
}

func TestPicturesGoIntoThePage(t *testing.T) {
	const gif, asURI = "GIF89a", `src="data:image/gif;base64,R0lGODlh"`
	dir := filepath.Dir(testkit.File(t, "my plot.gif", gif))
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "a.svg"), []byte("<svg/>"), 0o666))
	attached := textCell(`<img src="attachment:my%20plot.gif">`)
	attached["attachments"] = map[string]any{"my plot.gif": map[string]any{"image/gif": "R0lG\nODlh"}}
	for _, cell := range []map[string]any{
		textCell("![](my%20plot.gif)"), textCell("![](<./my plot.gif?v=2>)"), textCell(`<img src="my plot.gif">`),
		attached,
		cellWithFigure(map[string]any{"text/html": `<img src="my plot.gif">`}),
		cellWithFigure(map[string]any{"image/gif": "R0lGODlh", "text/plain": "a picture"}),
	} {
		testkit.Holds(t, testkit.Must(rendered(t.Context(), dir, cell)), asURI)
	}
	for _, cell := range []map[string]any{
		textCell("![](a.svg)"), cellWithFigure(map[string]any{"image/svg+xml": []string{"<svg", "/>"}}),
	} {
		testkit.Holds(t, testkit.Must(rendered(t.Context(), dir, cell)), "data:image/svg+xml;base64,PHN2Zy8+")
	}
}

func TestWhatAPageCannotKeepIsRefusedOrSaid(t *testing.T) {
	dir := filepath.Dir(testkit.File(t, "notes.png", "private text"))
	widget := map[string]any{"application/vnd.jupyter.widget-view+json": map[string]int{"version": 2}}
	for phrase, cell := range map[string]map[string]any{
		"gone.png":                textCell("![](gone.png)"),
		"notes.png is no picture": textCell("![](notes.png)"),
		"no attachment":           textCell("![](attachment:gone.png)"),
		"widget-view":             cellWithFigure(widget),
	} {
		_, err := rendered(t.Context(), dir, cell)
		testkit.Fails(t, err, "mine.ipynb, cell 1", phrase)
	}

	widget["text/plain"] = "a slider"
	for phrase, cell := range map[string]map[string]any{
		"needs the network": textCell("![](https://example.com/a.png)"),
		"link to data.csv":  textCell("[data](data.csv)"),
		"only the text":     cellWithFigure(widget),
	} {
		said := ""
		ctx := progress.With(t.Context(), func(e progress.Event) { said += e.Text })
		testkit.Must(rendered(ctx, dir, cell))
		testkit.Holds(t, said, "mine.ipynb, cell 1", phrase)
	}
}

func TestAnErrorIsShownWholeAndWithoutColourCodes(t *testing.T) {
	failure := map[string]any{"output_type": "error", "evalue": "bad", "traceback": []string{"\x1b[31m<a>\x1b[0m", "b"}}
	testkit.Holds(t, testkit.Must(rendered(t.Context(), "", cellWithOutput(failure))), ">&lt;a&gt;\nb<")
}

func TestContentsKeepThePagesOfEarlierExports(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a & b", "removed", "c", "a & b"} {
		path := testkit.File(t, name+".ipynb", `{"nbformat": 4, "cells": []}`)
		testkit.Fetched(t, Export(t.Context(), []string{path}, dir))
		testkit.OK(t, os.RemoveAll(filepath.Join(dir, "removed.html")))
	}
	testkit.Holds(t, string(testkit.Must(os.ReadFile(filepath.Join(dir, "index.html")))),
		`contents><li><a href="./a%20&amp;%20b.html">a &amp; b</a></li><li><a href="./c.html">c</a></li></ul>`)
}

func TestHighlightingKeepsTheText(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"func", " ", "\n", "%%", `"`, "`", "//", "/*", "<b>", "1.5", "é", "'", `\`}
	for range 2000 {
		source := ""
		for range rng.IntN(20) {
			source += pieces[rng.IntN(len(pieces))]
		}
		got := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(highlight(source), ""))
		if got != source {
			t.Fatalf("%q became %q", source, got)
		}
	}
}

func TestAnExportReplacesOnlyItsOwnPages(t *testing.T) {
	dir := t.TempDir()
	path := testkit.File(t, "a b.ipynb", `{"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "# <i>Mine"}]}`)
	testkit.Fetched(t, Export(t.Context(), []string{path}, dir))
	testkit.OK(t, Export(t.Context(), []string{path}, dir))
	index := filepath.Join(dir, "index.html")
	text := testkit.Must(os.ReadFile(index))
	testkit.Holds(t, string(text), `<a href="./a%20b.html">&lt;i&gt;Mine</a>`)
	testkit.Fails(t, Export(t.Context(), []string{path, path}, dir), "another page")

	testkit.OK(t, os.WriteFile(index, append(text, "my note"...), 0o666))
	testkit.Fails(t, Export(t.Context(), []string{path}, dir), "index.html has been changed")
	theirs := filepath.Dir(testkit.File(t, "index.html", "mine"))
	testkit.Fails(t, Export(t.Context(), []string{path}, theirs), "index.html is there already")
}
