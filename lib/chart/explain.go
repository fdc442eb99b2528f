package chart

import (
	"context"
	"fmt"
	"math"
	"slices"

	"cfrlab/internal/sheet"
	"cfrlab/lib/explain"
	"cfrlab/lib/table"
)

// shareColours runs from a part that lowers a distance, through grey, to one that is all of it.
var shareColours = ramp{diverging[4], diverging[3], diverging[2], diverging[1], diverging[0]}

const (
	// leastDrawnShare is the least share that an edge is labelled with.
	leastDrawnShare = 0.005
	reasonKey       = "Below each variable is how much it is misread, and its share of the paired distance. " +
		"An edge has the share that flows along it. Orange adds to the distance, and blue takes from it."
)

// Why draws, on the graph of an explanation's first model, why it drifts under each intervention.
// It takes the mean of the named corruptions, or of all.
func Why(e *explain.Explanation, corruptions ...string) Panels {
	reasons, err := e.Reasons(corruptions...)
	if err != nil {
		return Beside(failed("Why it drifts", "%w", err))
	}
	p := Panels{Caption: fmt.Sprintf("%s under %s. %s", reasons[0].Model, reasons[0].Corruption, reasonKey)}
	for _, reason := range reasons {
		p.Charts = append(p.Charts, reasonChart(reason, reason.Do+": "+table.Number(reason.Paired), halfWidth))
	}
	return p
}

// Reason draws one reason on its model's graph, with its sentences below.
func Reason(r explain.Reason) *Chart {
	c := reasonChart(r, fmt.Sprintf("%s of %s under %s", r.Do, r.Model, r.Corruption), fullWidth)
	c.Caption = r.String() + " " + reasonKey
	return c
}

func reasonChart(r explain.Reason, title string, width float64) *Chart {
	if r.Graph == nil {
		return failed(title, "%s has no latents that stand for variables, and so no graph", r.Model)
	}
	var n network
	var do []string
	rows := [][]string{{"part", "misread", "moved", "share"}}
	for _, v := range r.Variables {
		tip := fmt.Sprintf("%s\nmisread %s\nshare %s", table.Isolate(v.Name), v.Amount(), explain.Percent(v.Share))
		note := fmt.Sprintf("%s · %s", v.Size(), explain.Percent(v.Share))
		n.nodes = append(n.nodes, node{variable: v.Name, note: note, fill: shareColour(v.Share), tip: tip})
		rows = append(rows,
			[]string{sheet.Text(v.Name), sheet.Number(v.Misread), sheet.Number(v.Moved), sheet.Number(v.Share)})
		if v.Set {
			do = append(do, v.Name)
		}
	}
	for _, e := range r.Graph.Edges() {
		k := slices.IndexFunc(r.Edges, func(flow explain.Edge) bool { return flow.From == e.From && flow.To == e.To })
		n.edges = append(n.edges, flowEdge(r.Edges[k]))
		rows = append(rows, []string{sheet.Text(e.From + " -> " + e.To), "", "", sheet.Number(r.Edges[k].Share)})
	}
	c := graphChart(title, r.Graph, n, width, do)
	if c.err != nil {
		return c
	}
	for k, v := range r.Variables {
		if v.Set {
			c.figure.network.nodes[k].note = v.Size() + " · do"
			c.figure.network.nodes[k].fill = shareColour(0) // its own colour could be taken for a share
		}
	}
	c.figure.name = fmt.Sprintf("why %s drifts under %s and %s", r.Model, r.Do, r.Corruption)
	c.figure.data = rows
	for _, line := range sharesOffTheGraph(r) {
		c.figure.addFootnoteLine(line)
	}
	return c
}

func shareColour(share float64) string {
	return shareColours.at(signedShare(min(max(share, -1), 1), 1))
}

func flowEdge(e explain.Edge) edge {
	size := min(math.Abs(e.Share), 1)
	drawn := edge{
		colour: shareColour(math.Copysign(math.Sqrt(size), e.Share)), // the root makes a small share visible
		width:  thinEdge + math.Sqrt(size)*thickEdge,
		tip:    table.Arrow(e.From, e.To) + "\nshare " + explain.Percent(e.Share),
	}
	if size >= leastDrawnShare {
		drawn.label = explain.Percent(e.Share)
	}
	return drawn
}

// sharesOffTheGraph are the lines below a graph, for the parts that it has no node for.
func sharesOffTheGraph(r explain.Reason) (lines []string) {
	if r.Free != 0 {
		lines = append(lines, "free latents: "+explain.Percent(r.Free))
	}
	if r.Around != 0 {
		lines = append(lines, "around the latents: "+explain.Percent(r.Around))
	}
	return lines
}

// WorstImages is a sheet of images, and the table of how their latents moved.
type WorstImages struct {
	*Chart
	Table table.Table
}

// Worst shows the images whose counterfactuals drift most, as [explain.Explanation.Worst] chooses them:
// clean and corrupted, with both counterfactuals and the latents that moved.
func Worst(ctx context.Context, e *explain.Explanation, intervention string, corruptions ...string) WorstImages {
	w, err := e.Worst(ctx, intervention, corruptions...)
	if err != nil {
		return WorstImages{Chart: failed("Worst images", "%w", err)}
	}
	images := Sheet(w.Title).Columns(w.Names...).
		Row("clean", w.Clean).Row("its counterfactual", w.FromClean).
		Row("corrupted", w.Corrupted).Row("its counterfactual", w.FromCorrupted)
	return WorstImages{Chart: images.Chart, Table: w.Table()}
}

// HTML is the sheet and the table, for a notebook or a page.
func (w WorstImages) HTML() string {
	if w.err != nil {
		return w.Chart.HTML()
	}
	return w.Chart.HTML() + w.Table.HTML()
}
