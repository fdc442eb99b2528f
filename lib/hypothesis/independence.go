package hypothesis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"cfrlab/internal/seed"
)

// This is the generalised covariance measure of Shah and Peters (2020), on several
// functions at once. If x and y are independent given z, then whatever a regression on z
// leaves of a function of (x, z) is uncorrelated with what it leaves of one of (y, z).

// determined is the share of a variable's variance below which what a regression
// leaves is its own error, and no longer the variable's noise.
const determined = 0.002

// smoother is a ridge regression on the given variables, their squares, and Gaussian bumps at some of the data.
type smoother struct {
	given [][]float64
	basis *mat.Dense // a row a function
	gram  mat.Cholesky
}

func standardised(column []float64) []float64 {
	mean, deviation := stat.MeanStdDev(column, nil)
	column = slices.Clone(column)
	floats.AddConst(-mean, column)
	floats.Scale(1/max(deviation, 1e-12), column)
	return column
}

func newSmoother(given [][]float64, n int) *smoother {
	s := new(smoother)
	functions := [][]float64{slices.Repeat([]float64{1}, n)}
	for _, z := range given {
		z = standardised(z)
		s.given, functions = append(s.given, z), append(functions, z, floats.MulTo(make([]float64, n), z, z))
	}
	// Half of the bumps are wide, for the trend, and half narrow, for kinks.
	bumps := min(n/20, 150, 30*len(given)*len(given))
	for k, centre := range seed.Rand(0, "bumps").Perm(n)[:bumps] {
		bump, reach := make([]float64, n), float64(len(given))*[]float64{1, 0.15}[k%2]
		for i := range bump {
			distance := 0.0
			for _, z := range s.given {
				distance += (z[i] - z[centre]) * (z[i] - z[centre])
			}
			bump[i] = math.Exp(-distance / reach)
		}
		functions = append(functions, bump)
	}
	s.basis = mat.NewDense(len(functions), n, slices.Concat(functions...))
	var gram mat.SymDense
	gram.SymOuterK(1, s.basis)
	for k := range functions {
		gram.SetSym(k, k, gram.At(k, k)+1e-8*float64(n))
	}
	s.gram.Factorize(&gram) // the ridge makes it positive definite
	return s
}

func (s *smoother) residual(column []float64) []float64 {
	var moments, slopes, fitted mat.VecDense
	moments.MulVec(s.basis, mat.NewVecDense(len(column), column))
	_ = s.gram.SolveVecTo(&slopes, &moments) // which only warns of the condition number
	fitted.MulVec(s.basis.T(), &slopes)
	return floats.SubTo(fitted.RawVector().Data, column, fitted.RawVector().Data)
}

// shapes returns the residuals of three functions of a variable's own part: itself and two bounded
// ones, for a U and an S. It returns nil if the given variables determine the variable.
func (s *smoother) shapes(column []float64) [][]float64 {
	own := s.residual(standardised(column))
	if stat.Variance(own, nil) < determined {
		return nil
	}
	own = standardised(own)
	even, odd := make([]float64, len(own)), make([]float64, len(own))
	for i, r := range own {
		odd[i], even[i] = math.Sincos(1.5 * r)
	}
	return [][]float64{own, s.residual(even), s.residual(odd)}
}

// test returns the p-value for the independence of two variables, from their shapes,
// and the largest correlation between a shape of one and a shape of the other.
func (s *smoother) test(xs, ys [][]float64) (p, strength float64) {
	n := len(xs[0])
	var products [][]float64
	add := func(x, y []float64) {
		if size := floats.Norm(x, 2) * floats.Norm(y, 2); size > 1e-4*float64(n) { // a two-valued variable has one shape
			products, strength = append(products, floats.MulTo(make([]float64, n), x, y)), max(strength, math.Abs(floats.Dot(x, y))/size)
		}
	}
	for _, x := range xs {
		for _, y := range ys {
			add(x, y)
		}
	}
	for _, z := range s.given { // an effect whose sign turns with z
		add(s.residual(floats.MulTo(make([]float64, n), xs[0], z)), ys[0])
	}
	// The score statistic is the squared length of the projection of (1, …, 1) onto the products.
	var svd mat.SVD
	var directions mat.Dense
	svd.Factorize(mat.NewDense(len(products), n, slices.Concat(products...)).T(), mat.SVDThinU)
	svd.UTo(&directions)
	statistic, rank := 0.0, svd.Rank(1e-4)
	for k := range rank {
		along := mat.Sum(directions.ColView(k))
		statistic += along * along
	}
	// The regression has used up some of the rows' freedom.
	functions, _ := s.basis.Dims()
	statistic *= float64(n-functions) / float64(n)
	return distuv.ChiSquared{K: float64(rank)}.Survival(statistic), strength
}
