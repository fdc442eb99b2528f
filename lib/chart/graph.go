package chart

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cfrlab/internal/sheet"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/table"
)

// The size of the largest graph that is drawn.
const (
	maxDrawnNodes = 120
	maxDrawnEdges = 600
)

const (
	thinEdge   = 1.5
	plainEdge  = 2
	markedEdge = 3
	thickEdge  = 3.5

	maxNodeLabel  = 150
	minNodeLabel  = 64 // the width of "ERS -0.123"
	nodeLabelGap  = 20
	maxColumnStep = 300
	// nodeLift centres a node and the labels below it in the room that the layout gave them.
	nodeLift    = 12
	graphMargin = 10
)

// Graph draws a graph with its variables and edges coloured by ERS. It marks an
// intervention on the variables in do, and dashes the edges which that cuts.
func Graph(scores *ers.Scores, do ...string) *Chart {
	title := "Edge Robustness Score, λ₁ = " + ers.Number(scores.Lambda1)
	c := graphChart(title, scores.Graph(), scoredNetwork(scores), fullWidth, do)
	c.figure.name = "graph with edge robustness scores"
	if len(do) > 0 {
		c.figure.subject = strings.Join(do, "-")
		c.figure.name += " do " + c.figure.subject
	}
	c.figure.data = scoreTable(scores)
	c.Caption = "Deeper blue is a higher score: intervening there should be more robust to noise. " +
		"Grey is 0, and orange is negative. A ring is its variable's own colour. " + scores.Note
	return c
}

// Structure draws a graph with no scores, and each variable in its own colour. It marks an
// intervention on the variables in do, and dashes the edges which that cuts.
func Structure(title string, g *dag.Graph, do ...string) *Chart {
	var n network
	for v, name := range g.Names() {
		n.nodes = append(n.nodes, node{variable: name, fill: Colour(v), tip: name})
	}
	rows := [][]string{{"from", "to", "weight"}}
	for _, e := range g.Edges() {
		n.edges = append(n.edges, edge{colour: grey, width: plainEdge, tip: edgeTip(e)})
		rows = append(rows, []string{sheet.Text(e.From), sheet.Text(e.To), sheet.Number(e.Weight)})
	}
	c := graphChart(title, g, n, halfWidth, do)
	c.figure.data = rows
	return c
}

// Hypotheses draws each graph of a comparison, and picks out the edges that not all of them have.
func Hypotheses(comparison *hypothesis.Comparison) Panels {
	disputed := map[[2]string]bool{}
	for _, e := range comparison.Edges {
		disputed[[2]string{e.From, e.To}] = slices.Contains(e.Weights, nil)
	}
	p := Panels{Caption: "Orange edges are not in every hypothesis. Deeper blue is a higher ERS."}
	for k, scores := range comparison.Scores {
		n := scoredNetwork(scores)
		for i, e := range scores.Edges {
			n.edges[i].colour = grey
			n.edges[i].width = thinEdge
			if disputed[[2]string{e.From, e.To}] {
				n.edges[i].colour = vermilion
				n.edges[i].width = markedEdge
			}
		}
		c := graphChart(comparison.Names[k], scores.Graph(), n, halfWidth, nil)
		c.figure.subject = comparison.Names[k]
		c.figure.data = scoreTable(scores)
		p.Charts = append(p.Charts, c)
	}
	return p
}

func edgeTip(e dag.Edge) string {
	return fmt.Sprintf("%s\nweight %.4g", table.Arrow(e.From, e.To), e.Weight)
}

// scoredNetwork colours the nodes and the edges by their scores, in the graph's order. It does not place them.
func scoredNetwork(scores *ers.Scores) network {
	var n network
	byName := map[string]ers.Variable{}
	largest := 0.0
	for _, v := range scores.Variables {
		byName[v.Name] = v
		largest = max(largest, math.Abs(v.ERS))
	}
	for _, name := range scores.Graph().Names() {
		v := byName[name]
		tip := fmt.Sprintf("do(%s)\nERS %s, rank %d", table.Isolate(name), ers.Number(v.ERS), v.Rank)
		if v.Exact != nil {
			tip += fmt.Sprintf("\nλ₁ after %s\ngain %s", ers.Number(v.Lambda1After), ers.Number(v.Gain))
		}
		fill := diverging.at(signedShare(v.ERS, largest))
		n.nodes = append(n.nodes, node{variable: name, note: fmt.Sprintf("ERS %.3g", v.ERS), fill: fill, tip: tip})
	}

	largestEdge := 0.0
	for _, e := range scores.Edges {
		largestEdge = max(largestEdge, math.Abs(e.ERS))
	}
	for _, e := range scores.Edges {
		share := signedShare(e.ERS, largestEdge)
		strength := math.Abs(2*share - 1)
		n.edges = append(n.edges, edge{
			colour: diverging.at(share),
			width:  thinEdge + strength*(thickEdge-thinEdge),
			tip:    edgeTip(e.Edge) + "\nERS " + ers.Number(e.ERS),
		})
	}
	return n
}

// graphChart places the nodes and edges of g, which n has coloured. It keeps to the width if the labels allow.
func graphChart(title string, g *dag.Graph, n network, width float64, do []string) *Chart {
	if len(n.nodes) > maxDrawnNodes || len(n.edges) > maxDrawnEdges {
		return failed(title, "%d variables and %d edges are past the %d and %d that can be drawn; "+
			"show its table instead", len(n.nodes), len(n.edges), maxDrawnNodes, maxDrawnEdges)
	}
	labels := shorten(g.Names(), maxNodeLabel)
	for v := range n.nodes {
		n.nodes[v].label = labels[v]
		n.nodes[v].ring = Colour(v)
	}
	l := newLayout(g)
	for k, route := range l.routes {
		n.edges[k].route = route
	}
	for _, name := range do {
		v, err := g.Index(name)
		if err != nil {
			return failed(title, "%w", err)
		}
		n.markDo(v)
	}

	nodeWidth := max(widest(labels), minNodeLabel) + nodeLabelGap
	gaps := float64(len(l.columns) - 1)
	step := max(nodeWidth, min(maxColumnStep, (width-nodeWidth)/max(1, gaps)))
	f := newFigure(title, nodeWidth+step*gaps, titleHeight+l.height+graphMargin)
	left := (f.width - step*gaps) / 2
	for _, v := range l.vertices {
		n.points = append(n.points, point{x: left + step*float64(v.column), y: titleHeight - nodeLift + v.y})
	}
	f.network = &n
	return &Chart{figure: f}
}

// markDo shows an intervention on the v-th variable, and dashes the edges into it.
func (n *network) markDo(v int) {
	n.nodes[v].note = "do"
	n.nodes[v].fill = Colour(v)
	for k, e := range n.edges {
		if e.route[len(e.route)-1] == v {
			n.edges[k] = edge{route: e.route, colour: grey, width: thinEdge, dashed: true, tip: e.tip}
		}
	}
}
