package causal

import (
	"fmt"
	"math"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

// This file has the variables that take one of a few values. A binary variable fills its block with −1 or 1.
// The block of a category has a number for each value: 1 for the value that it has, and 0 for the others.
// In η, such a block holds the encoder's reading of it, which the layer rounds to the nearest value.
//
// A child follows the Gumbel-max mechanism (Oberst and Sontag 2019): it takes the value k with the largest
//
//	ln pₖ(parents) + Gₖ
//
// Abduction draws the Gumbel noise G given the value that was read. The child therefore changes only when
// its new parents favour another value more than the old ones did.

// Binary is the number of [Layer.Classes] of a variable that is −1 or 1.
const Binary = 2

const (
	classifierWidth = 32
	// tieMargin keeps the factual value ahead where rounding would tie it with another.
	tieMargin = 1e-4
)

// classes is the number of values of variable i, or 0 if it is a number.
func (l Layer) classes(i int) int {
	if l.Classes == nil {
		return 0
	}
	return l.Classes[i]
}

// IsCategory reports whether the block of variable i has a number for each of its values.
func (l Layer) IsCategory(i int) bool { return l.classes(i) > Binary }

// Chances is the number of draws that [Do.Chance] holds for variable i.
func (l Layer) Chances(i int) int {
	if len(l.Graph.Parents(i)) == 0 {
		return 0
	}
	return l.classes(i)
}

// scores turns a block into a number for each value, of which the largest is the nearest value's.
func (l Layer) scores(i int, block *graph.Node) *graph.Node {
	if l.IsCategory(i) {
		return block
	}
	mean := graph.ReduceAndKeep(block, graph.ReduceMean, 1)
	return graph.Concatenate([]*graph.Node{graph.Neg(mean), mean}, 1)
}

// expectedBlock is the mean block of a variable that has each value with the given probability.
func (l Layer) expectedBlock(i int, probabilities *graph.Node) *graph.Node {
	if l.IsCategory(i) {
		return probabilities
	}
	mean := graph.Sub(neural.Columns(probabilities, 1, 1), neural.Columns(probabilities, 0, 1))
	return graph.BroadcastToDims(mean, mean.Shape().Dim(0), l.Block)
}

// largest is 1 at the largest score of each row, and 0 elsewhere.
func largest(scores *graph.Node) *graph.Node {
	position := graph.ArgMax(graph.StopGradient(scores), 1, dtypes.Int32)
	return graph.StopGradient(graph.OneHot(position, scores.Shape().Dim(1), scores.DType()))
}

// logProbabilities is ln pₖ(parents) for each value k. A root's are constants.
func (l Layer) logProbabilities(s *model.Scope, i int, values []*graph.Node) *graph.Node {
	s = s.At("%s", fmt.Sprint("classifier", i))
	var parents []*graph.Node
	for _, link := range l.Graph.Parents(i) {
		parent := values[link.Parent]
		if l.Edges == Given {
			parent = graph.MulScalar(parent, link.Weight)
		}
		parents = append(parents, parent)
	}
	if parents == nil {
		logits := neural.Weight(s, "logits", values[i], 0, 1, l.classes(i))
		return graph.BroadcastToDims(graph.LogSoftmax(logits, 1), values[i].Shape().Dim(0), l.classes(i))
	}
	hidden := neural.Hidden(s, graph.Concatenate(parents, 1), classifierWidth)
	return graph.LogSoftmax(neural.Output(s.At(outputScope), hidden, l.classes(i)), 1)
}

// rounded is the value that is nearest to a reading.
func (l Layer) rounded(i int, reading *graph.Node) *graph.Node {
	return l.expectedBlock(i, largest(l.scores(i, reading)))
}

// counterfactual is the value that child i takes when its parents go from their factual values to others.
//
// With e^−G as a waiting time, the values race, and value k arrives after an exponential time of rate pₖ.
// Given the winner, its time is one exponential draw, and each other value's is that plus its own draw over pₖ.
// New parents multiply each time by the old pₖ over the new.
func (l Layer) counterfactual(s *model.Scope, i int, factual, values []*graph.Node, do Do) *graph.Node {
	before := l.logProbabilities(s, i, factual)
	after := l.logProbabilities(s, i, values)
	winner := largest(l.scores(i, factual[i]))
	draws := l.chance(i, do, before)
	winnersTime := graph.ReduceAndKeep(graph.Mul(draws, winner), graph.ReduceSum, 1)
	const mostSurprise = 30 // keeps 1/pₖ finite
	delays := graph.Mul(draws, graph.Exp(graph.MinScalar(graph.Neg(before), mostSurprise)))
	times := graph.Add(winnersTime, graph.Mul(delays, graph.OneMinus(winner)))
	scores := graph.Sub(graph.Sub(after, before), graph.Log(times))
	return l.expectedBlock(i, largest(graph.Add(scores, graph.MulScalar(winner, tieMargin))))
}

// chance returns the exponential draws of child i, or their median if do has none.
func (l Layer) chance(i int, do Do, like *graph.Node) *graph.Node {
	if do.Chance == nil {
		return graph.AddScalar(graph.ZerosLike(like), math.Ln2)
	}
	first := 0
	for earlier := range i {
		first += l.Chances(earlier)
	}
	return neural.Columns(do.Chance, first, l.Chances(i))
}

// withGradientOf gives a rounded value the gradient of its reading, so that an attack finds the way to
// another value. Training gets no gradient: only the labels then say what the encoder must read.
func withGradientOf(s *model.Scope, reading, value *graph.Node) *graph.Node {
	if s.IsTraining(value.Graph()) {
		return value
	}
	return graph.Add(value, graph.Sub(reading, graph.StopGradient(reading)))
}

// Round replaces the readings of the binary variables and categories in z by their nearest values.
func (l Layer) Round(z *graph.Node) *graph.Node {
	return l.replaceDiscrete(z, l.rounded)
}

// Unround undoes the rounding in z, with the readings in the noise that z was solved from.
func (l Layer) Unround(z, noise *graph.Node) *graph.Node {
	readings := l.Blocks(noise)
	return l.replaceDiscrete(z, func(i int, _ *graph.Node) *graph.Node { return readings[i] })
}

func (l Layer) replaceDiscrete(z *graph.Node, replace func(i int, block *graph.Node) *graph.Node) *graph.Node {
	if l.Classes == nil {
		return z
	}
	blocks := l.Blocks(z)
	for i, classes := range l.Classes {
		if classes > 0 {
			blocks[i] = replace(i, blocks[i])
		}
	}
	return graph.Concatenate(blocks, 1)
}

// CrossEntropy is the mean of −ln p(value | parents), summed over the binary variables and categories.
// On labels, it is what trains their mechanisms. The layer must have such a variable.
func (l Layer) CrossEntropy(s *model.Scope, given *graph.Node) *graph.Node {
	values := l.Blocks(given)
	var logs []*graph.Node
	for i, classes := range l.Classes {
		if classes > 0 {
			logs = append(logs, graph.Mul(largest(l.scores(i, values[i])), l.logProbabilities(s, i, values)))
		}
	}
	return graph.DivScalar(graph.ReduceAllSum(graph.Concatenate(logs, 1)), -given.Shape().Dim(0))
}

// Sample draws values from the layer, as a GAN's prior does. The noise is standard normal. A binary variable or
// a category takes its value by comparing the first number of its block with its cumulative probabilities.
func (l Layer) Sample(s *model.Scope, noise *graph.Node) *graph.Node {
	values := l.Blocks(noise)
	for _, i := range l.Graph.Order() {
		if l.classes(i) == 0 {
			values[i] = l.equation(s, i, values, values[i])
			continue
		}
		uniform := neural.NormalCDF(neural.Columns(values[i], 0, 1))
		cumulative := graph.CumSum(graph.Exp(l.logProbabilities(s, i, values)), 1)
		// The value is the first whose cumulative probability is above the draw.
		above := graph.Sub(cumulative, uniform)
		distance := graph.Where(graph.IsPositive(above), above, graph.OnePlus(graph.Abs(above)))
		values[i] = l.expectedBlock(i, largest(graph.Neg(distance)))
	}
	return graph.Concatenate(values, 1)
}
