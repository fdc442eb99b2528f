package models

import (
	"context"
	"errors"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

// Mechanisms is a [Network] that can show its structural equations.
type Mechanisms interface {
	// Predict gives every variable from the given values of its parents, with no
	// noise. Both are [batch, variables], in normalised units.
	Predict(s *model.Scope, values *graph.Node) *graph.Node
}

// ErrNoMechanisms is the error of [Model.Learned] for a network that is no [Mechanisms].
var ErrNoMechanisms = errors.New("the model has no mechanisms, or does not show them, so it has no weights to read")

// Learned returns the graph with the weights that the model learned: the slope of
// each mechanism in each parent, averaged over training labels. For a linear mechanism that is A.
func (m *Model) Learned(ctx context.Context) (*dag.Graph, error) {
	network, shown := m.recipe.network.(Mechanisms)
	if !shown || !m.Config.Causal() {
		return nil, ErrNoMechanisms
	}
	predict := neural.NewFunction(m.Backend, m.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node { return network.Predict(s, in[0]) })
	labels := dataset.Labels(m.Config.Data, dataset.Select(m.Config.Data, dataset.Train, 1000))
	moved := func(parent int, by float64) ([][]float64, error) {
		rows := make([][]float32, len(labels))
		for i, row := range labels {
			for _, value := range row {
				rows[i] = append(rows[i], float32(value))
			}
			rows[i][parent] += float32(by)
		}
		return predict.Rows(ctx, len(rows), tensors.FromValue(rows))
	}
	const step = 0.02
	g, slopes := m.Graph, map[[2]string]float64{}
	for u, from := range g.Names() {
		above, err := moved(u, step)
		if err != nil {
			return nil, err
		}
		below, err := moved(u, -step)
		if err != nil {
			return nil, err
		}
		for i := range above {
			for v, to := range g.Names() {
				slopes[[2]string{from, to}] += (above[i][v] - below[i][v]) / (2 * step * float64(len(above)))
			}
		}
	}
	learned, err := g.Reweighted(func(e dag.Edge) float64 { return slopes[[2]string{e.From, e.To}] })
	if err == nil {
		learned.Note = "The weights are the mean slopes of the mechanisms that " + m.Config.Model + " learned."
	}
	return learned, err
}
