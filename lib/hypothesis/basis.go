package hypothesis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/seed"
)

const (
	// Each of the three kinds of global function gets at most one function for so many rows.
	rowsPerFunction = 14
	// maxKnots is the number of knots in the spline of one parent.
	maxKnots = 7
	// maxProducts and maxBumps bound the time that a regression takes.
	maxProducts = 45
	maxBumps    = 120
	// bumpsForOneParent is the number of bumps for one parent; d parents get d² times as many.
	bumpsForOneParent = 24
)

// bumpWidths are squared widths for each parent, in standardised units: wide for the trend and narrow for kinks.
var bumpWidths = []float64{2, 0.75, 0.15}

// globalFunctions returns the nonlinear functions of the parents that a regression uses: products of two parents,
// splines along the axes, and Gaussian bumps over all of them.
func globalFunctions(parents []column, axes [][]float64) [][]float64 {
	budget := len(parents[0].values) / rowsPerFunction
	return slices.Concat(products(parents, budget), splines(axes, budget), bumps(parents, budget))
}

// products multiplies the terms of two parents. Two categories are left to the strata and the bumps.
func products(parents []column, budget int) [][]float64 {
	var all [][]float64
	for k, a := range parents {
		for _, b := range parents[:k] {
			if len(all) < min(budget, maxProducts) && (!a.category || !b.category) {
				all = append(all, productsOf(a.terms, b.terms)...)
			}
		}
	}
	return all[:min(len(all), budget, maxProducts)]
}

// productsOf multiplies each main term of one variable by each main term of another.
func productsOf(first, second [][]float64) [][]float64 {
	var all [][]float64
	for _, a := range mainTerms(first) {
		for _, b := range mainTerms(second) {
			all = append(all, product(a, b))
		}
	}
	return all
}

// splineAxes returns the parents whose effect can curve. With several parents it adds the child's
// linear prediction, which serves for mechanisms such as a threshold on a weighted sum.
func splineAxes(child column, parents []column) [][]float64 {
	var axes, predictors [][]float64
	for _, parent := range parents {
		if parent.canCurve() {
			axes = append(axes, parent.values)
		}
		predictors = append(predictors, withoutRedundant(parent.terms)...)
	}
	if len(parents) == 1 {
		return axes
	}
	if fit := newLeastSquares(predictors); fit != nil {
		for _, term := range mainTerms(child.terms) {
			_, prediction := fit.solve(term)
			axes = append(axes, prediction)
		}
	}
	return axes
}

// splines returns a linear spline along each axis, with knots at its quantiles.
func splines(axes [][]float64, budget int) [][]float64 {
	var all [][]float64
	for _, axis := range axes {
		sorted := slices.Sorted(slices.Values(axis))
		knots := min(maxKnots, budget/len(axes))
		for k := 1; k <= knots; k++ {
			knot := sorted[k*len(sorted)/(knots+1)]
			hinge := make([]float64, len(axis))
			for i, value := range axis {
				hinge[i] = max(value-knot, 0)
			}
			all = append(all, hinge)
		}
	}
	return all
}

// bumps returns Gaussian bumps that are centred on randomly chosen rows.
func bumps(parents []column, budget int) [][]float64 {
	n := len(parents[0].values)
	d := len(parents)
	count := min(budget, maxBumps, bumpsForOneParent*d*d)
	var all [][]float64
	for k, centre := range seed.Rand(0, "bumps").Perm(n)[:count] {
		squaredWidth := bumpWidths[k%len(bumpWidths)] * float64(d)
		bump := make([]float64, n)
		for i := range bump {
			bump[i] = math.Exp(-squaredDistance(parents, i, centre) / squaredWidth)
		}
		all = append(all, bump)
	}
	return all
}

const (
	// A jump is a difference between the means of the stepWindow rows on either side of a point,
	// of more than stepZ standard errors.
	stepWindow = 24
	stepZ      = 4.0
	// maxSteps is the largest number of steps along one axis.
	maxSteps = 6
)

// steps returns a step function for each point where the values jump along an axis. No smooth function fits a jump.
func steps(values []float64, axes [][]float64) [][]float64 {
	var all [][]float64
	for _, axis := range axes {
		order := allRows(len(axis))
		sortByValue(order, axis)
		for _, position := range jumps(pick(values, order)) {
			threshold := axis[order[position]]
			step := make([]float64, len(axis))
			for i, value := range axis {
				if value >= threshold {
					step[i] = 1
				}
			}
			all = append(all, step)
		}
	}
	return all
}

// jumps returns the positions where a sequence jumps, the largest jump first.
func jumps(sequence []float64) []int {
	n := len(sequence)
	// Differences of successive values give the noise's variance, whatever the trend.
	successive := floats.Distance(sequence[1:], sequence[:n-1], 2)
	variance := successive * successive / float64(2*(n-1))
	threshold := stepZ * math.Sqrt(2*variance/stepWindow)

	sums := floats.CumSum(make([]float64, n+1), append([]float64{0}, sequence...))
	sizes := make([]float64, n)
	for i := stepWindow; i+stepWindow <= n; i++ {
		before := sums[i] - sums[i-stepWindow]
		after := sums[i+stepWindow] - sums[i]
		sizes[i] = math.Abs(after-before) / stepWindow
	}
	var positions []int
	for len(positions) < maxSteps {
		i := floats.MaxIdx(sizes)
		if sizes[i] <= threshold {
			break
		}
		positions = append(positions, i)
		clear(sizes[i-stepWindow : i+stepWindow])
	}
	return positions
}
