package explain

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/parallel"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/ers"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// Forecast is the paired distances that a model would have under another graph, if it still misread the same.
type Forecast struct {
	// Cells has each cell of the explanation, with only its names, its marks and Predicted.
	Cells []Cell

	of     *Explanation
	scores *ers.Scores
}

// UnderGraph predicts the first model's paired distances as if it had the graph g. It trains nothing.
//
// It keeps what the model misreads and what shows, and replaces what the graph passes on. The new mechanisms are fitted
// to the labels, as in training, so g's weights play no part. A binary variable or a category keeps the value that was
// read, whatever its causes do. joint names more variables to set at once, beside the explanation's interventions.
func (e *Explanation) UnderGraph(ctx context.Context, g *dag.Graph, joint ...string) (*Forecast, error) {
	f := &Forecast{of: e.only(e.Models[0])}
	first := f.of.Readings[0]
	if first.Graph == nil {
		return nil, fmt.Errorf("%s has no latents that stand for variables, so no graph applies to it", first.Model)
	}
	g, err := g.Over(first.Graph.Names())
	if err != nil {
		return nil, err
	}
	if f.scores, err = ers.Score(ctx, g); err != nil {
		return nil, err
	}
	mechanisms, err := fitMechanisms(g, first.Variables, first.Labels)
	if err != nil {
		return nil, err
	}
	asked, err := f.asked(g, joint)
	if err != nil {
		return nil, err
	}
	f.Cells, err = parallel.Map(ctx, len(asked), func(n int) (Cell, error) {
		c := asked[n].Cell
		c.Split = Split{Predicted: asked[n].predict(g, mechanisms)}
		c.Images = nil
		return c, nil
	})
	return f, err
}

// question is a cell to predict under another graph.
type question struct {
	Cell
	do dataset.Do
}

// asked lists the explanation's cells, and those of one more joint intervention.
func (f *Forecast) asked(g *dag.Graph, joint []string) (all []question, err error) {
	e := f.of
	for _, c := range e.Cells {
		all = append(all, question{Cell: c, do: c.from.Cases[c.ofCase].Do})
	}
	for _, name := range joint {
		if !slices.Contains(g.Names(), name) {
			return nil, fmt.Errorf("%s has no variable %q", e.Dataset, name)
		}
	}
	variables := matching(g.Names(), func(name string) bool { return slices.Contains(joint, name) })
	name := results.Joint(variables...)
	if len(variables) < 2 || slices.Contains(e.Interventions, name) {
		return all, nil
	}
	e.Interventions = slices.Clone(e.Interventions)
	e.Sets = maps.Clone(e.Sets)
	e.AddIntervention(variables...)
	if err := e.CheckCases(); err != nil {
		return nil, err
	}
	// It takes what shows from the reconstruction.
	for _, c := range e.cells(results.None) {
		for _, one := range e.Cases(name, e.Values...) {
			c.Intervention = name
			c.C = one.C
			c.Value = one.Value
			c.Marks = e.study().Marks(c.Model, name)
			all = append(all, question{Cell: c, do: one.Do})
		}
	}
	return all, nil
}

// predict returns the paired distance under a graph. What goes around the latents stays as it is.
func (q question) predict(g *dag.Graph, mechanisms []mechanism) float64 {
	r := q.from
	shift := make([]float64, r.dimensions)
	sum := 0.0
	for i, z := range q.misread {
		from := r.counterfactual(g, mechanisms, r.factual(r.Clean)[i], q.do)
		to := r.counterfactual(g, mechanisms, z, q.do)
		clear(shift)
		for k := range from {
			r.anchorOf(q.ofCase, i).curves[k].addShift(shift, from[k], to[k])
		}
		sum += floats.Dot(shift, shift)
	}
	return sum/float64(len(q.misread)) + max(q.Around, 0)*q.Paired
}

// counterfactual abducts each variable's noise from z, sets some variables, and solves for their effects.
func (r *Readings) counterfactual(g *dag.Graph, mechanisms []mechanism, z []float64, do dataset.Do) []float64 {
	solved := slices.Clone(z)
	changed := func(link dag.Link) bool { return solved[link.Parent] != z[link.Parent] }
	for _, k := range g.Order() {
		switch {
		case r.sets(do, k):
			solved[k] = do[r.Variables[k].Name]
		case slices.ContainsFunc(g.Parents(k), changed):
			solved[k] += mechanisms[k].predict(solved) - mechanisms[k].predict(z)
		}
	}
	return solved
}

// Distance is the mean of an intervention's cells, or 0 if it has none.
func (f *Forecast) Distance(intervention string) (mean float64) {
	cells := matching(f.Cells, func(c Cell) bool { return c.Intervention == intervention })
	for _, c := range cells {
		mean += c.Predicted / float64(len(cells))
	}
	return mean
}

// Titled is [Forecast.Table] with a name for the graph in its title.
func (f *Forecast) Titled(graph string) table.Table {
	t := f.Table()
	t.Title = graph + ": " + t.Title
	return t
}

// Table sets the predicted distances beside the graph's ERS.
func (f *Forecast) Table() table.Table {
	e := f.of
	t := table.Table{
		Title: fmt.Sprintf("Paired distances under %s, predicted for this graph without training",
			e.DescribeCorruptions()),
		Header: []string{"intervention", "ERS", "predicted", "rank"},
	}
	interventions := matching(e.Interventions, func(name string) bool { return name != results.None })
	var distances []float64
	for _, name := range interventions {
		distances = append(distances, f.Distance(name))
	}
	for n, rank := range e.ranks(interventions, distances) {
		name := interventions[n]
		score := ersOf(f.scores, e.Variables(name))
		t.Rows = append(t.Rows, []string{e.label(name), score, table.Number(distances[n]), fmt.Sprint(rank)})
	}
	t.Notes = append(t.Notes, fmt.Sprintf("A higher ERS and a lower distance both mean more robust. The prediction "+
		"keeps what %s misreads, and fits this graph's mechanisms to the labels, so weights play no part. "+
		"A model trained under this graph will misread differently.", e.Label()))
	t.Notes = append(t.Notes, e.markNotes()...)
	return t
}
