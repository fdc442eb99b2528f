package chart

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

// element is a parsed part of an SVG file.
type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []element  `xml:",any"`
}

func parseSVG(t *testing.T, file string) element {
	var root element
	testkit.OK(t, xml.Unmarshal([]byte(file), &root))
	return root
}

func (e element) attr(name string) string {
	for _, a := range e.Attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (e element) number(name string) float64 {
	return testkit.Must(strconv.ParseFloat(e.attr(name), 64))
}

// all finds the elements with a tag or a class, in order.
func (e element) all(name string) []element {
	var found []element
	for _, child := range e.Children {
		if child.XMLName.Local == name || child.attr("class") == name {
			found = append(found, child)
		}
		found = append(found, child.all(name)...)
	}
	return found
}

func (e element) texts() []string {
	var texts []string
	for _, text := range e.all("text") {
		texts = append(texts, text.Text)
	}
	return texts
}

func (e element) centre() point {
	if e.XMLName.Local == "circle" {
		return point{x: e.number("cx"), y: e.number("cy")}
	}
	return point{x: e.number("x") + e.number("width")/2, y: e.number("y") + e.number("height")/2}
}

// parsedLive is the JSON of a live chart, as ECharts reads it.
type parsedLive struct {
	Option struct {
		Title        titles
		Legend       struct{ Data []string }
		Grid         []struct{ Left, Top, Width, Height json.Number }
		XAxis, YAxis []parsedAxis
		VisualMap    []struct{ InRange struct{ Color []string } }
		Series       []parsedSeries
	}
	Ticks  map[string][]tick
	Tips   [][]string
	Labels []string
}

type parsedAxis struct {
	Type, Position string
	Inverse        bool
	Min, Max       float64
	Data           []string
}

type parsedStyle struct {
	Color, BorderColor, Type string
	Width                    float64
}

type parsedSeries struct {
	Name, Type string
	ItemStyle  parsedStyle
	Data       []struct {
		Value     []float64
		X, Y      float64
		ItemStyle parsedStyle
	}
	Links []struct {
		Target    int
		Symbol    []string
		LineStyle parsedStyle
	}
	MarkLine struct {
		Data [][2]struct{ Coord []float64 }
	}
}

func parseLive(t *testing.T, c *Chart) parsedLive {
	t.Helper()
	testkit.OK(t, c.Err())
	var live parsedLive
	testkit.OK(t, json.Unmarshal(testkit.Must(json.Marshal(c)), &live))
	return live
}

func (a parsedAxis) share(value float64) float64 {
	switch a.Type {
	case "category":
		return (value + 0.5) / float64(len(a.Data))
	case "log":
		return math.Log(value/a.Min) / math.Log(a.Max/a.Min)
	}
	return (value - a.Min) / (a.Max - a.Min)
}

// pixel is where ECharts puts a pair of values.
func (live parsedLive) pixel(x, y float64) point {
	grid := live.Option.Grid[0]
	length := func(n json.Number) float64 { return testkit.Must(n.Float64()) }
	down := live.Option.YAxis[0].share(y)
	if !live.Option.YAxis[0].Inverse {
		down = 1 - down
	}
	return point{
		x: length(grid.Left) + live.Option.XAxis[0].share(x)*length(grid.Width),
		y: length(grid.Top) + down*length(grid.Height),
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func sameList(t *testing.T, what string, got, want []string) {
	t.Helper()
	same(t, what, fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
}

// pixelTolerance allows for the SVG's one decimal.
const pixelTolerance = 0.3

func samePoint(t *testing.T, what string, got, want point) {
	t.Helper()
	if math.Hypot(got.x-want.x, got.y-want.y) > pixelTolerance {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// titles is the texts of ECharts' option "title", which is one title or a list of them.
type titles []string

func (texts *titles) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = []byte("[" + string(data) + "]")
	}
	var all []struct{ Text string }
	err := json.Unmarshal(data, &all)
	for _, title := range all {
		*texts = append(*texts, title.Text)
	}
	return err
}

// The test reads only the two outputs: the SVG file, and the JSON of the live chart.
func TestBothRenderersDrawTheSame(t *testing.T) {
	for _, c := range gallery(t) {
		t.Run(c.Name(), func(t *testing.T) {
			live := parseLive(t, c)
			static := parseSVG(t, c.SVG())
			texts := static.texts()
			same(t, "title", texts[0], live.Option.Title[0])
			footnotes := live.Option.Title[1:]
			sameList(t, "footnotes", texts[len(texts)-len(footnotes):], footnotes)
			compareLegends(t, static, live)
			compareAxes(t, static, live)
			switch kind := live.Option.Series[0].Type; kind {
			case "bar", "line":
				compareSeries(t, static, live)
			case "heatmap":
				compareCells(t, static, live)
			case "scatter":
				compareImages(t, static, live)
			case "graph":
				compareGraphs(t, static, live)
			default:
				t.Errorf("no comparison for a chart of type %q", kind)
			}
		})
	}
}

func compareLegends(t *testing.T, static element, live parsedLive) {
	var names []string
	for k, entry := range static.all("legend") {
		names = append(names, entry.texts()[0])
		same(t, "series in the legend", names[k], live.Option.Series[k].Name)
		same(t, "swatch", entry.all("rect")[0].attr("fill"), live.Option.Series[k].ItemStyle.Color)
	}
	sameList(t, "legend", names, live.Option.Legend.Data)
}

func compareAxes(t *testing.T, static element, live parsedLive) {
	compare := func(side, key string, a parsedAxis) {
		labels := slices.DeleteFunc(slices.Clone(a.Data), func(label string) bool { return label == "" })
		if a.Type != "category" {
			ticks := live.Ticks[key]
			testkit.Near(t, side+" axis's first tick", a.share(ticks[0].Value), 0, 1e-6)
			testkit.Near(t, side+" axis's last tick", a.share(ticks[len(ticks)-1].Value), 1, 1e-6)
			for _, tick := range ticks {
				labels = append(labels, tick.Label)
				same(t, side+" label", testkit.Must(strconv.ParseFloat(tick.Label, 64)), tick.Value)
			}
		}
		sameList(t, side+" labels", static.all(side)[0].texts(), labels)
	}
	for _, a := range live.Option.XAxis {
		compare(a.Position, "xAxis", a)
	}
	for _, a := range live.Option.YAxis {
		compare("left", "yAxis", a)
	}
	for i, tick := range live.Ticks["yAxis"] {
		y := static.all("left")[0].all("text")[i].number("y") - baselineDrop
		samePoint(t, "tick "+tick.Label, point{y: y}, point{y: live.pixel(1, tick.Value).y})
	}
}

func compareSeries(t *testing.T, static element, live parsedLive) {
	groups := static.all("series")
	same(t, "series", len(groups), len(live.Option.Series))
	for k, s := range live.Option.Series {
		marks := slices.Concat(groups[k].all("rect"), groups[k].all("circle"))
		same(t, "values of "+s.Name, len(marks), len(s.Data))
		for i, item := range s.Data {
			got := marks[i].centre()
			want := live.pixel(item.Value[0], item.Value[1])
			if s.Type == "bar" {
				base := live.pixel(0, max(0, live.Option.YAxis[0].Min)).y
				got.y += got.y - base // the end of the bar
				want.x += marks[i].number("width") * (float64(k) - float64(len(groups)-1)/2)
			}
			samePoint(t, "value of "+s.Name, got, want)
			same(t, "colour of "+s.Name, marks[i].attr("fill"), s.ItemStyle.Color)
		}

		whiskers := groups[k].all("path")
		same(t, "whiskers of "+s.Name, len(whiskers), len(s.MarkLine.Data))
		for i, ends := range s.MarkLine.Data {
			var x, low, high float64
			testkit.Must(fmt.Sscanf(whiskers[i].attr("d"), "M%f %fV%f", &x, &low, &high))
			samePoint(t, "whisker's foot", point{y: low}, point{y: live.pixel(0, ends[0].Coord[1]).y})
			samePoint(t, "whisker's top", point{y: high}, point{y: live.pixel(0, ends[1].Coord[1]).y})
		}
	}
}

func channel(colour string, k int) float64 {
	return float64(testkit.Must(strconv.ParseUint(colour[1+2*k:3+2*k], 16, 8)))
}

func compareCells(t *testing.T, static element, live parsedLive) {
	cells := static.all("cells")[0]
	rects := cells.all("rect")
	items := live.Option.Series[0].Data
	same(t, "cells", len(rects), len(items))
	sameList(t, "cells' labels", cells.texts(), live.Labels)
	stops := live.Option.VisualMap[0].InRange.Color
	for i, item := range items {
		samePoint(t, "cell", rects[i].centre(), live.pixel(item.Value[0], item.Value[1]))
		position := item.Value[2] * float64(len(stops)-1)
		whole, fraction := math.Modf(position)
		for k := range 3 {
			want := (1-fraction)*channel(stops[int(whole)], k) + fraction*channel(stops[int(math.Ceil(position))], k)
			if fill := rects[i].attr("fill"); math.Abs(channel(fill, k)-want) > 1 {
				t.Errorf("cell %d is %s, but its channel %d is %v in the live chart", i, fill, k, want)
			}
		}
	}
}

func compareImages(t *testing.T, static element, live parsedLive) {
	images := static.all("image")
	items := live.Option.Series[1].Data
	same(t, "images", len(images), len(items))
	for i, item := range items {
		samePoint(t, "image", images[i].centre(), live.pixel(item.Value[0], item.Value[1]))
	}
}

func compareGraphs(t *testing.T, static element, live parsedLive) {
	graph := live.Option.Series[0]
	nodes := static.all("node")
	same(t, "nodes", len(nodes), len(live.Labels))
	for i, node := range nodes {
		circle := node.all("circle")[0]
		item := graph.Data[i]
		samePoint(t, "node", circle.centre(), point{x: item.X, y: item.Y})
		same(t, "fill", circle.attr("fill"), item.ItemStyle.Color)
		same(t, "ring", circle.attr("stroke"), item.ItemStyle.BorderColor)
		same(t, "label", strings.Join(slices.Compact(node.texts()), "\n"), strings.TrimSpace(live.Labels[i]))
	}
	edges := static.all("edge")
	arrows := 0
	for _, link := range graph.Links {
		line := edges[arrows].all("polyline")[0]
		same(t, "edge's colour", line.attr("stroke"), link.LineStyle.Color)
		same(t, "edge's width", line.attr("stroke-width"), fmt.Sprintf("%.1f", link.LineStyle.Width))
		same(t, "dashes", edges[arrows].attr("stroke-dasharray") != "none", link.LineStyle.Type == "dashed")
		if link.Symbol[1] != "arrow" {
			continue
		}
		var tip point
		testkit.Must(fmt.Sscanf(edges[arrows].all("polygon")[0].attr("points"), "%f,%f", &tip.x, &tip.y))
		target := graph.Data[link.Target]
		samePoint(t, "arrow to node", point{x: math.Hypot(tip.x-target.X, tip.y-target.Y)}, point{x: nodeRadius})
		arrows++
	}
	same(t, "edges", len(edges), arrows)
}
