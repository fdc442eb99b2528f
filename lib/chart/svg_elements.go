package chart

import (
	"encoding/xml"
	"fmt"
	"strings"
)

func (s *svg) add(format string, args ...any) { fmt.Fprintf(&s.file, format, args...) }

// open starts a group, so that a drawing program can select a part of the chart as one object.
func (s *svg) open(class string) { s.add(`<g class="%s">`, class) }

func (s *svg) close() { s.add(`</g>`) }

func (s *svg) rect(r rectangle, fill string) {
	s.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`,
		r.left, r.top, r.width, r.height, escape(fill))
}

func (s *svg) line(colour string, width float64, points ...point) {
	s.add(`<polyline fill="none" stroke="%s" stroke-width="%.1f" points="%s"/>`,
		escape(colour), width, coordinates(points...))
}

func coordinates(points ...point) string {
	pairs := make([]string, len(points))
	for i, p := range points {
		pairs[i] = fmt.Sprintf("%.1f,%.1f", p.x, p.y)
	}
	return strings.Join(pairs, " ")
}

// baselineDrop is the distance from the middle of a line of text down to its baseline.
const baselineDrop = 4

// text writes a line whose middle is at height y. anchor is "start", "middle" or "end".
func (s *svg) text(x, y float64, anchor, text string) {
	if text != "" {
		s.add(`<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, x, y+baselineDrop, anchor, escape(text))
	}
}

// turnedText is text that is turned anticlockwise about its anchor.
func (s *svg) turnedText(x, y float64, degrees int, anchor, text string) {
	s.add(`<g transform="rotate(%d %.1f %.1f)">`, -degrees, x, y)
	s.text(x, y, anchor, text)
	s.close()
}

// haloedText is centred text over an outline of itself in the background's colour.
func (s *svg) haloedText(x, y float64, text string) {
	s.add(`<g stroke="%s" stroke-width="%d" stroke-linejoin="round">`, lightTheme.Background, haloWidth)
	s.text(x, y, "middle", text)
	s.close()
	s.text(x, y, "middle", text)
}

// escape also replaces the characters that XML does not allow.
func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // writing to memory cannot fail
	return escaped.String()
}
