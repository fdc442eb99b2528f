package chart

import (
	"math"
	"slices"

	"cfrlab/lib/picture"
)

// figure describes a chart, with no word of how it is rendered. Lengths are in pixels from the top left corner.
// Labels are already cut to fit. A tip is the whole text that a live chart shows under the pointer.
type figure struct {
	title string
	// name replaces the title in file names, if it is set. It leaves out what was measured, such as "(collapsed)".
	name string
	// subject is the part of the title that a user chose, such as a model's name. See fileName.
	subject       string
	width, height float64

	// area is the rectangle between the axes. An axis that is nil is not drawn.
	area              rectangle
	left, bottom, top *axis

	// The marks. A figure has one of these kinds.
	bars    []series
	lines   []series
	heatMap *heatMap
	sheet   *tiles
	network *network

	// legend has an entry for each series, or may be empty if there is only one.
	legend []legendEntry
	// footnotes are lines of text along the bottom edge: see [figure.addFootnotes].
	footnotes []string
	// data is the cells of the chart's CSV, header first.
	data [][]string
}

// Sizes that both renderers use.
const (
	fullWidth = 760 // fits JupyterLab on a small laptop
	halfWidth = fullWidth/2 - 10

	fontSize      = 12
	titleFontSize = 14
	titleHeight   = 36
	edgePadding   = 5   // between the picture's edge and its title or legend
	buttonsWidth  = 100 // kept free beside the title, for the live chart's buttons
	labelMargin   = 8   // between an axis and its labels
	headingHeight = 22  // of the labels of a top axis
	slantDegrees  = 45  // of labels that do not fit level

	legendTop       = 34
	legendGap       = 10 // between entries, and between rows
	legendRowHeight = swatchHeight + legendGap
	swatchWidth     = 18
	swatchHeight    = 12
	swatchMargin    = 5 // between a swatch and its name; ECharts has no option for it

	barGroupShare = 0.7  // of a category's width that its bars fill
	paleOpacity   = 0.35 // of a marked bar
	lineWidth     = 2
	whiskerWidth  = 1.5
	whiskerCap    = 8

	cellGap         = 1
	blockGap        = 5
	colourBarLength = 140
	colourBarHeight = 18

	nodeRadius      = 13 // to the middle of the ring
	ringWidth       = 4
	arrowLength     = 12
	labelLineHeight = 14
	haloWidth       = 3 // of the outline that keeps a node's label readable over edges
)

// boldWidth is how much wider a title is than the same text in a label.
const boldWidth = 1.2

// newFigure starts a figure. It is made wider than asked, up to fullWidth, if its title needs that.
func newFigure(title string, width, height float64) figure {
	needed := boldWidth*textWidth(title) + buttonsWidth + 4*edgePadding
	return figure{title: title, width: math.Ceil(max(width, min(needed, fullWidth))), height: math.Ceil(height)}
}

// heading is the title, cut to fit.
func (f *figure) heading() string { return cut(f.title, (f.width-buttonsWidth)/boldWidth) }

// horizontalAxes lists the bottom and the top axis, where there are such. The marks are placed by the first.
func (f *figure) horizontalAxes() []*axis {
	return slices.DeleteFunc([]*axis{f.bottom, f.top}, func(a *axis) bool { return a == nil })
}

type point struct{ x, y float64 }

type rectangle struct{ left, top, width, height float64 }

func (r rectangle) right() float64  { return r.left + r.width }
func (r rectangle) bottom() float64 { return r.top + r.height }
func (r rectangle) centre() point   { return point{x: r.left + r.width/2, y: r.top + r.height/2} }

// axis has either a numeric scale or categories. Categories run from the left, or from the top.
type axis struct {
	name    string
	nameGap float64 // between the axis and its name

	scale      *scale
	categories []string

	slanted bool // the labels are turned by slantDegrees
	ruled   bool // a line runs along the axis
	blocks  bool // gaps part the area into a block for each category
}

// share is how far along the axis a value lies, from 0 to 1. The value of a category is its index.
func (a *axis) share(value float64) float64 {
	if a.scale != nil {
		return a.scale.share(value)
	}
	return (value + 0.5) / float64(len(a.categories))
}

// tick is a labelled value on an axis.
type tick struct {
	Value float64 `json:"value"`
	Label string  `json:"label"`
}

func (a *axis) ticks() []tick {
	if a.scale != nil {
		return a.scale.ticks()
	}
	ticks := make([]tick, len(a.categories))
	for i, label := range a.categories {
		ticks[i] = tick{Value: float64(i), Label: label}
	}
	return ticks
}

// series is a set of bars, or a line.
type series struct {
	name    string // unique in its figure, because ECharts tells series apart by name
	colour  string
	dotSize float64 // the diameter of a line's points
	values  []value
}

// value is one bar, or one point of a line. On an axis of categories, x is the category's index.
type value struct {
	x, y    float64
	whisker *whisker
	tip     string
	pale    bool // a bar that is marked
}

type whisker struct{ low, high float64 }

type legendEntry struct {
	name, colour string
	at           point // the swatch's top left corner
}

// heatMap is coloured cells on two axes of categories.
type heatMap struct {
	colours ramp
	cells   []cell
	bar     *colourBar // the key to the colours, if it is shown
}

type cell struct {
	column, row int
	share       float64 // of the way along the colours, from 0 to 1
	label, tip  string
}

type colourBar struct {
	at        point // the top left corner
	low, high string
}

// tiles is images on two axes of categories. Each lies in a frame of the same size.
type tiles struct {
	frameWidth, frameHeight float64
	images                  []tile
}

type tile struct {
	column, row   int
	image         *picture.Image
	width, height float64
	tip           string
}

// network is a drawn graph.
type network struct {
	// points has the centre of each node, and then the bends of the edges.
	points []point
	nodes  []node
	edges  []edge
}

type node struct {
	variable    string
	label, note string // the two lines below the node
	fill, ring  string
	tip         string
}

type edge struct {
	route  []int // indices in points, from cause to effect
	colour string
	width  float64
	dashed bool
	label  string // written on the edge
	tip    string
}

// labelPoint is where an edge's label lies. It is not the middle, where edges often cross.
func (n *network) labelPoint(e edge) point {
	const along = 0.3
	from, to := n.points[e.route[0]], n.points[e.route[1]]
	return point{x: from.x + along*(to.x-from.x), y: from.y + along*(to.y-from.y)}
}
