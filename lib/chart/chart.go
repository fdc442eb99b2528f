// Package chart draws graphs, images and results, for notebooks, reports and files.
//
// A function such as [Bars] or [Graph] only describes its chart: axes, series, legend and data. Two renderers read
// that description. svg.go makes a static picture, for saved files and for pages that run no scripts, such as a
// notebook that is not yet trusted. echarts.go makes the options of a live ECharts chart, which chart.js puts in
// the picture's place. Nothing is fetched from the network.
//
// Read figure.go first: it defines the description.
package chart

import (
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"strings"
	"sync"

	"cfrlab/internal/sheet"
)

// Chart is a finished figure, or the reason why there is none.
type Chart struct {
	// Caption is shown below the figure.
	Caption string

	figure figure
	err    error

	// A chart of a study's distances keeps its view, and the function that draws it in another view.
	view   view
	redraw func(view) *Chart
}

func failed(title string, format string, args ...any) *Chart {
	cause := fmt.Errorf(format, args...)
	return &Chart{figure: figure{title: title}, err: fmt.Errorf("cannot draw %q: %w", title, cause)}
}

// Err is the reason why the chart could not be drawn, if any.
func (c *Chart) Err() error { return c.err }

// String names the chart.
func (c *Chart) String() string {
	if c.err != nil {
		return c.err.Error()
	}
	return "chart: " + c.figure.title
}

// Name is the chart's title as a file name with no extension, such as "training-loss".
// It holds only lower-case letters, digits, hyphens and decimal points.
func (c *Chart) Name() string { return c.figure.fileName() }

// SVG is a standalone SVG file of the chart on white, with its title and legend but not its caption.
// It is empty if the chart could not be drawn.
func (c *Chart) SVG() string {
	if c.err != nil {
		return ""
	}
	return renderSVG(&c.figure)
}

// CSV is the data that the chart shows. A sheet of images has none.
func (c *Chart) CSV() string { return string(sheet.Encode(c.figure.data)) }

// MarshalJSON returns what chart.js draws the live chart from.
func (c *Chart) MarshalJSON() ([]byte, error) {
	live := renderECharts(&c.figure)
	live.CSV = c.CSV()
	return json.Marshal(live)
}

// StaticHTML is the static picture alone, for a figure that is about to be replaced.
func (c *Chart) StaticHTML() string { return c.html("") }

// HTML is the figure for a notebook or a page. It uses the page's ECharts, or
// else fetches the one that cfrlab's kernel serves.
func (c *Chart) HTML() string {
	if c.err != nil {
		return c.StaticHTML()
	}
	data, err := json.Marshal(c) // Marshal escapes <, so no name can end the script.
	if err != nil {
		return failed(c.figure.title, "%w", err).StaticHTML()
	}
	const call = "<script>(%s)(document.currentScript.previousElementSibling,%s)</script>"
	return c.html(fmt.Sprintf(call, compactScript(), data))
}

//go:embed chart.js
var script string

// compactScript is chart.js without its indents and comments, since a notebook saves it with every chart.
var compactScript = sync.OnceValue(func() string {
	indentsAndComments := regexp.MustCompile(`(?m)^ *//.*\n|^ +|^\n| // .*`)
	return strings.TrimSpace(indentsAndComments.ReplaceAllString(script, ""))
})

// noMathJax are the classes that stop MathJax from reading a dollar in a user's text as the start of a formula.
const noMathJax = "tex2jax_ignore mathjax_ignore"

func (c *Chart) html(script string) string {
	if c.err != nil {
		return fmt.Sprintf(`<p class="%s">%s</p>`, noMathJax, html.EscapeString(c.err.Error()))
	}
	picture := fmt.Sprintf(`<img alt="%s" width="%.0f" src="data:image/svg+xml;base64,%s">`,
		html.EscapeString(c.figure.title), c.figure.width, base64.StdEncoding.EncodeToString([]byte(c.SVG())))
	return fmt.Sprintf(`<div class="%s"><div class="cfr-chart" style="overflow-x:auto">%s</div>%s%s</div>`,
		noMathJax, picture, script, captionHTML(c.Caption))
}

func captionHTML(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf(`<p class="%s" style="max-width:%dpx;margin:.3em 0 1em 0;font-size:90%%">%s</p>`,
		noMathJax, fullWidth, html.EscapeString(text))
}
