package hypothesis

import (
	"cmp"
	"math"
	"slices"
)

// If the regression misses the same effect of the parents in both variables, their residuals are correlated even
// though the variables are independent. This file tells that case from a true dependence. A missed effect also
// correlates one row's residual with its neighbour's, and a true dependence does not.

const (
	// neighbourCount is the number of neighbours that each row is paired with.
	neighbourCount = 5
	// neighbourWindow is how many rows on either side, in the order of a cell, are searched for them.
	neighbourWindow = 64
	// A dependence is put down to a poor fit if neighbours show it at a z-score above misfitZ,
	// and with more than misfitShare of its size.
	misfitZ     = 1.0
	misfitShare = 0.08
	// categoryGap is the distance between any two values of a category: that of a balanced binary variable.
	categoryGap = 2.0
)

// rowPair is two rows, the lower number first.
type rowPair struct{ low, high int }

// neighbours pairs each row with those of its cell whose unmatched parents are nearest. No pair comes twice.
func (s *strata) neighbours() []rowPair {
	var pairs []rowPair
	for _, cell := range s.cells {
		for k, row := range cell {
			window := cell[max(0, k-neighbourWindow):min(len(cell), k+neighbourWindow+1)]
			for _, near := range s.nearest(row, window) {
				pairs = append(pairs, rowPair{low: min(row, near.row), high: max(row, near.row)})
			}
		}
	}
	slices.SortFunc(pairs, func(a, b rowPair) int { return cmp.Or(a.low-b.low, a.high-b.high) })
	return slices.Compact(pairs)
}

type neighbour struct {
	row             int
	squaredDistance float64
}

// nearest returns the candidates that are nearest to a row, other than itself.
func (s *strata) nearest(row int, candidates []int) []neighbour {
	found := make([]neighbour, 0, neighbourCount+1)
	for _, other := range candidates {
		next := neighbour{row: other, squaredDistance: squaredDistance(s.unmatched, row, other)}
		place := len(found)
		for place > 0 && found[place-1].squaredDistance > next.squaredDistance {
			place--
		}
		if other != row && place < neighbourCount {
			found = slices.Insert(found, place, next)
			found = found[:min(len(found), neighbourCount)]
		}
	}
	return found
}

func squaredDistance(columns []column, a, b int) float64 {
	sum := 0.0
	for k := range columns {
		c := &columns[k]
		gap := c.values[a] - c.values[b]
		if c.category && gap != 0 {
			gap = categoryGap
		}
		sum += gap * gap
	}
	return sum
}

// mayBeMisfit reports whether the covariance may come from an effect of the parents that the regression missed.
func (c candidate) mayBeMisfit(neighbours []rowPair) bool {
	var sum, squares float64
	for _, p := range neighbours {
		term := (c.first[p.low]*c.second[p.high] + c.first[p.high]*c.second[p.low]) / 2
		sum += term
		squares += term * term
	}
	acrossRows := sum / float64(len(neighbours))
	withinRows := c.sum / float64(len(c.first))
	return math.Abs(sum) > misfitZ*math.Sqrt(squares) && acrossRows/withinRows > misfitShare
}
