package exercise

import (
	"context"
	"slices"

	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/hypothesis"
)

// questions are worked in notebooks/solutions.ipynb.
var questions = map[string]question{
	"1.1": number(1, "Follow the arrows out of shadow_length, and count the variable itself."),
	"1.2": number(18, "Abduct first: what noise must b and c have had? Keep it when you solve again."),
	"2.1": of("Only c is computed from b's new value, and it keeps its own noise.", func(f func(etaA, etaB, etaC, b float64) [3]float64) (bool, error) {
		return f(1, 2, 3, 4) == [3]float64{1, 4, 5} && f(-2, 7, 0.5, -3) == [3]float64{-2, -3, -1}, nil
	}),
	"2.2": word("vae", "One of them has no latent that stands for a variable."),
	"3.1": number(0.25, "Divide by the error of doing nothing."),
	"3.2": number(2, "With no noise of their own, the shadows follow from their causes."),
	"4.1": of("A factor of 1 changes nothing, and one of 0 leaves only the mean.", func(f func(value, mean, factor float64) float64) (bool, error) {
		return near(f(200, 100, 0.4), 140) && near(f(0, 240, 0.05), 228), nil
	}),
	"4.2": word("brightness", "Look for the lowest bar in the chart of pixel distances."),
	"5.1": number(10, "The second set's standard deviation is 2."),
	"5.2": of("In one dimension the covariances are variances, and the trace term is a square.", func(f func(meanA, sdA, meanB, sdB float64) float64) (bool, error) {
		return near(f(0, 1, 3, 2), 10) && near(f(1, 5, -1, 1), 20) && near(f(2, 3, 2, 3), 0), nil
	}),
	"6.1":  number(0.25, "The similarity is 1 / (1 + distance)."),
	"6.2":  number(0.01, "Every term of the distance is a square of the features."),
	"7.1":  number(8, "Multiply the ways to arrive at 2, of which one is to start there, by the ways to go on from 3."),
	"7.2":  of("ERS and the exact value put the same variable first. Try two strong edges that can stand in for each other.", misleads),
	"8.1":  of("It needs the same pairs joined, other arrows, and no variable that both of the others point at.", equivalentToChain),
	"8.2":  number(2, "There is one for each pair of variables with no edge."),
	"9.1":  word("inconclusive", "Does the interval lie on one side of 1?"),
	"9.2":  number(5, "Find the first n at which t · 0.44 / √n is below ln 1.74."),
	"10.1": number(8, "With no noise, the output moves by at most k · b · d."),
	"10.2": number(2, "With c = 0, m₁ is √((1 − ε)(r/k)² − 4s²) / b."),
	"11.1": number(1.2, "c = (raw − centre) / scale."),
	"11.2": number(591705, "Count the clean images too: they are an 81st cell."),
}

// misleads reports whether no variable is first both by ERS and by λ₁ after.
func misleads(text string) (bool, error) {
	g, err := dag.Parse(text)
	if err != nil {
		return false, err
	}
	scores, err := ers.Score(context.Background(), g)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(scores.Variables, func(v ers.Variable) bool { return v.Rank == 1 && (v.Exact == nil || v.Lambda1Rank == 1) }), nil
}

func equivalentToChain(text string) (bool, error) {
	chain, _ := hypothesis.Parse("chain", "a -> b -> c") // a valid graph
	answer, err := hypothesis.Parse("answer", text)
	if err != nil {
		return false, err
	}
	both, err := hypothesis.Align(chain.Graph.Names(), []hypothesis.Hypothesis{chain, answer})
	return err == nil && len(hypothesis.Equivalences(both)) == 1 && !both[0].Graph.SameStructure(both[1].Graph), err
}
