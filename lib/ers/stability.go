package ers

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/parallel"
	"cfrlab/internal/seed"
	"cfrlab/lib/dag"
	"cfrlab/lib/table"
)

// Uncertainty says how little is known of a graph's weights.
type Uncertainty struct {
	// Relative is the standard deviation of each weight as a share of its size: 0.2 is ± 20%.
	Relative float64 `json:"relative"`
	Draws    int     `json:"draws"` // by default 1,000, and fewer on a large graph
	Seed     int64   `json:"seed"`
}

// Stability is how the ranking by ERS varies over draws of the weights.
type Stability struct {
	Uncertainty
	// Same is the share of draws that keep every strict order of the given weights. Ties may break.
	Same      float64  `json:"same_ranking"`
	Variables []Spread `json:"variables"`
}

// Spread is one variable over the draws. Its intervals hold the middle 95% of them.
type Spread struct {
	Name  string     `json:"name"`
	Rank  int        `json:"rank"`  // with the given weights
	First float64    `json:"first"` // the share of draws in which it is first, or tied for it
	Ranks [2]float64 `json:"rank_interval"`
	ERS   [2]float64 `json:"ers_interval"`
}

// Stability redraws every weight independently from a normal distribution, and ranks again.
func (s *Scores) Stability(ctx context.Context, u Uncertainty) (Stability, error) {
	u.Draws = cmp.Or(u.Draws, min(1000, max(40, 4_000_000/(len(s.Variables)+len(s.Edges)))))
	if !(u.Relative >= 0 && u.Relative <= 10) || u.Draws < 1 {
		return Stability{}, fmt.Errorf("the uncertainty must be from 0 to 10, such as 0.2 for ± 20%%, with at least one draw; not %v with %d", u.Relative, u.Draws)
	}
	// An edge's stream follows from its ends, so the order of a file changes nothing.
	streams := make([]uint64, len(s.Edges))
	for k, e := range s.Edges {
		streams[k] = seed.Source(u.Seed, "stability", e.From, e.To).Uint64()
	}
	n := len(s.Variables)
	scores, ranks := make([]float64, n*u.Draws), make([]float64, n*u.Draws) // by variable, then by draw
	err := parallel.For(ctx, u.Draws, func(draw int) error {
		k, drawn := -1, seed.Source(u.Seed, "draw", draw).Uint64()
		g, err := s.Graph().Reweighted(func(e dag.Edge) float64 {
			k++
			return e.Weight * (1 + u.Relative*rand.New(rand.NewPCG(streams[k], drawn)).NormFloat64())
		})
		if err != nil {
			return err
		}
		again, err := FirstOrder(g)
		if err != nil {
			return err
		}
		for _, v := range again.Variables {
			scores[v.index*u.Draws+draw], ranks[v.index*u.Draws+draw] = v.ERS, float64(v.Rank)
		}
		return nil
	})
	if err != nil {
		return Stability{}, err
	}
	result := Stability{Uncertainty: u}
	for draw := range u.Draws {
		if s.keepsOrder(func(v Variable) float64 { return ranks[v.index*u.Draws+draw] }) {
			result.Same++
		}
	}
	result.Same /= float64(u.Draws)
	for _, v := range s.Variables {
		own := ranks[v.index*u.Draws:][:u.Draws]
		spread := Spread{Name: v.Name, Rank: v.Rank, Ranks: Interval(own), ERS: Interval(scores[v.index*u.Draws:][:u.Draws])}
		spread.First = stat.CDF(1, stat.Empirical, own, nil)
		result.Variables = append(result.Variables, spread)
	}
	return result, nil
}

func (s *Scores) keepsOrder(rank func(Variable) float64) bool {
	worstAbove, worst := 0.0, 0.0
	for i, v := range s.Variables {
		if i > 0 && v.Rank != s.Variables[i-1].Rank {
			worstAbove = worst
		}
		if worst = max(worst, rank(v)); rank(v) <= worstAbove {
			return false
		}
	}
	return true
}

// Interval sorts draws, and returns the ends of their middle 95%.
func Interval(draws []float64) [2]float64 {
	slices.Sort(draws)
	return [2]float64{stat.Quantile(0.025, stat.Empirical, draws, nil), stat.Quantile(0.975, stat.Empirical, draws, nil)}
}

// Table shows each variable's spread.
func (s Stability) Table() table.Table {
	t := table.Table{
		Title:  fmt.Sprintf("The ranking when every weight is uncertain by ± %.3g%%", 100*s.Relative),
		Header: []string{"rank", "do(variable)", "first in", "ranks (95%)", "ERS (95%)"},
		Notes:  []string{fmt.Sprintf("The whole order holds in %.1f%% of %d draws; ties may break either way.", 100*s.Same, s.Draws)},
	}
	for _, v := range s.Variables {
		t.Rows = append(t.Rows, []string{
			fmt.Sprint(v.Rank), v.Name, fmt.Sprintf("%.1f%%", 100*v.First),
			fmt.Sprintf("%v to %v", v.Ranks[0], v.Ranks[1]), Number(v.ERS[0]) + " to " + Number(v.ERS[1]),
		})
	}
	return t
}
