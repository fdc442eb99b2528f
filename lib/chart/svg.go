package chart

import (
	"fmt"
	"math"
	"strings"
)

const fontFamily = "Arial, Helvetica, sans-serif"

// svg writes the static picture of a figure. It keeps to SVG 1.1, which every editor and converter reads.
type svg struct {
	*figure
	file strings.Builder
}

func renderSVG(f *figure) string {
	s := &svg{figure: f}
	s.add(`<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"`)
	s.add(` width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f"`, f.width, f.height)
	s.add(` font-family="%s" font-size="%d" fill="%s">`, fontFamily, fontSize, lightTheme.Text)
	s.add(`<title>%s</title>`, escape(f.title))
	s.add(`<rect width="100%%" height="100%%" fill="%s"/>`, lightTheme.Background)
	s.add(`<text x="%d" y="18" font-size="%d" font-weight="bold">%s</text>`,
		edgePadding, titleFontSize, escape(f.heading()))
	s.drawLegend()
	s.drawLeftAxis()
	s.drawBars()
	s.drawLines()
	s.drawHeatMap()
	s.drawSheet()
	s.drawNetwork()
	s.drawBottomAxis()
	s.drawTopAxis()
	s.drawFootnotes()
	s.add("</svg>\n")
	return s.file.String()
}

// xAt is the pixel of a value on the horizontal axis that the marks use.
func (s *svg) xAt(x float64) float64 {
	return s.area.left + s.horizontalAxes()[0].share(x)*s.area.width
}

// yAt is the pixel of a value on the left axis.
func (s *svg) yAt(y float64) float64 {
	if s.left.scale == nil {
		return s.area.top + s.left.share(y)*s.area.height
	}
	return s.area.bottom() - s.left.share(y)*s.area.height
}

// cellAt is a rectangle of the given size, centred on a column and a row.
func (s *svg) cellAt(column, row int, width, height float64) rectangle {
	return rectangle{
		left: s.xAt(float64(column)) - width/2, top: s.yAt(float64(row)) - height/2,
		width: width, height: height,
	}
}

func (s *svg) drawLegend() {
	for _, entry := range s.legend {
		s.open("legend")
		s.rect(rectangle{left: entry.at.x, top: entry.at.y, width: swatchWidth, height: swatchHeight}, entry.colour)
		s.text(entry.at.x+swatchWidth+swatchMargin, entry.at.y+swatchHeight/2, "start", entry.name)
		s.close()
	}
}

func (s *svg) drawFootnotes() {
	for k, line := range s.footnotes {
		s.text(edgePadding, s.footnoteTop(k)+fontSize/2, "start", line)
	}
}

func (s *svg) drawLeftAxis() {
	if s.left == nil {
		return
	}
	s.open("left")
	for _, t := range s.left.ticks() {
		y := s.yAt(t.Value)
		if s.left.scale != nil {
			s.line(lightTheme.Gridline, 1, point{x: s.area.left, y: y}, point{x: s.area.right(), y: y})
		}
		s.text(s.area.left-labelMargin, y, "end", t.Label)
	}
	s.close()
	s.turnedText(s.area.left-s.left.nameGap-fontSize/2, s.area.centre().y, 90, "middle", s.left.name)
}

func (s *svg) drawBottomAxis() {
	if s.bottom == nil {
		return
	}
	y := s.area.bottom()
	s.open("bottom")
	for _, t := range s.bottom.ticks() {
		if s.bottom.slanted {
			s.turnedText(s.xAt(t.Value), y+labelMargin, slantDegrees, "end", t.Label)
		} else {
			s.text(s.xAt(t.Value), y+labelMargin+fontSize/2, "middle", t.Label)
		}
	}
	s.close()
	if s.bottom.ruled {
		s.line(lightTheme.Axis, 1, point{x: s.area.left, y: y}, point{x: s.area.right(), y: y})
	}
	s.text(s.area.centre().x, y+s.bottom.nameGap+fontSize/2, "middle", s.bottom.name)
}

func (s *svg) drawTopAxis() {
	if s.top == nil {
		return
	}
	s.open("top")
	for _, t := range s.top.ticks() {
		x := s.area.left + s.top.share(t.Value)*s.area.width
		s.text(x, s.area.top-labelMargin-fontSize/2, "middle", t.Label)
	}
	s.close()
	if !s.top.blocks {
		return
	}
	count := len(s.top.categories)
	for k := range count + 1 {
		x := s.area.left + s.area.width*float64(k)/float64(count)
		s.line(lightTheme.Background, blockGap, point{x: x, y: s.area.top}, point{x: x, y: s.area.bottom()})
	}
}

func (s *svg) drawBars() {
	for k, bars := range s.bars {
		groupWidth := barGroupShare * s.area.width / float64(len(s.bottom.categories))
		width := groupWidth / float64(len(s.bars))
		base := s.yAt(max(0, s.left.scale.least()))
		s.open("series")
		for _, v := range bars.values {
			left := s.xAt(v.x) - groupWidth/2 + float64(k)*width
			end := s.yAt(v.y)
			bar := rectangle{left: left, top: min(end, base), width: width, height: math.Abs(end - base)}
			if v.pale {
				s.add(`<g opacity="%g">`, paleOpacity)
				s.rect(bar, bars.colour)
				s.close()
			} else {
				s.rect(bar, bars.colour)
			}
			s.drawWhisker(left+width/2, v.whisker)
		}
		s.close()
	}
}

