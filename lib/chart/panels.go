package chart

import "strings"

// Panels is several charts side by side, with one caption.
type Panels struct {
	Charts  []*Chart
	Caption string
}

// Beside sets charts side by side.
func Beside(charts ...*Chart) Panels { return Panels{Charts: charts} }

// Err is the reason why a chart could not be drawn, if any.
func (p Panels) Err() error {
	for _, c := range p.Charts {
		if c.err != nil {
			return c.err
		}
	}
	return nil
}

// String names the charts.
func (p Panels) String() string {
	var names []string
	for _, c := range p.Charts {
		names = append(names, c.String())
	}
	return strings.Join(names, "\n")
}

// HTML is the figure for a notebook or a page.
func (p Panels) HTML() string {
	const panel = `<div style="display:inline-block;vertical-align:top;max-width:100%;margin-right:8px">`
	page := "<div>"
	for _, c := range p.Charts {
		page += panel + c.HTML() + "</div>"
	}
	return page + captionHTML(p.Caption) + "</div>"
}
