package notebook

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
)

//go:embed page.css
var style string

// mark starts every page, and lets a later export replace it.
const mark = "<!doctype html><!-- cfrlab export -->"

type page struct {
	file, title string
	Notebook
}

var heading = regexp.MustCompile(`(?m)^# +(.+)$`)

func readPage(path string) (p page, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return p, err
	}
	if p.Notebook, err = Parse(data); err != nil {
		return p, fmt.Errorf("%s: %w", path, err)
	}
	p.title = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	p.file = p.title + ".html"
	if len(p.Cells) > 0 && p.Cells[0].Type == "markdown" {
		if found := heading.FindStringSubmatch(string(p.Cells[0].Source)); found != nil {
			p.title = found[1]
		}
	}
	return p, nil
}

// Export writes a page for each notebook into dir, with an index and the two scripts that they need.
func Export(ctx context.Context, paths []string, dir string) error {
	pages, files := []page{}, []string{"index.html"}
	for _, path := range paths {
		p, err := readPage(path)
		if err != nil {
			return err
		}
		if slices.Contains(files, p.file) {
			return fmt.Errorf("%s would be written over another page named %s: rename it", path, p.file)
		}
		pages, files = append(pages, p), append(files, p.file)
	}
	for _, file := range files {
		if old, err := os.ReadFile(filepath.Join(dir, file)); err == nil && !strings.HasPrefix(string(old), mark) {
			return fmt.Errorf("%s is there already, and cfrlab did not write it: name another folder", filepath.Join(dir, file))
		}
	}
	for _, part := range []setup.Part{setup.ECharts, setup.MathJax} {
		script, err := part.Read(ctx)
		if err == nil {
			err = safefile.Write(filepath.Join(dir, "cfrlab-scripts", part.Name+".js"), script)
		}
		if err != nil {
			return err
		}
	}
	link := func(p page) string {
		return fmt.Sprintf(`<a href="./%s">%s</a>`, html.EscapeString(url.PathEscape(p.file)), html.EscapeString(p.title))
	}
	index := "<h1>cfrlab</h1><ul class=contents>"
	for k, p := range pages {
		index += "<li>" + link(p) + "</li>"
		body := `<nav><a href="index.html">Contents</a></nav>`
		for _, cell := range p.Cells {
			body += "\n" + cell.html(files)
		}
		if k+1 < len(pages) {
			body += "<nav>Next: " + link(pages[k+1]) + "</nav>"
		}
		if err := writePage(filepath.Join(dir, p.file), p.title, body); err != nil {
			return err
		}
	}
	return writePage(filepath.Join(dir, "index.html"), "cfrlab", index+"</ul>")
}

// Charts take their theme from the attribute that JupyterLab sets, so the page sets it from the reader's system.
const head = mark + `<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<title>%s</title><style>%s</style><script src="cfrlab-scripts/echarts.js"></script>
<script>MathJax = {options: {enableMenu: false, ignoreHtmlClass: "page|mathjax_ignore", processHtmlClass: "math"}}</script>
<script defer src="cfrlab-scripts/mathjax.js"></script><body class="page">
<script>{const light = matchMedia("(prefers-color-scheme: light)"); (light.onchange = () => document.body.dataset.jpThemeLight = light.matches)()}</script>
`

func writePage(path, title, body string) error {
	return safefile.Write(path, []byte(fmt.Sprintf(head, html.EscapeString(title), style)+body+"\n</body></html>\n"))
}

// html renders a cell. Links to the notebooks of the pages in files lead to those pages.
func (c Cell) html(files []string) string {
	if c.Type == "markdown" {
		source := string(c.Source)
		for name, forms := range c.Attachments {
			for kind, content := range forms {
				source = strings.ReplaceAll(source, "(attachment:"+name+")", "(data:"+kind+";base64,"+strings.Join(strings.Fields(string(content)), "")+")")
			}
		}
		return markdown(source, files)
	}
	text := `<pre class="code">` + highlight(string(c.Source)) + "</pre>"
	for _, o := range c.Outputs {
		switch {
		case o.Data.HTML != "":
			text += `<div class="output">` + string(o.Data.HTML) + "</div>"
		case o.Data.Markdown != "":
			text += markdown(string(o.Data.Markdown), files)
		case o.Data.PNG != "":
			text += `<img alt="" src="data:image/png;base64,` + html.EscapeString(string(o.Data.PNG)) + `">`
		default:
			text += `<pre class="output">` + html.EscapeString(string(cmp.Or(o.Text, o.Data.Plain, Text(o.Evalue)))) + "</pre>"
		}
	}
	return text
}
