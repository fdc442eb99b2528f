package chart

import (
	"fmt"
	"math"
	"strconv"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"cfrlab/internal/sheet"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
)

// The size of the largest graph that is drawn.
const maxDrawnNodes, maxDrawnEdges = 120, 600

// mark is how a variable or an edge is drawn.
type mark struct {
	label, tip, colour string
	width              float64 // of an edge
	dashed             bool
}

// Graph draws a graph with its variables and edges coloured by ERS. It marks an
// intervention on the variables in do, and dashes the edges which that cuts.
func Graph(scores *ers.Scores, do ...string) *Chart {
	g, title := scores.Graph(), "Edge Robustness Score, λ₁ = "+ers.Number(scores.Lambda1)
	nodes, edges := scoreMarks(scores)
	if err := markDo(g, nodes, edges, do); err != nil {
		return failed(title, "%w", err)
	}
	c := drawGraph(title, g, nodes, edges, fullWidth)
	c.Caption = "Deeper blue is a higher score: intervening there should be more robust to noise. Grey is 0, and orange is negative. A ring is its variable's own colour. " + scores.Note
	c.spec.CSV = edgeCSV(scores)
	return c
}

// Structure draws a graph with no scores: each variable in its own colour, and dashed the edges that do on some would cut.
func Structure(title string, g *dag.Graph, do ...string) *Chart {
	nodes := make([]mark, g.Len())
	for v, name := range g.Names() {
		nodes[v] = mark{tip: name, colour: Colour(v)}
	}
	var edges []mark
	rows := [][]string{{"from", "to", "weight"}}
	for _, e := range g.Edges() {
		edges = append(edges, mark{tip: fmt.Sprintf("%s → %s\nweight %.4g", e.From, e.To, e.Weight), colour: grey, width: 2})
		rows = append(rows, []string{sheet.Text(e.From), sheet.Text(e.To), sheet.Number(e.Weight)})
	}
	if err := markDo(g, nodes, edges, do); err != nil {
		return failed(title, "%w", err)
	}
	c := drawGraph(title, g, nodes, edges, fullWidth/2-10)
	c.spec.CSV = string(sheet.Encode(rows))
	return c
}

func markDo(g *dag.Graph, nodes, edges []mark, do []string) error {
	for _, name := range do {
		v, err := g.Index(name)
		if err != nil {
			return err
		}
		nodes[v].label, nodes[v].colour = "do", Colour(v)
		for k, e := range g.Edges() {
			if e.To == g.Names()[v] {
				edges[k].colour, edges[k].width, edges[k].dashed = grey, 1.5, true
			}
		}
	}
	return nil
}

func edgeCSV(scores *ers.Scores) string {
	rows := [][]string{{"from", "to", "weight", "ers"}}
	for _, e := range scores.Edges {
		rows = append(rows, []string{sheet.Text(e.From), sheet.Text(e.To), sheet.Number(e.Weight), sheet.Number(e.ERS)})
	}
	return string(sheet.Encode(rows))
}

func scoreMarks(scores *ers.Scores) (nodes, edges []mark) {
	largest, largestEdge := 1e-300, 1e-300
	for _, v := range scores.Variables {
		largest = max(largest, math.Abs(v.ERS))
	}
	for _, e := range scores.Edges {
		largestEdge = max(largestEdge, math.Abs(e.ERS))
	}
	byName := map[string]mark{}
	for _, v := range scores.Variables {
		tip := fmt.Sprintf("do(%s)\nERS %s, rank %d", v.Name, ers.Number(v.ERS), v.Rank)
		if v.Exact != nil {
			tip += fmt.Sprintf("\nλ₁ after %s\ngain %s", ers.Number(v.Lambda1After), ers.Number(v.Gain))
		}
		byName[v.Name] = mark{label: fmt.Sprintf("ERS %.3g", v.ERS), tip: tip, colour: diverging.at(0.5 + v.ERS/largest/2)}
	}
	for _, name := range scores.Graph().Names() {
		nodes = append(nodes, byName[name])
	}
	for _, e := range scores.Edges {
		edges = append(edges, mark{
			tip:    fmt.Sprintf("%s → %s\nweight %.4g\nERS %s", e.From, e.To, e.Weight, ers.Number(e.ERS)),
			colour: diverging.at(0.5 + e.ERS/largestEdge/2), width: 1.5 + 2*math.Abs(e.ERS)/largestEdge,
		})
	}
	return nodes, edges
}

const nodeRadius = 15

