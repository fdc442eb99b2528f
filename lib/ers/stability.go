package ers

import (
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

// Uncertainty says how uncertain a graph's weights are.
type Uncertainty struct {
	// Relative is the standard deviation of each weight as a share of its size: 0.2 is ± 20%.
	Relative float64 `json:"relative"`
	Draws    int     `json:"draws"` // by default 1,000, and fewer on a large graph
	Seed     int64   `json:"seed"`
}

// Stability is how the ranking by ERS varies over draws of the weights.
type Stability struct {
	Uncertainty
	// Same is the share of draws in which no two variables swap or come to tie. Variables that tie
	// under the given weights may fall either way.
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

// By default there are mostDraws. A large graph gets fewer, so that draws × (nodes + edges) stays within
// drawBudget, but never fewer than leastDraws.
const (
	mostDraws  = 1000
	leastDraws = 40
	drawBudget = 4_000_000
)

// maxRelative is the largest [Uncertainty.Relative]. Anything above it is likely a percentage.
const maxRelative = 10

// Stability redraws every weight independently from a normal distribution, and ranks again.
func (s *Scores) Stability(ctx context.Context, u Uncertainty) (Stability, error) {
	if u.Draws == 0 {
		affordable := drawBudget / (len(s.Variables) + len(s.Edges))
		u.Draws = min(mostDraws, max(leastDraws, affordable))
	}
	inRange := u.Relative >= 0 && u.Relative <= maxRelative // false for NaN
	if !inRange || u.Draws < 1 {
		return Stability{}, fmt.Errorf("the uncertainty must be from 0 to 10, such as 0.2 for ± 20%%, "+
			"with at least one draw; not %v with %d", u.Relative, u.Draws)
	}
	scores, ranks, err := s.drawScores(ctx, u)
	if err != nil {
		return Stability{}, err
	}
	result := Stability{Uncertainty: u}
	unchanged := 0
	for draw := range u.Draws {
		if s.keepsOrder(ranks, draw) {
			unchanged++
		}
	}
	result.Same = float64(unchanged) / float64(u.Draws)
	for _, v := range s.Variables {
		spread := Spread{Name: v.Name, Rank: v.Rank, Ranks: Interval(ranks[v.index]), ERS: Interval(scores[v.index])}
		spread.First = stat.CDF(1, stat.Empirical, ranks[v.index], nil) // Interval has sorted them, as CDF needs
		result.Variables = append(result.Variables, spread)
	}
	return result, nil
}

// drawScores returns each variable's ERS and rank in each draw, indexed by variable and then by draw.
func (s *Scores) drawScores(ctx context.Context, u Uncertainty) (scores, ranks [][]float64, err error) {
	// An edge's seed follows from the names of its ends, so the order of a file changes nothing.
	edgeSeeds := make([]uint64, len(s.Edges))
	for k, e := range s.Edges {
		edgeSeeds[k] = seed.Source(u.Seed, "stability", e.From, e.To).Uint64()
	}
	for range s.Variables {
		scores = append(scores, make([]float64, u.Draws))
		ranks = append(ranks, make([]float64, u.Draws))
	}
	err = parallel.For(ctx, u.Draws, func(draw int) error {
		drawSeed := seed.Source(u.Seed, "draw", draw).Uint64()
		edge := 0
		g, err := s.Graph().Reweighted(func(e dag.Edge) float64 {
			noise := rand.New(rand.NewPCG(edgeSeeds[edge], drawSeed)).NormFloat64()
			edge++
			return e.Weight * (1 + u.Relative*noise)
		})
		if err != nil {
			return err
		}
		drawn, err := FirstOrder(g)
		if err != nil {
			return err
		}
		for _, v := range drawn.Variables {
			scores[v.index][draw] = v.ERS
			ranks[v.index][draw] = float64(v.Rank)
		}
		return nil
	})
	return scores, ranks, err
}

// keepsOrder reports whether, in one draw, every variable still ranks below all that were above it.
func (s *Scores) keepsOrder(ranks [][]float64, draw int) bool {
	worstSoFar := 0.0
	worstAbove := 0.0 // among the variables that were above the current one, and not tied with it
	for i, v := range s.Variables {
		if i > 0 && v.Rank != s.Variables[i-1].Rank {
			worstAbove = worstSoFar
		}
		rank := ranks[v.index][draw]
		if rank <= worstAbove {
			return false
		}
		worstSoFar = max(worstSoFar, rank)
	}
	return true
}

// Interval sorts draws, and returns the ends of their middle 95%.
func Interval(draws []float64) [2]float64 {
	slices.Sort(draws)
	low := stat.Quantile(0.025, stat.Empirical, draws, nil)
	high := stat.Quantile(0.975, stat.Empirical, draws, nil)
	return [2]float64{low, high}
}

// Table shows each variable's spread.
func (s Stability) Table() table.Table {
	t := table.Table{
		Title:  fmt.Sprintf("The ranking when every weight is uncertain by ± %.3g%%", 100*s.Relative),
		Header: []string{"rank", "do(variable)", "first in", "ranks (95%)", "ERS (95%)"},
		Notes: []string{
			fmt.Sprintf("The whole order holds in %.1f%% of %d draws; ties may break either way.", 100*s.Same, s.Draws),
		},
	}
	for _, v := range s.Variables {
		t.Rows = append(t.Rows, []string{
			fmt.Sprint(v.Rank), v.Name, fmt.Sprintf("%.1f%%", 100*v.First),
			fmt.Sprintf("%v to %v", v.Ranks[0], v.Ranks[1]), Number(v.ERS[0]) + " to " + Number(v.ERS[1]),
		})
	}
	return t
}