func (s *svg) drawLines() {
	for _, line := range s.lines {
		points := make([]point, len(line.values))
		for i, v := range line.values {
			points[i] = point{x: s.xAt(v.x), y: s.yAt(v.y)}
		}
		s.open("series")
		s.line(line.colour, lineWidth, points...)
		for i, p := range points {
			if line.dotSize > lineWidth { // a smaller dot lies within the line
				s.add(`<circle cx="%.1f" cy="%.1f" r="%g" fill="%s"/>`, p.x, p.y, line.dotSize/2, escape(line.colour))
			}
			s.drawWhisker(p.x, line.values[i].whisker)
		}
		s.close()
	}
}

func (s *svg) drawWhisker(x float64, w *whisker) {
	if w == nil {
		return
	}
	s.add(`<path stroke="%s" stroke-width="%g" d="M%.1f %.1fV%.1f`,
		lightTheme.Text, whiskerWidth, x, s.yAt(w.low), s.yAt(w.high))
	for _, end := range []float64{w.low, w.high} {
		s.add(`M%.1f %.1fh%d`, x-whiskerCap/2, s.yAt(end), whiskerCap)
	}
	s.add(`"/>`)
}

func (s *svg) drawHeatMap() {
	if s.heatMap == nil {
		return
	}
	width := s.area.width/float64(len(s.horizontalAxes()[0].categories)) - cellGap
	height := s.area.height/float64(len(s.left.categories)) - cellGap
	s.open("cells")
	for _, c := range s.heatMap.cells {
		box := s.cellAt(c.column, c.row, width, height)
		s.rect(box, s.heatMap.colours.at(c.share))
		s.text(box.centre().x, box.centre().y, "middle", c.label)
	}
	s.close()
	if s.heatMap.bar != nil {
		s.drawColourBar(*s.heatMap.bar, s.heatMap.colours)
	}
}

// drawColourBar uses strips and not a gradient, whose id would clash among pictures that are pasted into one page.
func (s *svg) drawColourBar(bar colourBar, colours ramp) {
	const strips, overlap = 28, 0.5
	const width = float64(colourBarLength) / strips
	for k := range strips {
		left := bar.at.x + float64(k)*width
		strip := rectangle{left: left, top: bar.at.y, width: width + overlap, height: colourBarHeight}
		s.rect(strip, colours.at(float64(k)/(strips-1)))
	}
	y := bar.at.y + colourBarHeight/2
	s.text(bar.at.x-labelMargin, y, "end", bar.low)
	s.text(bar.at.x+colourBarLength+labelMargin, y, "start", bar.high)
}

func (s *svg) drawSheet() {
	if s.sheet == nil {
		return
	}
	s.open("images")
	for _, t := range s.sheet.images {
		s.rect(s.cellAt(t.column, t.row, s.sheet.frameWidth, s.sheet.frameHeight), lightTheme.Gridline)
		box := s.cellAt(t.column, t.row, t.width, t.height)
		s.add(`<image x="%.1f" y="%.1f" width="%.1f" height="%.1f" xlink:href="%s"/>`,
			box.left, box.top, box.width, box.height, t.image.DataURI())
	}
	s.close()
}

func (s *svg) drawNetwork() {
	if s.network == nil {
		return
	}
	for _, e := range s.network.edges {
		s.drawEdge(e)
	}
	for _, e := range s.network.edges {
		if e.label != "" {
			p := s.network.labelPoint(e)
			s.haloedText(p.x, p.y, e.label)
		}
	}
	for i, n := range s.network.nodes {
		p := s.network.points[i]
		s.open("node")
		s.add(`<circle cx="%.1f" cy="%.1f" r="%d" fill="%s" stroke="%s" stroke-width="%d"/>`,
			p.x, p.y, nodeRadius, n.fill, n.ring, ringWidth)
		y := p.y + nodeRadius + labelLineHeight
		s.haloedText(p.x, y, n.label)
		s.haloedText(p.x, y+labelLineHeight, n.note)
		s.close()
	}
}

// drawEdge draws an edge's route, with an arrowhead that touches the node at its end.
func (s *svg) drawEdge(e edge) {
	path := make([]point, len(e.route))
	for k, i := range e.route {
		path[k] = s.network.points[i]
	}
	last := len(path) - 1
	end := path[last]
	sin, cos := math.Sincos(math.Atan2(end.y-path[last-1].y, end.x-path[last-1].x))
	// behindTip is the point that lies back from the arrow's tip, and to its side.
	behindTip := func(back, aside float64) point {
		back += nodeRadius
		return point{x: end.x - back*cos - aside*sin, y: end.y - back*sin + aside*cos}
	}
	// The proportions of the head and of the dashes are those of ECharts.
	const notch, halfBase = arrowLength * 3 / 4, arrowLength * 2 / 3
	dashes := "none"
	if e.dashed {
		dashes = fmt.Sprintf("%g %g", 4*e.width, 2*e.width)
	}
	path[last] = behindTip(notch-1, 0)
	s.add(`<g class="edge" stroke-dasharray="%s">`, dashes)
	s.line(e.colour, e.width, path...)
	s.add(`<polygon fill="%s" points="%s"/>`, e.colour, coordinates(
		behindTip(0, 0), behindTip(arrowLength, halfBase), behindTip(notch, 0), behindTip(arrowLength, -halfBase)))
	s.close()
}
