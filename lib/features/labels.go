package features

import (
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

// labelsScope holds the weights of a [labelLayer].
const labelsScope = "labels"

// labelLayer is the last layer of a network that reads labels. It has one output for a number or a binary
// variable, and a logit for each value of a category.
type labelLayer struct {
	variables []dataset.Variable
}

// outputsFor is the number of outputs that read a variable.
func outputsFor(v dataset.Variable) int {
	if v.IsCategory() {
		return len(v.Words)
	}
	return 1
}

func (l labelLayer) build(s *model.Scope, features *graph.Node) *graph.Node {
	width := 0
	for _, v := range l.variables {
		width += outputsFor(v)
	}
	return neural.Output(s.At(labelsScope), features, width)
}

// loss is the sum over the variables of the squared error, or for a category of the cross-entropy.
func (l labelLayer) loss(outputs, labels *graph.Node) []neural.Term {
	if !slices.ContainsFunc(l.variables, dataset.Variable.IsCategory) {
		return []neural.Term{{Name: "labels", Value: neural.SquaredError(outputs, labels)}}
	}
	total := graph.ScalarZero(outputs.Graph(), outputs.DType())
	first := 0
	for v, variable := range l.variables {
		own := neural.Columns(outputs, first, outputsFor(variable))
		label := neural.Columns(labels, v, 1)
		if variable.IsCategory() {
			total = graph.Add(total, crossEntropy(own, label))
		} else {
			total = graph.Add(total, neural.SquaredError(own, label))
		}
		first += outputsFor(variable)
	}
	return []neural.Term{{Name: "labels", Value: total}}
}

// crossEntropy is the mean of −ln softmax(logits)[position]. logits is [batch, values] and positions is [batch, 1].
func crossEntropy(logits, positions *graph.Node) *graph.Node {
	rows, values := logits.Shape().Dim(0), logits.Shape().Dim(1)
	indices := graph.ConvertDType(graph.Reshape(positions, rows), dtypes.Int32)
	chosen := graph.OneHot(indices, values, logits.DType())
	return graph.DivScalar(graph.ReduceAllSum(graph.Mul(chosen, graph.LogSoftmax(logits))), -rows)
}

// read turns the outputs for one image into its normalised labels. A category's is the position of its largest logit.
func (l labelLayer) read(outputs []float64) []float64 {
	labels := make([]float64, len(l.variables))
	for v, variable := range l.variables {
		own := outputs[:outputsFor(variable)]
		outputs = outputs[len(own):]
		labels[v] = own[0]
		if variable.IsCategory() {
			labels[v] = float64(floats.MaxIdx(own))
		}
	}
	return labels
}
