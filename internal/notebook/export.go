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

	"cfrlab/internal/setup"
	"cfrlab/lib/guard"
)

//go:embed page.css
var style string

const (
	indexFile     = "index.html"
	scriptsFolder = "cfrlab-scripts"
)

// page is a notebook, with the name and the title of its HTML file.
type page struct {
	file, title string
	Notebook
}

// heading finds a notebook's title in its first cell.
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
// It writes nothing if [guard] refuses any of these files.
func Export(ctx context.Context, paths []string, dir string) error {
	var pages []page
	names := []string{indexFile}
	for _, path := range paths {
		p, err := readPage(path)
		if err != nil {
			return err
		}
		if slices.Contains(names, p.file) {
			return fmt.Errorf("%s would be written over another page named %s: rename it", path, p.file)
		}
		pages = append(pages, p)
		names = append(names, p.file)
	}
	files := []guard.File{{Path: filepath.Join(dir, indexFile), Data: document("cfrlab", contents(pages))}}
	for k, p := range pages {
		body := `<nav><a href="` + indexFile + `">Contents</a></nav>`
		for _, cell := range p.Cells {
			body += "\n" + cell.html(names)
		}
		if k+1 < len(pages) {
			body += "<nav>Next: " + pages[k+1].link() + "</nav>"
		}
		files = append(files, guard.File{Path: filepath.Join(dir, p.file), Data: document(p.title, body)})
	}
	for _, part := range []setup.Part{setup.ECharts, setup.MathJax} {
		script, err := part.Read(ctx)
		if err != nil {
			return err
		}
		files = append(files, guard.File{Path: filepath.Join(dir, scriptsFolder, part.Name+".js"), Data: script})
	}
	return guard.New(guard.WithInputs(ctx, paths...), "export").Write(files...)
}

func (p page) link() string {
	return fmt.Sprintf(`<a href="./%s">%s</a>`, html.EscapeString(url.PathEscape(p.file)), html.EscapeString(p.title))
}

func contents(pages []page) string {
	list := "<h1>cfrlab</h1><ul class=contents>"
	for _, p := range pages {
		list += "<li>" + p.link() + "</li>"
	}
	return list + "</ul>"
}

// head takes a page's title and its style sheet.
// Charts take their theme from an attribute that JupyterLab sets, so the page sets it from the reader's system.
const head = `<!doctype html><!-- cfrlab export --><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<title>%s</title><style>%s</style><script src="` + scriptsFolder + `/echarts.js"></script>
<script>
MathJax = {options: {enableMenu: false, ignoreHtmlClass: "page|mathjax_ignore", processHtmlClass: "math"}};
</script>
<script defer src="` + scriptsFolder + `/mathjax.js"></script><body class="page">
<script>{
  const light = matchMedia("(prefers-color-scheme: light)");
  light.onchange = () => document.body.dataset.jpThemeLight = light.matches;
  light.onchange();
}</script>
`

func document(title, body string) []byte {
	return []byte(fmt.Sprintf(head, html.EscapeString(title), style) + body + "\n</body></html>\n")
}

// html renders a cell. pageNames lists the exported pages: a link to one's notebook then leads to the page.
func (c Cell) html(pageNames []string) string {
	if c.Type == "markdown" {
		return markdown(c.withAttachments(), pageNames)
	}
	text := `<pre class="code">` + highlight(string(c.Source)) + "</pre>"
	for _, output := range c.Outputs {
		text += output.html(pageNames)
	}
	return text
}

// withAttachments is a text cell's source with its pictures inlined as data URIs.
func (c Cell) withAttachments() string {
	source := string(c.Source)
	for name, byType := range c.Attachments {
		for mediaType, content := range byType {
			base64 := strings.Join(strings.Fields(string(content)), "")
			source = strings.ReplaceAll(source, "(attachment:"+name+")", "(data:"+mediaType+";base64,"+base64+")")
		}
	}
	return source
}

// html renders the richest form that an output has.
func (o Output) html(pageNames []string) string {
	switch {
	case o.Data.HTML != "":
		return `<div class="output">` + string(o.Data.HTML) + "</div>"
	case o.Data.Markdown != "":
		return markdown(string(o.Data.Markdown), pageNames)
	case o.Data.PNG != "":
		return `<img alt="" src="data:image/png;base64,` + html.EscapeString(string(o.Data.PNG)) + `">`
	}
	plain := cmp.Or(o.Text, o.Data.Plain, Text(o.Evalue))
	return `<pre class="output">` + html.EscapeString(string(plain)) + "</pre>"
}
