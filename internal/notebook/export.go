package notebook

import (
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

// page is an HTML file that the index lists.
type page struct{ file, title string }

// source is a notebook that is being exported.
type source struct {
	Notebook
	page
	path string
}

// heading finds a notebook's title in its first cell.
var heading = regexp.MustCompile(`(?m)^# +(.+)$`)

func readSource(path string) (s source, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return s, err
	}
	if s.Notebook, err = Parse(data); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	s.path = path
	s.title = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	s.file = s.title + ".html"
	if len(s.Cells) > 0 && s.Cells[0].Type == "markdown" {
		if found := heading.FindStringSubmatch(string(s.Cells[0].Source)); found != nil {
			s.title = found[1]
		}
	}
	return s, nil
}

func readSources(paths []string) ([]source, error) {
	var sources []source
	names := []string{indexFile}
	for _, path := range paths {
		s, err := readSource(path)
		if err != nil {
			return nil, err
		}
		if slices.Contains(names, s.file) {
			return nil, fmt.Errorf("%s would be written over another page named %s: rename it", path, s.file)
		}
		sources = append(sources, s)
		names = append(names, s.file)
	}
	return sources, nil
}

// Export writes a page for each notebook into dir, with an index and the two scripts that they need. The index
// goes on listing the pages that an earlier export wrote there.
//
// It writes nothing if a notebook has a part that a page cannot keep, or if [guard] refuses any of the files.
func Export(ctx context.Context, paths []string, dir string) error {
	sources, err := readSources(paths)
	if err != nil {
		return err
	}
	pages := listedPages(dir)
	for _, s := range sources {
		pages = withPage(pages, s.page)
	}
	files := []guard.File{{Path: filepath.Join(dir, indexFile), Data: document("cfrlab", contents(pages))}}
	for k, s := range sources {
		body, err := s.render(ctx, pages)
		if err != nil {
			return err
		}
		body = `<nav><a href="` + indexFile + `">Contents</a></nav>` + body
		if k+1 < len(sources) {
			body += "<nav>Next: " + sources[k+1].link() + "</nav>"
		}
		files = append(files, guard.File{Path: filepath.Join(dir, s.file), Data: document(s.title, body)})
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

// withPage puts p in the place of the page with the same file, or else at the end.
func withPage(pages []page, p page) []page {
	k := slices.IndexFunc(pages, func(listed page) bool { return listed.file == p.file })
	if k < 0 {
		return append(pages, p)
	}
	pages[k] = p
	return pages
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

// contentsEntry matches what [contents] writes for a page, and captures its file and its title.
var contentsEntry = regexp.MustCompile(`<li><a href="\./([^"]+)">([^<]*)</a></li>`)

// listedPages returns the pages in the index of dir that are still there. A folder with no index has none.
func listedPages(dir string) (pages []page) {
	index, _ := os.ReadFile(filepath.Join(dir, indexFile))
	for _, entry := range contentsEntry.FindAllStringSubmatch(string(index), -1) {
		file, err := url.PathUnescape(html.UnescapeString(entry[1]))
		if err != nil {
			continue
		}
		if _, err := os.Stat(filepath.Join(dir, file)); err == nil {
			pages = append(pages, page{file: file, title: html.UnescapeString(entry[2])})
		}
	}
	return pages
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
