// Package chart draws results with ECharts. Each chart also carries a static
// picture of itself, which shows wherever scripts do not run, as in a notebook
// that is not yet trusted. Nothing is fetched from the network.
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

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
)

// Chart is a finished figure, or the reason why there is none.
type Chart struct {
	// Caption is shown below the figure.
	Caption string

	title   string
	picture *svg
	spec    spec
	err     error
}

// spec is what chart.js is given. Text for people travels beside the options and
// not in their formatters, so that ECharts never reads it as a template or as HTML.
type spec struct {
	Width  float64        `json:"width"`
	Height float64        `json:"height"`
	Option map[string]any `json:"option"`
	// Tips are by series and then by item. A graph's edges count as its second series.
	Tips [][]string `json:"tips"`
	// A graph has the label and the name of each variable, and the ends of each stretch of edge. A matrix has labels too.
	Labels    []string    `json:"labels,omitempty"`
	Variables []string    `json:"variables,omitempty"`
	Edges     [][2]string `json:"edges,omitempty"`
	// CSV is the chart's data, for its button. A grid of images has none.
	CSV string `json:"csv,omitempty"`
}

//go:embed chart.js
var script string

// compact is the script less its indents and comments, since a notebook saves it with every chart.
var compact = sync.OnceValue(func() string {
	return strings.TrimSpace(regexp.MustCompile(`(?m)^ +(//.*\n)?| // .*`).ReplaceAllString(script, ""))
})

const (
	fullWidth   = 760 // fits JupyterLab on a small laptop
	titleHeight = 36
)

func newChart(title string, width, height float64) *Chart {
	width = max(width, min(textWidth(title)*1.2+120, fullWidth))
	c := &Chart{title: title, picture: newSVG(width, height), spec: spec{Width: width, Height: height}}
	c.picture.title(title)
	return c
}

func failed(title string, format string, args ...any) *Chart {
	return &Chart{title: title, err: fmt.Errorf("cannot draw %q: %w", title, fmt.Errorf(format, args...))}
}

// frame is the area inside a chart's axes.
type frame struct{ left, top, width, height float64 }

func (f frame) right() float64  { return f.left + f.width }
func (f frame) bottom() float64 { return f.top + f.height }

func (f frame) grid() charts.GlobalOpts {
	return charts.WithGridOpts(opts.Grid{Left: px(f.left), Top: px(f.top), Width: px(f.width), Height: px(f.height)})
}

func px(x float64) string { return fmt.Sprintf("%.0f", x) }

// finish takes the options from go-echarts as data, because its own renderer does not escape text.
func (c *Chart) finish(built interface{ JSON() map[string]any }, legend []string) *Chart {
	c.spec.Option = built.JSON()
	c.spec.Option["title"] = opts.Title{Title: c.title}
	c.spec.Option["legend"] = opts.Legend{Show: opts.Bool(len(legend) > 1), Data: legend}
	delete(c.spec.Option, "color")
	return c
}

// Err is the reason why the chart could not be drawn, if any.
func (c *Chart) Err() error { return c.err }

// String names the chart.
func (c *Chart) String() string {
	if c.err != nil {
		return c.err.Error()
	}
	return "chart: " + c.title
}

// SVG is the static picture.
func (c *Chart) SVG() string {
	if c.err != nil {
		return ""
	}
	return c.picture.String()
}

// CSV is the data that the chart shows. A grid of images has none.
func (c *Chart) CSV() string { return c.spec.CSV }

// MarshalJSON returns what the page draws the chart from.
func (c *Chart) MarshalJSON() ([]byte, error) { return json.Marshal(c.spec) }

// StaticHTML is the static picture alone, for a figure that is about to be replaced.
func (c *Chart) StaticHTML() string { return c.html("") }

// HTML is the figure for a notebook or a page. It uses the page's ECharts, or
// else fetches the one that cfrlab's kernel serves.
func (c *Chart) HTML() string {
	data, err := json.Marshal(c) // which escapes <, so no text can end the script
	if err != nil {
		return failed(c.title, "%w", err).StaticHTML()
	}
	return c.html("<script>(" + compact() + ")(document.currentScript.previousElementSibling," + string(data) + ")</script>")
}

func (c *Chart) html(script string) string {
	if c.err != nil {
		return "<p>" + html.EscapeString(c.err.Error()) + "</p>"
	}
	return fmt.Sprintf(`<div class="tex2jax_ignore mathjax_ignore"><div class="cfr-chart" style="overflow-x:auto">`+
		`<img alt="%s" width="%.0f" src="data:image/svg+xml;base64,%s"></div>%s%s</div>`,
		html.EscapeString(c.title), c.spec.Width, base64.StdEncoding.EncodeToString([]byte(c.SVG())), script, captionHTML(c.Caption))
}

func captionHTML(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf(`<p class="tex2jax_ignore mathjax_ignore" style="max-width:%dpx;margin:.3em 0 1em 0;font-size:90%%">%s</p>`, fullWidth, html.EscapeString(text))
}
