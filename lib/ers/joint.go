package ers

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"cfrlab/internal/parallel"
	"cfrlab/lib/table"
)

// Joint is an intervention on several variables at once. Its exact values are
// exact still, and its ERS is the sum of theirs.
type Joint struct {
	Variables []string `json:"variables"`
	ERS       float64  `json:"ers"`
	*Exact
}

// Joint scores the intervention on all the named variables.
func (s *Scores) Joint(variables ...string) (Joint, error) {
	var set []int
	for _, name := range variables {
		i, err := s.Graph().Index(name)
		if err != nil {
			return Joint{}, err
		}
		set = append(set, i)
	}
	return s.joint(set)
}

func (s *Scores) joint(set []int) (j Joint, err error) {
	set = slices.Compact(slices.Sorted(slices.Values(set)))
	for _, i := range set {
		j.Variables = append(j.Variables, s.Graph().Names()[i])
	}
	for _, v := range s.Variables {
		if _, found := slices.BinarySearch(set, v.index); found {
			j.ERS += v.ERS
		}
	}
	lambda2, err := s.spectrum.lambda2()
	if err == nil {
		j.Exact, err = s.spectrum.exact(set, lambda2)
	}
	return j, err
}

// Choice is the best set of variables by one criterion.
type Choice struct {
	Criterion string `json:"criterion"` // ers, lambda1_after or gain
	Joint
	// Proven says that no set is better. Otherwise the set was built greedily.
	Proven bool `json:"proven"`
	// Tied says that another set is known to be as good.
	Tied bool `json:"tied"`
}

// searchBudget bounds a search, in sets × (nodes + edges), to some seconds.
const searchBudget = 2e7

// Best returns the most robust intervention on k variables by ERS, by λ̂₁ and by
// the gain. For the last two it tries every set if it can afford to.
func (s *Scores) Best(ctx context.Context, k int) ([]Choice, error) {
	n := len(s.Variables)
	if k < 1 || k > n {
		return nil, fmt.Errorf("cannot choose %d of %d variables", k, n)
	}
	byERS := make([]int, n)
	for i, v := range s.Variables {
		byERS[i] = v.index
	}
	first, err := s.joint(byERS[:k])
	if err != nil {
		return nil, err
	}
	choices := []Choice{{"ers", first, true, k < n && s.Variables[k].Rank == s.Variables[k-1].Rank}}
	affordable := searchBudget / float64(n+len(s.Edges)+100)
	for c, criterion := range []string{"lambda1_after", "gain"} {
		choice, silent := Choice{Criterion: criterion, Proven: combin.LogGeneralizedBinomial(float64(n), float64(k)) <= math.Log(affordable)}, c == 1
		var best []int
		if choice.Proven {
			sets := [][]int{}
			for all := combin.NewCombinationGenerator(n, k); all.Next(); {
				sets = append(sets, all.Combination(nil))
			}
			best, choice.Tied, err = s.lowest(ctx, sets, silent)
		} else {
			best, err = s.greedy(ctx, byERS, k, max(2, int(affordable)/k), silent)
		}
		if err == nil {
			choice.Joint, err = s.joint(best)
		}
		if err != nil {
			return nil, err
		}
		choices = append(choices, choice)
	}
	return choices, nil
}

// greedy adds a variable at a time, trying the first width that are left. It never does worse than the first k.
func (s *Scores) greedy(ctx context.Context, candidates []int, k, width int, silent bool) (best []int, err error) {
	for len(best) < k && err == nil {
		var sets [][]int
		for _, v := range candidates {
			if len(sets) < width && !slices.Contains(best, v) {
				sets = append(sets, append(slices.Clone(best), v))
			}
		}
		if len(best) == k-1 {
			sets = append(sets, candidates[:k])
		}
		best, _, err = s.lowest(ctx, sets, silent)
	}
	return best, err
}

func (s *Scores) lowest(ctx context.Context, sets [][]int, silent bool) (best []int, tied bool, err error) {
	values, err := parallel.Map(ctx, len(sets), func(i int) (float64, error) { return s.spectrum.after(sets[i], silent) })
	if err != nil {
		return nil, false, err
	}
	near := floats.Min(values) * (1 + 1e-9)
	isBest := func(value float64) bool { return value <= near }
	i := slices.IndexFunc(values, isBest)
	return sets[i], slices.ContainsFunc(values[i+1:], isBest), nil
}

func (j Joint) row() []string {
	return []string{"do(" + strings.Join(j.Variables, ", ") + ")", Number(j.ERS), Number(j.Lambda1After), Number(j.Gain), j.condition()}
}

var jointHeader = []string{"intervention", "ERS", "λ₁ after", "gain", "Theorem 1"}

// Table shows the intervention.
func (j Joint) Table() table.Table {
	return table.Table{Header: jointHeader, Rows: [][]string{j.row()}}
}

// Predictor is how a criterion is written for people.
func Predictor(criterion string) string {
	return map[string]string{"ers": "ERS", "lambda1_after": "λ₁ after", "gain": "the gain"}[criterion]
}

// BestTable shows the result of [Scores.Best].
func BestTable(choices []Choice) table.Table {
	t := table.Table{Title: "The most robust set of variables", Header: slices.Concat([]string{"best by"}, jointHeader, []string{"search"})}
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