// drawGraph keeps to the width if the labels allow.
func drawGraph(title string, g *dag.Graph, nodes, edges []mark, width float64) *Chart {
	if len(nodes) > maxDrawnNodes || len(edges) > maxDrawnEdges {
		return failed(title, "%d variables and %d edges are past the %d and %d that can be drawn; show its table instead",
			len(nodes), len(edges), maxDrawnNodes, maxDrawnEdges)
	}
	l := newLayout(g)
	names, widest := shorten(g.Names(), 150)
	widest = max(widest, 64)
	step := max(widest+20, min(300, (width-widest-20)/float64(max(1, len(l.columns)-1))))
	c := newChart(title, widest+20+step*float64(len(l.columns)-1), titleHeight+l.height+10)
	left := (c.spec.Width - step*float64(len(l.columns)-1)) / 2
	at := func(i int) point {
		return point{left + step*float64(l.spots[i].column), titleHeight - 12 + l.spots[i].y}
	}

	c.spec.Tips, c.spec.Variables = make([][]string, 2), g.Names()
	var links []opts.GraphLink
	for k, route := range l.routes {
		e, path := edges[k], []point{at(route[0])}
		style := &opts.LineStyle{Color: e.colour, Width: float32(e.width), Opacity: opts.Float(1)}
		if e.dashed {
			style.Type = "dashed"
		}
		ends := [2]string{g.Names()[route[0]], g.Names()[route[len(route)-1]]}
		for n, to := range route[1:] {
			path = append(path, at(to))
			links = append(links, opts.GraphLink{Source: route[n], Target: to, LineStyle: style})
			c.spec.Tips[1], c.spec.Edges = append(c.spec.Tips[1], e.tip), append(c.spec.Edges, ends)
		}
		c.picture.arrow(e, path)
	}
	var points []opts.GraphNode
	place := func(p point, size int, colour string) {
		points = append(points, opts.GraphNode{
			Name: strconv.Itoa(len(points)), X: float32(p.x), Y: float32(p.y), SymbolSize: size, ItemStyle: &opts.ItemStyle{Color: colour},
		})
	}
	for i, node := range nodes {
		p := at(i)
		place(p, 2*nodeRadius-4, node.colour)
		points[i].ItemStyle.BorderColor, points[i].ItemStyle.BorderWidth = Colour(i), 4
		c.picture.add(`<circle cx="%.1f" cy="%.1f" r="%d" fill="%s" stroke="%s" stroke-width="4"/>`, p.x, p.y, nodeRadius-2, node.colour, Colour(i))
		c.picture.haloed(p.x, p.y+nodeRadius+11, names[i])
		c.picture.haloed(p.x, p.y+nodeRadius+25, node.label)
		c.spec.Tips[0], c.spec.Labels = append(c.spec.Tips[0], node.tip), append(c.spec.Labels, names[i]+"\n"+node.label)
	}
	for i := len(nodes); i < len(l.spots); i++ {
		place(at(i), 0, grey)
	}
	// ECharts stretches the nodes over the series' box, so two unseen ones pin
	// its corners. They avoid 0, which go-echarts would leave out.
	place(point{1, 1}, 0, grey)
	place(point{c.spec.Width - 1, c.spec.Height - 1}, 0, grey)

	graph := charts.NewGraph()
	graph.AddSeries("graph", points, links,
		charts.WithGraphChartOpts(opts.GraphChart{Layout: "none", EdgeSymbol: []string{"none", "arrow"}, EdgeSymbolSize: 12}),
		charts.WithLabelOpts(opts.Label{Show: opts.Bool(true), Position: "bottom", LineHeight: 14}),
		charts.WithSeriesOpts(func(s *charts.SingleSeries) { s.Left, s.Top, s.Right, s.Bottom = "1", "1", "1", "1" }))
	return c.finish(graph, nil)
}

// arrow draws a path that ends with a head at the rim of a variable.
func (s *svg) arrow(e mark, path []point) {
	end, from := path[len(path)-1], path[len(path)-2]
	sin, cos := math.Sincos(math.Atan2(end.y-from.y, end.x-from.x))
	back := func(along, across float64) point {
		return point{end.x - along*cos - across*sin, end.y - along*sin + across*cos}
	}
	path[len(path)-1] = back(nodeRadius+9, 0)
	if e.dashed {
		s.add(`<g stroke-dasharray="6 3">`)
		defer s.add(`</g>`)
	}
	s.line(e.colour, e.width, path...)
	tip, a, b := back(nodeRadius, 0), back(nodeRadius+12, 6), back(nodeRadius+12, -6)
	s.add(`<path fill="%s" d="M%.1f %.1fL%.1f %.1fL%.1f %.1fz"/>`, e.colour, tip.x, tip.y, a.x, a.y, b.x, b.y)
}
