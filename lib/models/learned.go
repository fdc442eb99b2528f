package models

import (
	"context"
	"errors"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// ErrNoMechanisms is the error of [Model.Learned] for a network that does not implement [Mechanisms].
var ErrNoMechanisms = errors.New("the model has no mechanisms, or does not show them, so it has no weights to read")

// Learned returns the graph with the weights that the model learned: the slope of
// each mechanism in each parent, averaged over training labels. For a linear mechanism that is A.
func (m *Model) Learned(ctx context.Context) (*dag.Graph, error) {
	const samples, step = 1000, 0.02
	network, shown := m.recipe.network.(Mechanisms)
	if !shown || !m.Config.Causal() {
		return nil, ErrNoMechanisms
	}
	if m.saved != nil { // which has no training labels
		return dag.Parse(m.saved.Card.Learned)
	}
	predict := m.newFunction(func(s *model.Scope, in []*graph.Node) *graph.Node { return network.Predict(s, in[0]) })
	labels := dataset.Labels(m.Config.Data, dataset.Select(m.Config.Data, dataset.Train, samples))

	// Each slope is a central difference.
	slopes := map[dag.Edge]float64{}
	for u, from := range m.Graph.Names() {
		above, err := predict.Rows(ctx, len(labels), shifted(labels, u, step))
		if err != nil {
			return nil, err
		}
		below, err := predict.Rows(ctx, len(labels), shifted(labels, u, -step))
		if err != nil {
			return nil, err
		}
		for v, to := range m.Graph.Names() {
			for i := range labels {
				slopes[dag.Edge{From: from, To: to}] += (above[i][v] - below[i][v]) / (2 * step * float64(len(labels)))
			}
		}
	}
	learned, err := m.Graph.Reweighted(func(e dag.Edge) float64 { return slopes[dag.Edge{From: e.From, To: e.To}] })
	if err != nil {
		return nil, err
	}
	learned.Note = "The weights are the mean slopes of the mechanisms that " + m.Config.Model + " learned."
	return learned, nil
}

// shifted returns the labels as a tensor, with one variable moved by an amount.
func shifted(labels [][]float64, variable int, by float64) *tensors.Tensor {
	rows := make([][]float32, len(labels))
	for i, row := range labels {
		for _, value := range row {
			rows[i] = append(rows[i], float32(value))
		}
		rows[i][variable] += float32(by)
	}
	return tensors.FromValue(rows)
}
