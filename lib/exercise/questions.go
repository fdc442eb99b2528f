package exercise

import (
	"context"

	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/hypothesis"
)

// questions are worked in notebooks/solutions.ipynb.
var questions = map[string]question{
	"1.1": {judge: number(1), hint: "Follow the arrows out of shadow_length, and count the variable itself."},
	"1.2": {judge: number(18), hint: "Abduct first: what noise must b and c have had? Keep it when you solve again."},
	"2.1": {judge: intervenedChain, hint: "Only c is computed from b's new value, and it keeps its own noise."},
	"2.2": {judge: word("vae"), hint: "One of them has no latent that stands for a variable."},
	"3.1": {judge: number(0.25), hint: "Divide by the error of doing nothing."},
	"3.2": {judge: number(2), hint: "With no noise of their own, the shadows follow from their causes."},
	"4.1": {judge: contrast, hint: "A factor of 1 changes nothing, and one of 0 leaves only the mean."},
	"4.2": {judge: word("brightness"), hint: "Look for the lowest bar in the chart of pixel distances."},
	"5.1": {judge: number(10), hint: "The second set's standard deviation is 2."},
	"5.2": {
		judge: frechetInOneDimension,
		hint:  "In one dimension the covariances are variances, and the trace term is a square.",
	},
	"6.1": {judge: number(0.25), hint: "The similarity is 1 / (1 + distance)."},
	"6.2": {judge: number(0.01), hint: "Divide new by old. Every term of the distance is a square of the features."},
	"7.1": {
		judge: number(8),
		hint:  "Multiply the ways to arrive at 2, of which one is to start there, by the ways to go on from 3.",
	},
	"7.2": {
		judge: graph(misleadsERS),
		hint: "ERS and the exact value put the same variable first. " +
			"Try two strong edges that can stand in for each other.",
	},
	"8.1": {
		judge: graph(equivalentToChain),
		hint:  "It needs the same pairs joined, other arrows, and no variable that both of the others point at.",
	},
	"8.2":  {judge: number(2), hint: "There is one for each pair of variables with no edge."},
	"9.1":  {judge: word("inconclusive"), hint: "Does the interval lie on one side of 1?"},
	"9.2":  {judge: number(5), hint: "Find the first n at which t · 0.44 / √n is below ln 1.74."},
	"10.1": {judge: number(8), hint: "With no noise, the output moves by at most k · b · d."},
	"10.2": {judge: number(2), hint: "With c = 0, m₁ is √((1 − ε)(r/k)² − 4s²) / b."},
	"11.1": {judge: number(1.2), hint: "c = (raw − centre) / scale."},
	"11.2": {judge: number(591705), hint: "Count the clean images too: they are an 81st cell."},
	"12.1": {judge: number(80), hint: "The program gets the labels' own units: raw = centre + c · scale."},
	"12.2": {judge: number(250), hint: "Each intervention applies to every image, and so does the reconstruction."},
	"13.1": {judge: word("brown"), hint: "Add each g to the logarithm of that colour's probability in old age."},
	"13.2": {
		judge: number(0.0625),
		hint:  "Whoever is grey when young is grey when old. What share of the old and grey are they?",
	},
	"14.1": {judge: number(0.04), hint: "do(a) overwrites a, and b moves by its own error less 0.8 times a's."},
	"14.2": {judge: number(0.36), hint: "With no edge, nothing is passed on. Which error is left?"},
}

var intervenedChain = function(
	func(f func(etaA, etaB, etaC, b float64) [3]float64, x []float64) []float64 {
		z := f(x[0], x[1], x[2], x[3])
		return z[:]
	},
	example{arguments: []float64{1, 2, 3, 4}, want: []float64{1, 4, 5}},
	example{arguments: []float64{-2, 7, 0.5, -3}, want: []float64{-2, -3, -1}},
)

var contrast = function(
	func(f func(value, mean, factor float64) float64, x []float64) []float64 {
		return []float64{f(x[0], x[1], x[2])}
	},
	example{arguments: []float64{200, 100, 0.4}, want: []float64{140}},
	example{arguments: []float64{0, 240, 0.05}, want: []float64{228}},
)

var frechetInOneDimension = function(
	func(f func(meanA, sdA, meanB, sdB float64) float64, x []float64) []float64 {
		return []float64{f(x[0], x[1], x[2], x[3])}
	},
	example{arguments: []float64{0, 1, 3, 2}, want: []float64{10}},
	example{arguments: []float64{1, 5, -1, 1}, want: []float64{20}},
	example{arguments: []float64{2, 3, 2, 3}, want: []float64{0}},
)

// misleadsERS reports whether ERS and the exact λ₁ after do put different variables first.
func misleadsERS(g *dag.Graph) (bool, error) {
	scores, err := ers.Score(context.Background(), g)
	if err != nil {
		return false, err
	}
	for _, v := range scores.Variables {
		if v.Rank == 1 && (v.Exact == nil || v.Lambda1Rank == 1) {
			return false, nil
		}
	}
	return true, nil
}

// equivalentToChain reports whether g has other edges than a -> b -> c, but implies the same independences.
func equivalentToChain(g *dag.Graph) (bool, error) {
	chain, err := hypothesis.Parse("chain", "a -> b -> c")
	if err != nil {
		return false, err
	}
	answer := hypothesis.Hypothesis{Name: "answer", Graph: g}
	both, err := hypothesis.Align(chain.Graph.Names(), []hypothesis.Hypothesis{chain, answer})
	if err != nil {
		return false, err
	}
	equivalent := len(hypothesis.Equivalences(both)) == 1
	return equivalent && !both[0].Graph.SameStructure(both[1].Graph), nil
}
