package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
)

// liveChart is what chart.js is given. Tips and labels travel beside the options and not in their
// formatters, so that ECharts never reads a user's text as a template or as HTML.
type liveChart struct {
	Name   string  `json:"name"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
	Light  theme   `json:"light"`
	Dark   theme   `json:"dark"`

	Option map[string]any `json:"option"`
	// Extra is the options that go-echarts has no field for. chart.js merges it into Option.
	Extra options `json:"extra"`

	// Ticks are those of the numeric axes, under "xAxis" and "yAxis". Left alone, ECharts would choose others.
	Ticks map[string][]tick `json:"ticks"`
	// Tips are by series and then by item. A graph's edges count as its second series.
	Tips [][]string `json:"tips"`
	// Labels are those of the first series' items: a graph's nodes, or a heat map's cells.
	Labels []string `json:"labels,omitempty"`
	// Variables and Edges say what a click on a graph's node or link has hit.
	Variables []string    `json:"variables,omitempty"`
	Edges     [][2]string `json:"edges,omitempty"`
	// ImageSeries is the series that shows the images of the static picture, so that a notebook holds them once.
	ImageSeries *int   `json:"imageSeries,omitempty"`
	CSV         string `json:"csv,omitempty"`
}

type options = map[string]any

// echarts builds the live chart of a figure.
type echarts struct {
	*figure
	live liveChart
	// extraSeries is the part of live.Extra that belongs to each series.
	extraSeries []options
}

// renderECharts takes the options from go-echarts as data, because its own HTML does not escape text.
func renderECharts(f *figure) liveChart {
	e := &echarts{figure: f, live: liveChart{
		Name: f.fileName(), Width: f.width, Height: f.height, Light: lightTheme, Dark: darkTheme,
		Extra: options{}, Ticks: map[string][]tick{},
	}}
	switch {
	case f.bars != nil:
		e.live.Option = e.barOptions()
	case f.lines != nil:
		e.live.Option = e.lineOptions()
	case f.heatMap != nil:
		e.live.Option = e.heatMapOptions()
	case f.sheet != nil:
		e.live.Option = e.sheetOptions()
	case f.network != nil:
		e.live.Option = e.networkOptions()
	default:
		e.live.Option = options{"series": []options{}}
	}
	delete(e.live.Option, "color") // every mark has its own
	e.live.Option["animation"] = false
	e.live.Option["textStyle"] = opts.TextStyle{FontFamily: fontFamily, FontSize: fontSize}
	e.addTitles()
	e.addLegend()
	if e.extraSeries != nil {
		e.live.Extra["series"] = e.extraSeries
	}
	return e.live
}

func pixels(length float64) string { return fmt.Sprintf("%.0f", length) }

// addTitles writes the footnotes as further titles, which the theme gives its colour of text.
func (e *echarts) addTitles() {
	title := opts.Title{Title: e.heading(), TitleStyle: &opts.TextStyle{FontSize: titleFontSize}}
	e.live.Option["title"] = title
	if e.footnotes == nil {
		return
	}
	titles := []any{title}
	for k, line := range e.footnotes {
		titles = append(titles, options{
			"text": line, "left": edgePadding, "top": e.footnoteTop(k), "padding": 0,
			"textStyle": options{"fontSize": fontSize, "fontWeight": "normal"},
		})
	}
	e.live.Option["title"] = titles
}

func (e *echarts) addLegend() {
	var names []string
	for _, entry := range e.legend {
		names = append(names, entry.name)
	}
	e.live.Option["legend"] = opts.Legend{
		Show: opts.Bool(names != nil), Data: names, Icon: "rect", ItemWidth: swatchWidth, ItemHeight: swatchHeight,
		Left: "0", Top: pixels(legendTop - edgePadding), Padding: edgePadding,
	}
	e.live.Extra["legend"] = options{"itemGap": legendGap}
}

func (e *echarts) addAxes(chart *charts.RectChart) {
	chart.SetGlobalOptions(charts.WithGridOpts(opts.Grid{
		Left: pixels(e.area.left), Top: pixels(e.area.top), Width: pixels(e.area.width), Height: pixels(e.area.height),
	}))
	chart.XAxisList = nil
	var extra []options
	for _, a := range e.horizontalAxes() {
		chart.ExtendXAxis(e.xAxis(a))
		extra = append(extra, e.extraOfAxis("xAxis", a))
	}
	e.live.Extra["xAxis"] = extra
	chart.YAxisList = []opts.YAxis{e.yAxis(e.left)}
	e.live.Extra["yAxis"] = []options{e.extraOfAxis("yAxis", e.left)}
}

func (e *echarts) xAxis(a *axis) opts.XAxis {
	x := opts.XAxis{
		Position: "bottom", Name: a.name, NameLocation: "middle", NameGap: int(a.nameGap), AxisLabel: axisLabel(a),
		AxisLine:  &opts.AxisLine{Show: opts.Bool(a.ruled), OnZero: opts.Bool(false)},
		SplitLine: &opts.SplitLine{Show: opts.Bool(a.blocks), LineStyle: &opts.LineStyle{Width: blockGap}},
	}
	if a == e.top {
		x.Position = "top"
	}
	x.Type, x.Data, x.Min, x.Max = axisRange(a)
	return x
}

func (e *echarts) yAxis(a *axis) opts.YAxis {
	y := opts.YAxis{
		Name: a.name, NameLocation: "middle", NameGap: int(a.nameGap), AxisLabel: axisLabel(a),
		AxisLine: &opts.AxisLine{Show: opts.Bool(a.ruled), OnZero: opts.Bool(false)},
		Inverse:  opts.Bool(a.scale == nil), // categories run from the top
	}
	y.Type, y.Data, y.Min, y.Max = axisRange(a)
	return y
}

func axisRange(a *axis) (kind string, categories, least, greatest any) {
	switch {
	case a.scale == nil:
		return "category", a.categories, nil, nil
	case a.scale.log:
		// ECharts takes the ends to logarithms and back, and drops a tick that rounding has put outside them.
		const slack = 1e-9
		return "log", nil, a.scale.least() * (1 - slack), a.scale.greatest() * (1 + slack)
	}
	return "value", nil, a.scale.least(), a.scale.greatest()
}

func axisLabel(a *axis) *opts.AxisLabel {
	const skipNone = "0"
	label := &opts.AxisLabel{Interval: skipNone, Margin: labelMargin}
	if a.slanted {
		label.Rotate = slantDegrees
	}
	return label
}

// extraOfAxis returns an axis's options for live.Extra, and notes its ticks under key.
func (e *echarts) extraOfAxis(key string, a *axis) options {
	extra := options{"axisTick": options{"show": false}}
	if a.blocks {
		const aboveMarks = 5
		extra["z"] = aboveMarks
	}
	if a.scale == nil {
		return extra
	}
	e.live.Ticks[key] = a.ticks()
	if a.scale.log {
		extra["startValue"] = a.scale.least() // or bars would start at 1
	}
	return extra
}

func (e *echarts) barOptions() map[string]any {
	chart := charts.NewBar()
	e.addAxes(&chart.RectChart)
	spacing := opts.BarChart{BarGap: "0%", BarCategoryGap: fmt.Sprintf("%.0f%%", 100*(1-barGroupShare))}
	for _, s := range e.bars {
		var data []opts.BarData
		for _, v := range s.values {
			bar := opts.BarData{Value: []float64{v.x, v.y}}
			if v.pale {
				bar.ItemStyle = &opts.ItemStyle{Opacity: opts.Float(paleOpacity)}
			}
			data = append(data, bar)
		}
		chart.AddSeries(s.name, data, append(e.seriesOptions(s), charts.WithBarChartOpts(spacing))...)
	}
	return chart.JSON()
}

func (e *echarts) lineOptions() map[string]any {
	chart := charts.NewLine()
	e.addAxes(&chart.RectChart)
	for _, s := range e.lines {
		var data []opts.LineData
		for _, v := range s.values {
			data = append(data, opts.LineData{Value: []float64{v.x, v.y}})
		}
		dots := charts.WithLineChartOpts(opts.LineChart{Symbol: "circle", SymbolSize: s.dotSize})
		stroke := charts.WithLineStyleOpts(opts.LineStyle{Width: lineWidth})
		chart.AddSeries(s.name, data, append(e.seriesOptions(s), dots, stroke)...)
	}
	return chart.JSON()
}

// seriesOptions returns the colour and the whiskers of bars or of a line, and notes the tips.
// ECharts has no error bars, so a whisker is a mark line with a flat rectangle at each end.
func (e *echarts) seriesOptions(s series) []charts.SeriesOpts {
	var tips []string
	var whiskers []opts.MarkLineNameCoordItem
	for _, v := range s.values {
		tips = append(tips, v.tip)
		if v.whisker != nil {
			whiskers = append(whiskers, opts.MarkLineNameCoordItem{
				Coordinate0: []any{v.x, v.whisker.low},
				Coordinate1: []any{v.x, v.whisker.high},
			})
		}
	}
	e.live.Tips = append(e.live.Tips, tips)
	e.extraSeries = append(e.extraSeries, options{"markLine": options{
		"silent": true, "symbolSize": []float64{whiskerCap, whiskerWidth},
	}})
	return []charts.SeriesOpts{
		charts.WithItemStyleOpts(opts.ItemStyle{Color: s.colour}),
		charts.WithMarkLineNameCoordItemOpts(whiskers...),
		charts.WithMarkLineStyleOpts(opts.MarkLineStyle{
			Symbol:    []string{"rect", "rect"},
			Label:     &opts.Label{Show: opts.Bool(false)},
			LineStyle: &opts.LineStyle{Type: "solid", Width: whiskerWidth},
		}),
	}
}

func (e *echarts) heatMapOptions() map[string]any {
	chart := charts.NewHeatMap()
	e.addAxes(&chart.RectChart)
	chart.SetGlobalOptions(charts.WithVisualMapOpts(e.visualMap()))
	var data []opts.HeatMapData
	var tips, labels []string
	for _, c := range e.heatMap.cells {
		const precision = 1e4 // finer than a colour's 256 levels, and short to write
		share := math.Round(c.share*precision) / precision
		data = append(data, opts.HeatMapData{Value: []any{c.column, c.row, share}})
		tips = append(tips, c.tip)
		labels = append(labels, c.label)
	}
	e.live.Tips = [][]string{tips}
	labelled := slices.ContainsFunc(labels, func(label string) bool { return label != "" })
	if labelled {
		e.live.Labels = labels
	}
	chart.AddSeries("cells", data,
		charts.WithItemStyleOpts(opts.ItemStyle{BorderWidth: cellGap}),
		charts.WithLabelOpts(opts.Label{Show: opts.Bool(labelled), Color: lightTheme.Text}))
	return chart.JSON()
}

// visualMap turns a cell's share into its colour, and shows the colour bar if there is one.
func (e *echarts) visualMap() opts.VisualMap {
	bar := e.heatMap.bar
	visual := opts.VisualMap{
		Type: "continuous", Show: opts.Bool(bar != nil), Calculable: opts.Bool(false), Max: 1,
		InRange: &opts.VisualMapInRange{Color: e.heatMap.colours.stops()},
	}
	if bar != nil {
		visual.Orient = "horizontal"
		visual.Text = []string{bar.high, bar.low}
		visual.Left = pixels(bar.at.x - labelMargin - textWidth(bar.low))
		visual.Top = pixels(bar.at.y)
		e.live.Extra["visualMap"] = []options{{
			"itemHeight": colourBarLength, "itemWidth": colourBarHeight, "textGap": labelMargin, "padding": 0,
		}}
	}
	return visual
}

// sheetOptions draws images as two scatter series: the frames, and the images on them.
func (e *echarts) sheetOptions() map[string]any {
	chart := charts.NewScatter()
	e.addAxes(&chart.RectChart)
	var places []opts.ScatterData
	var tips []string
	for _, t := range e.sheet.images {
		places = append(places, opts.ScatterData{Value: []int{t.column, t.row}})
		tips = append(tips, t.tip)
	}
	frame := opts.ScatterChart{SymbolSize: []float64{e.sheet.frameWidth, e.sheet.frameHeight}}
	chart.AddSeries("frames", places, charts.WithScatterChartOpts(frame),
		charts.WithItemStyleOpts(opts.ItemStyle{Color: lightTheme.Gridline, Opacity: opts.Float(1)}))
	chart.AddSeries("images", places, charts.WithItemStyleOpts(opts.ItemStyle{Opacity: opts.Float(1)}))
	e.extraSeries = []options{{"symbol": "rect", "silent": true}}
	e.live.Tips = [][]string{nil, tips}
	e.live.ImageSeries = new(1)
	return chart.JSON()
}

func (e *echarts) networkOptions() map[string]any {
	// ECharts stretches a graph to fill its box, so two unseen nodes mark the box's corners.
	// They lie one pixel in, because go-echarts leaves out a coordinate of 0.
	const inset = 1
	corners := []point{{x: inset, y: inset}, {x: e.width - inset, y: e.height - inset}}
	var nodes []opts.GraphNode
	for i, p := range slices.Concat(e.network.points, corners) {
		nodes = append(nodes, unseenNode(i, p))
	}
	var tips []string
	for i, n := range e.network.nodes {
		nodes[i].SymbolSize = 2 * nodeRadius
		nodes[i].ItemStyle = &opts.ItemStyle{Color: n.fill, BorderColor: n.ring, BorderWidth: ringWidth}
		tips = append(tips, n.tip)
		e.live.Labels = append(e.live.Labels, n.label+"\n"+n.note)
		e.live.Variables = append(e.live.Variables, n.variable)
	}
	nodes = e.withEdgeLabels(nodes)
	links, linkTips := e.links()
	e.live.Tips = [][]string{tips, linkTips}
	e.extraSeries = []options{{"label": options{"textBorderWidth": haloWidth, "distance": labelLineHeight / 2}}}

	chart := charts.NewGraph()
	chart.AddSeries("graph", nodes, nil,
		charts.WithGraphChartOpts(opts.GraphChart{Layout: "none", EdgeSymbolSize: arrowLength}),
		charts.WithLabelOpts(opts.Label{Show: opts.Bool(true), Position: "bottom", LineHeight: labelLineHeight}),
		charts.WithSeriesOpts(func(s *charts.SingleSeries) {
			s.Links = links
			s.Left, s.Right = pixels(inset), pixels(inset)
			s.Top, s.Bottom = pixels(inset), pixels(inset)
		}))
	return chart.JSON()
}

func unseenNode(number int, p point) opts.GraphNode {
	return opts.GraphNode{Name: strconv.Itoa(number), X: float32(p.x), Y: float32(p.y), SymbolSize: 0}
}

// withEdgeLabels adds an unseen node above the place of each edge's label, since a node's label hangs below it.
func (e *echarts) withEdgeLabels(nodes []opts.GraphNode) []opts.GraphNode {
	for _, edge := range e.network.edges {
		if edge.label == "" {
			continue
		}
		e.live.Labels = append(e.live.Labels, make([]string, len(nodes)-len(e.live.Labels))...)
		e.live.Labels = append(e.live.Labels, edge.label)
		p := e.network.labelPoint(edge)
		p.y -= labelLineHeight
		nodes = append(nodes, unseenNode(len(nodes), p))
	}
	return nodes
}

// link is a straight part of an edge. Symbol has the shapes at its two ends.
type link struct {
	opts.GraphLink
	Symbol [2]string `json:"symbol"`
}

func (e *echarts) links() (links []link, tips []string) {
	links = []link{}
	for _, edge := range e.network.edges {
		style := &opts.LineStyle{Color: edge.colour, Width: float32(edge.width), Opacity: opts.Float(1)}
		if edge.dashed {
			style.Type = "dashed"
		}
		cause := e.network.nodes[edge.route[0]]
		effect := e.network.nodes[edge.route[len(edge.route)-1]]
		for k, target := range edge.route[1:] {
			links = append(links, link{
				GraphLink: opts.GraphLink{Source: edge.route[k], Target: target, LineStyle: style},
				Symbol:    [2]string{"none", "none"},
			})
			tips = append(tips, edge.tip)
			e.live.Edges = append(e.live.Edges, [2]string{cause.variable, effect.variable})
		}
		links[len(links)-1].Symbol = [2]string{"none", "arrow"}
	}
	return links, tips
}
