package ers

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// ErrOverflow is the error for a graph whose path sums do not fit a float64.
var ErrOverflow = errors.New("the path matrix overflows: the graph is too deep and dense for its weights, so scale them down")

var errClustered = errors.New("the largest singular values of the path matrix lie too close to tell apart, " +
	"as in a large, regular grid of equal weights: score a smaller part of the graph")

// tolerance bounds the residual of a singular vector, relative to λ₁².
const tolerance = 1e-13

// lanczos finds the top of the spectrum of PᵀP away from some known vectors.
// It keeps no basis: the recurrence is run a second time to build a vector.
type lanczos struct {
	p           *pathMatrix
	known       [][]float64
	alpha, beta []float64
}

// top returns the largest singular value of p on the complement of the
// orthonormal vectors known and, if wanted, its right singular vector.
func (p *pathMatrix) top(known [][]float64, wantVector bool) (value float64, w []float64, err error) {
	if p.size() == 1 && p.cut == nil {
		return 1, []float64{1}, nil
	}
	l := lanczos{p: p, known: known}
	rng := rand.NewPCG(1, uint64(len(known)))
	w = make([]float64, p.size())
	for i := range w {
		w[i] = 0.5 + float64(rng.Uint64()>>11)/(1<<53)
	}
	deflate(w, known)
	floats.Scale(1/floats.Norm(w, 2), w)
	// Rounding can keep a long run from converging, and a restart from its best vector cures that.
	for attempt := range 6 {
		steps := 100
		if attempt > 0 {
			steps = min(2*p.size()+20, max(300, 100_000_000/(p.size()+len(p.from))))
		}
		theta, ritz, converged, err := l.solve(w, steps, wantVector)
		if err != nil || converged && !wantVector {
			return math.Sqrt(theta), nil, err
		}
		if !converged && attempt == 0 {
			if value, vector := p.topOfBand(known, w); vector != nil {
				return value, vector, nil
			}
		}
		sum := make([]float64, len(w))
		l.iterate(w, func(q []float64) bool {
			floats.AddScaled(sum, ritz[len(l.alpha)-1], q)
			return len(l.alpha) < len(ritz)
		})
		deflate(sum, known)
		w = floats.ScaleTo(sum, 1/floats.Norm(sum, 2), sum)
		if converged {
			return math.Sqrt(theta), w, nil
		}
	}
	return 0, nil, errClustered
}

// solve returns the top eigenpair of the tridiagonal matrix after enough steps from start.
func (l *lanczos) solve(start []float64, steps int, wantVector bool) (theta float64, ritz []float64, converged bool, err error) {
	check, scale := min(8, l.p.size()-len(l.known)), 0.0
	l.iterate(start, func([]float64) bool {
		k := len(l.alpha)
		beta := l.beta[k-1]
		if scale = max(scale, l.alpha[k-1], beta); !(scale < 1e150) {
			err = ErrOverflow
			return false
		}
		if k < check && k < steps && beta > 1e-8*scale {
			return true
		}
		check = k + 1 + k/6
		before := theta
		theta, ritz = topEigenpair(l.alpha, l.beta[:k-1])
		residual := beta * math.Abs(ritz[k-1])
		// A value settles long before its vector does.
		converged = residual <= tolerance*theta || !wantVector && residual <= 1e-7*theta && theta-before <= tolerance*theta
		return !converged && k < steps
	})
	return theta, ritz, converged, err
}

// iterate runs the recurrence from start, and calls more with each basis vector once its α and β are known.
func (l *lanczos) iterate(start []float64, more func(q []float64) bool) {
	l.alpha, l.beta = l.alpha[:0], l.beta[:0]
	previous, q, next := make([]float64, len(start)), slices.Clone(start), make([]float64, len(start))
	for beta := 0.0; ; {
		copy(next, q)
		l.p.forward(next)
		l.p.backward(next)
		floats.AddScaled(next, -beta, previous)
		alpha := floats.Dot(next, q)
		floats.AddScaled(next, -alpha, q)
		deflate(next, l.known)
		beta = math.Sqrt(floats.Dot(next, next))
		l.alpha, l.beta = append(l.alpha, alpha), append(l.beta, beta)
		if !more(q) {
			return
		}
		floats.Scale(1/beta, next)
		previous, q, next = q, next, previous
	}
}

func deflate(x []float64, known [][]float64) {
	for _, w := range known {
		floats.AddScaled(x, -floats.Dot(x, w), w)
	}
}

// topEigenpair solves the symmetric tridiagonal matrix T in time linear in its size.
func topEigenpair(alpha, beta []float64) (float64, []float64) {
	if len(alpha) == 1 {
		return max(0, alpha[0]), []float64{1}
	}
	// σ lies above the spectrum exactly if σ − T has positive pivots.
	pivots := make([]float64, len(alpha))
	above := func(sigma float64) bool {
		pivots[0] = sigma - alpha[0]
		for i, b := range beta {
			if pivots[i] <= 0 {
				return false
			}
			pivots[i+1] = sigma - alpha[i+1] - b*b/pivots[i]
		}
		return pivots[len(beta)] > 0
	}
	low := slices.Max(alpha)
	high := (low + 2*slices.Max(beta)) * (1 + 1e-14)
	for mid := (low + high) / 2; low < mid && mid < high; mid = (low + high) / 2 {
		if above(mid) {
			high = mid
		} else {
			low = mid
		}
	}
	above(high)
	// Inverse iteration. The vector is positive, because every β is.
	x := slices.Repeat([]float64{1}, len(alpha))
	for range 2 {
		for i, b := range beta {
			x[i+1] += b / pivots[i] * x[i]
		}
		x[len(beta)] /= pivots[len(beta)]
		for i := len(beta) - 1; i >= 0; i-- {
			x[i] = (x[i] + beta[i]*x[i+1]) / pivots[i]
		}
		floats.Scale(1/floats.Norm(x, 2), x)
	}
	return high, x
}
