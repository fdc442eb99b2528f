package chart

import (
	"fmt"
	"html"
	"strings"
	"unicode"

	"cfrlab/lib/table"
)

const (
	ink  = "#24292f"
	grey = "#8c959f"
	rule = "#e3e6ea"
)

// svg is a chart's static picture, with the same geometry as its ECharts twin.
type svg struct{ body strings.Builder }

func newSVG(width, height float64) *svg {
	s := new(svg)
	s.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" font-family="Arial, Helvetica, sans-serif" font-size="12" fill="%s">`, width, height, ink)
	s.rect(0, 0, width, height, "#fff")
	return s
}

func (s *svg) String() string { return s.body.String() + "</svg>" }

func (s *svg) add(format string, args ...any) { fmt.Fprintf(&s.body, format, args...) }

func (s *svg) rect(x, y, w, h float64, fill string) {
	s.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`, x, y, w, h, escape(fill))
}

type point struct{ x, y float64 }

func (s *svg) line(colour string, width float64, points ...point) {
	s.add(`<polyline fill="none" stroke="%s" stroke-width="%.1f" points="`, escape(colour), width)
	for _, p := range points {
		s.add("%.1f,%.1f ", p.x, p.y)
	}
	s.add(`"/>`)
}

// text writes a line centred on y. anchor is start, middle or end.
func (s *svg) text(x, y float64, anchor, text string) {
	s.add(`<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, x, y+4, anchor, escape(text))
}

// haloed is centred text that stays readable over lines.
func (s *svg) haloed(x, y float64, text string) {
	s.add(`<g stroke="#fff" stroke-width="3" paint-order="stroke">`)
	s.text(x, y, "middle", text)
	s.add(`</g>`)
}

func (s *svg) turned(x, y float64, degrees int, anchor, text string) {
	s.add(`<g transform="rotate(%d %.1f %.1f)">`, -degrees, x, y)
	s.text(x, y, anchor, text)
	s.add(`</g>`)
}

func (s *svg) title(text string) {
	s.add(`<text x="5" y="18" font-size="14" font-weight="bold">%s</text>`, escape(text))
}

func (s *svg) legend(names, colours []string) {
	x := 5.0
	for i, name := range names {
		if len(names) > 1 {
			s.rect(x, 34, 18, 12, colours[i])
			s.text(x+23, 40, "start", name)
			x += textWidth(name) + 36
		}
	}
}

func escape(text string) string { return html.EscapeString(table.Printable(text)) }

// textWidth errs on the wide side, for 12-pixel Arial.
func textWidth(text string) float64 {
	width := 0.0
	for _, r := range text {
		switch {
		case strings.ContainsRune("fijlrt .,:()/", r):
			width += 3.8
		case r >= 0x2e80 || strings.ContainsRune("mwMW…→", r): // East Asian scripts are square
			width += 12
		case r > unicode.MaxASCII || unicode.IsUpper(r):
			width += 8.8
		default:
			width += 6.8
		}
	}
	return width
}

// shorten cuts labels to fit. Tooltips have them whole.
func shorten(labels []string, width float64) (short []string, widest float64) {
	for _, label := range labels {
		if runes := []rune(table.Printable(label)); textWidth(string(runes)) > width {
			runes = runes[:min(len(runes), int(width/3))]
			for len(runes) > 1 && textWidth(string(runes)+"…") > width {
				runes = runes[:len(runes)-1]
			}
			label = string(runes) + "…"
		} else {
			label = string(runes)
		}
		short, widest = append(short, label), max(widest, textWidth(label))
	}
	return short, widest
}
