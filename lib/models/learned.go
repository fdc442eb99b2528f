package models

import (
	"context"
	"errors"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// ErrNoMechanisms is the error of [Model.Learned] for a network that does not implement [Mechanisms].
var ErrNoMechanisms = errors.New("the model has no mechanisms, or does not show them, so it has no weights to read")

// Learned returns the graph with the weights that the model learned: the slope of each mechanism in each parent,
// averaged over training labels. For a linear mechanism that is A.
//
// The slope in a binary parent is taken between its two values, and that in a category between the two of its
// values that differ most in effect, as if they were 2 apart. A child that is a category moves by the sum of the
// changes in its probabilities. An edge from or into a category therefore has no sign.
func (m *Model) Learned(ctx context.Context) (*dag.Graph, error) {
	const samples = 1000
	network, shown := m.recipe.network.(Mechanisms)
	if !shown || !m.Config.Causal() {
		return nil, ErrNoMechanisms
	}
	if m.saved != nil { // which has no training labels
		return dag.Parse(m.saved.Card.Learned)
	}
	predict := m.newFunction(func(s *model.Scope, in []*graph.Node) *graph.Node { return network.Predict(s, in[0]) })
	labels := dataset.Labels(m.Config.Data, dataset.Select(m.Config.Data, dataset.Train, samples))
	variables := m.Config.Data.Info().Variables

	slopes := map[dag.Edge]float64{}
	for u, parent := range variables {
		settings, distance := settingsOf(parent)
		var means [][]float64 // the mean prediction under each setting
		for _, setting := range settings {
			predicted, err := predict.Rows(ctx, len(labels), withSetting(labels, u, setting))
			if err != nil {
				return nil, err
			}
			means = append(means, columnMeans(predicted))
		}
		first := 0 // the child's first column
		for _, child := range variables {
			width := 1
			if child.IsCategory() {
				width = len(child.Words)
			}
			change := means[1][first] - means[0][first]
			if parent.IsCategory() || child.IsCategory() {
				change = largestChange(means, first, width)
			}
			slopes[dag.Edge{From: parent.Name, To: child.Name}] = change / distance
			first += width
		}
	}
	learned, err := m.Graph.Reweighted(func(e dag.Edge) float64 { return slopes[dag.Edge{From: e.From, To: e.To}] })
	if err != nil {
		return nil, err
	}
	learned.Note = "The weights are the mean slopes of the mechanisms that " + m.Config.Model + " learned."
	return learned, nil
}

// settingsOf returns the changes to a parent's label that its slope is taken between, and how far apart they are.
func settingsOf(parent dataset.Variable) (settings []func(label float64) float64, distance float64) {
	const step = 0.02
	for _, value := range parent.Values() {
		settings = append(settings, func(float64) float64 { return value })
	}
	if settings != nil {
		return settings, 2
	}
	lower := func(label float64) float64 { return label - step }
	raise := func(label float64) float64 { return label + step }
	return append(settings, lower, raise), 2 * step
}

// withSetting returns the labels as a tensor, with one variable's changed.
func withSetting(labels [][]float64, variable int, setting func(float64) float64) *tensors.Tensor {
	rows := make([][]float32, len(labels))
	for i, row := range labels {
		for _, value := range row {
			rows[i] = append(rows[i], float32(value))
		}
		rows[i][variable] = float32(setting(row[variable]))
	}
	return tensors.FromValue(rows)
}

func columnMeans(rows [][]float64) []float64 {
	means := make([]float64, len(rows[0]))
	for _, row := range rows {
		floats.AddScaled(means, 1/float64(len(rows)), row)
	}
	return means
}

// largestChange is the largest L1 distance between two of the rows, over some of their columns.
func largestChange(rows [][]float64, first, width int) (largest float64) {
	for k, a := range rows {
		for _, b := range rows[:k] {
			largest = max(largest, floats.Distance(a[first:][:width], b[first:][:width], 1))
		}
	}
	return largest
}
