package ers

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"cfrlab/internal/parallel"
	"cfrlab/lib/table"
)

// Choice is the best set of variables by one criterion.
type Choice struct {
	Criterion string `json:"criterion"` // ers, lambda1_after or gain
	Joint
	// Proven says that no set is better. Otherwise the set was built greedily.
	Proven bool `json:"proven"`
	// Tied says that another set is known to be as good.
	Tied bool `json:"tied"`
}

// The values of [Choice.Criterion].
const (
	criterionERS          = "ers"
	criterionLambda1After = "lambda1_after"
	criterionGain         = "gain"
)

// Predictor returns the name of a criterion as it is written for people.
func Predictor(criterion string) string {
	written := map[string]string{criterionERS: "ERS", criterionLambda1After: "λ₁ after", criterionGain: "the gain"}
	return written[criterion]
}

// A search may cost searchBudget, which takes some seconds. Trying one set costs nodes + edges + setOverhead.
const (
	searchBudget = 2e7
	setOverhead  = 100
)

// Best returns the most robust intervention on k variables by ERS, by λ̂₁ and by the gain, in that order.
// For the last two it tries every set if that takes some seconds at most. Otherwise it is greedy.
func (s *Scores) Best(ctx context.Context, k int) ([]Choice, error) {
	n := len(s.Variables)
	if k < 1 || k > n {
		return nil, fmt.Errorf("cannot choose %d of %d variables", k, n)
	}
	ranked := make([]int, n)
	for i, v := range s.Variables {
		ranked[i] = v.index
	}
	// ERS is a sum over variables, so the first k are the best set.
	first, err := s.joint(ranked[:k])
	if err != nil {
		return nil, err
	}
	tied := k < n && s.Variables[k].Rank == s.Variables[k-1].Rank
	choices := []Choice{{Criterion: criterionERS, Joint: first, Proven: true, Tied: tied}}
	for _, search := range []setSearch{
		{scores: s, ranked: ranked, size: k, criterion: criterionLambda1After, removal: edgesOnly},
		{scores: s, ranked: ranked, size: k, criterion: criterionGain, removal: edgesAndNoise},
	} {
		choice, err := search.run(ctx)
		if err != nil {
			return nil, err
		}
		choices = append(choices, choice)
	}
	return choices, nil
}

// setSearch looks for the set of variables that leaves the lowest λ₁.
type setSearch struct {
	scores    *Scores
	ranked    []int // all variables, by ERS
	size      int
	criterion string
	removal   removal
}

func (s setSearch) run(ctx context.Context) (Choice, error) {
	n := len(s.ranked)
	affordableSets := searchBudget / float64(n+len(s.scores.Edges)+setOverhead)
	canTryAll := combin.LogGeneralizedBinomial(float64(n), float64(s.size)) <= math.Log(affordableSets)
	choice := Choice{Criterion: s.criterion, Proven: canTryAll}
	var best []int
	var err error
	if canTryAll {
		best, choice.Tied, err = s.lowest(ctx, allSets(n, s.size))
	} else {
		best, err = s.greedy(ctx, max(2, int(affordableSets)/s.size))
	}
	if err != nil {
		return Choice{}, err
	}
	choice.Joint, err = s.scores.joint(best)
	return choice, err
}

func allSets(n, size int) [][]int {
	var sets [][]int
	generator := combin.NewCombinationGenerator(n, size)
	for generator.Next() {
		sets = append(sets, generator.Combination(nil))
	}
	return sets
}

// greedy adds one variable at a time. At each step it tries the unused variables of highest ERS.
// The last step also tries the best set by ERS, so the result is never worse than that.
func (s setSearch) greedy(ctx context.Context, triesPerStep int) ([]int, error) {
	var best []int
	for len(best) < s.size {
		var sets [][]int
		for _, v := range s.ranked {
			if len(sets) < triesPerStep && !slices.Contains(best, v) {
				sets = append(sets, append(slices.Clone(best), v))
			}
		}
		if len(best) == s.size-1 {
			sets = append(sets, s.ranked[:s.size])
		}
		var err error
		best, _, err = s.lowest(ctx, sets)
		if err != nil {
			return nil, err
		}
	}
	return best, nil
}

// lowest returns the first of the sets that leave the lowest λ₁, and whether there is a second.
func (s setSearch) lowest(ctx context.Context, sets [][]int) (best []int, tied bool, err error) {
	values, err := parallel.Map(ctx, len(sets), func(i int) (float64, error) {
		return s.scores.spectrum.lambda1After(sets[i], s.removal)
	})
	if err != nil {
		return nil, false, err
	}
	limit := floats.Min(values) * (1 + tieTolerance)
	isLowest := func(value float64) bool { return value <= limit }
	i := slices.IndexFunc(values, isLowest)
	return sets[i], slices.ContainsFunc(values[i+1:], isLowest), nil
}

// BestTable shows the result of [Scores.Best].
func BestTable(choices []Choice) table.Table {
	t := table.Table{
		Title:  "The most robust set of variables",
		Header: slices.Concat([]string{"best by"}, jointHeader, []string{"search"}),
	}
	for _, c := range choices {
		search := "the best of all sets"
		if c.Tied {
			search = "tied for the best of all sets"
		} else if !c.Proven {
			search = "greedy: a better set may exist"
		}
		t.Rows = append(t.Rows, slices.Concat([]string{Predictor(c.Criterion)}, c.row(), []string{search}))
	}
	return t
}
