package hypothesis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// ridgePerRow keeps the normal equations positive definite.
	ridgePerRow = 1e-8
	// rowsPerTerm is the number of rows that a group needs for each slope or level mean that is fitted in it.
	rowsPerTerm = 5
	// collinear is the length below which a term adds nothing to those before it.
	collinear = 1e-6
)

// regression predicts a column from a variable's parents by least squares. It has three kinds of terms:
//   - in each cell, a mean and a quadratic in each unmatched parent that is a number;
//   - a mean for each level of a discrete parent that is unmatched;
//   - over all rows, the functions of [globalFunctions] and [steps].
//
// If the strata are exact, the means of the cells are the whole regression.
type regression struct {
	local []localFit
	// basis has one global function in each row, less what the local fits explain of it. It may be nil.
	basis *mat.Dense
	gram  mat.Cholesky
	// terms counts the coefficients, other than the means of the cells.
	terms int
}

func newRegression(child column, parents []column, s *strata) *regression {
	n := len(child.values)
	r := new(regression)
	var numbers []column
	var polynomial, categories [][]float64
	for _, parent := range s.unmatched {
		if parent.category {
			categories = append(categories, withoutRedundant(parent.terms)...)
			continue
		}
		numbers = append(numbers, parent)
		polynomial = append(polynomial, parent.values)
	}
	for _, parent := range numbers {
		polynomial = append(polynomial, product(parent.values, parent.values))
		if parent.discrete && len(parent.levels) <= n/rowsPerTerm {
			for _, rows := range parent.levels {
				r.local = append(r.local, newLocalFit(rows, nil))
			}
			r.terms += len(parent.levels)
		}
	}
	for _, cell := range s.cells {
		fit := newLocalFit(cell, polynomial[:min(len(polynomial), len(cell)/rowsPerTerm)])
		r.local = append(r.local, fit)
		r.terms += len(fit.basis) - 1
	}
	if !s.exact() {
		axes := splineAxes(child, parents)
		functions := slices.Concat(polynomial, categories, globalFunctions(parents, axes))
		for _, term := range mainTerms(child.terms) {
			functions = append(functions, steps(r.localResidual(term), axes)...)
		}
		r.addGlobal(functions, n)
	}
	return r
}

// addGlobal adds functions that have one coefficient for all rows.
func (r *regression) addGlobal(functions [][]float64, n int) {
	r.terms += len(functions)
	r.basis = mat.NewDense(len(functions), n, slices.Concat(functions...))
	for k := range functions {
		r.subtractLocal(r.basis.RawRowView(k))
	}
	var gram mat.SymDense
	gram.SymOuterK(1, r.basis)
	for k := range functions {
		gram.SetSym(k, k, gram.At(k, k)+ridgePerRow*float64(n))
	}
	r.gram.Factorize(&gram) // which succeeds because of the ridge
}

// residual returns what the regression does not explain of values.
func (r *regression) residual(values []float64) []float64 {
	values = r.localResidual(values)
	if r.basis == nil {
		return values
	}
	var moments, coefficients, fitted mat.VecDense
	moments.MulVec(r.basis, mat.NewVecDense(len(values), values))
	_ = r.gram.SolveVecTo(&coefficients, &moments) // its error only warns of the condition number
	fitted.MulVec(r.basis.T(), &coefficients)
	floats.Sub(values, fitted.RawVector().Data)
	return values
}

func (r *regression) localResidual(values []float64) []float64 {
	values = slices.Clone(values)
	r.subtractLocal(values)
	return values
}

func (r *regression) subtractLocal(values []float64) {
	for _, fit := range r.local {
		fit.subtract(values)
	}
}

// localFit is a least-squares fit within one group of rows.
type localFit struct {
	rows  []int
	basis [][]float64 // orthonormal over rows
}

// newLocalFit fits a mean and the given terms. It makes them orthonormal by the Gram–Schmidt process.
func newLocalFit(rows []int, terms [][]float64) localFit {
	constant := slices.Repeat([]float64{1 / math.Sqrt(float64(len(rows)))}, len(rows))
	fit := localFit{rows: rows, basis: [][]float64{constant}}
	for _, term := range terms {
		direction := pick(term, rows)
		for _, earlier := range fit.basis {
			floats.AddScaled(direction, -floats.Dot(direction, earlier), earlier)
		}
		if length := floats.Norm(direction, 2); length > collinear {
			floats.Scale(1/length, direction)
			fit.basis = append(fit.basis, direction)
		}
	}
	return fit
}

// subtract replaces the group's values by their residuals.
func (f localFit) subtract(values []float64) {
	for _, direction := range f.basis {
		coefficient := 0.0
		for k, row := range f.rows {
			coefficient += direction[k] * values[row]
		}
		for k, row := range f.rows {
			values[row] -= coefficient * direction[k]
		}
	}
}
