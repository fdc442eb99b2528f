package ers

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// ErrOverflow is the error for a graph whose path sums do not fit a float64.
var ErrOverflow = errors.New("the path matrix overflows: " +
	"the graph is too deep and dense for its weights, so scale them down")

var errClustered = errors.New("the largest singular values of the path matrix lie too close to tell apart, " +
	"as in a large, regular grid of equal weights: score a smaller part of the graph")

const (
	// vectorTolerance bounds the residual of a singular vector, relative to λ₁².
	vectorTolerance = 1e-13
	// valueTolerance is the looser bound for when only the value is wanted, which converges much sooner.
	valueTolerance = 1e-7
	// breakdownTolerance is the relative size of β below which the Krylov space has stopped growing.
	breakdownTolerance = 1e-8
	// overflowLimit is the largest entry of the tridiagonal matrix whose square is still safely finite.
	overflowLimit = 1e150

	lanczosAttempts   = 6
	firstAttemptSteps = 100
	// A later attempt may take at least leastRestartSteps, and more while steps × (nodes + edges) is in budget.
	leastRestartSteps = 300
	restartBudget     = 100_000_000
	// stepsBeforeCheck is how many steps are taken before convergence is first tested.
	stepsBeforeCheck = 8
)

// lanczos finds the largest eigenvalue of PᵀP, which is λ₁², by the Lanczos method. The method builds a
// small tridiagonal matrix, with diagonal α and off-diagonal β, whose largest eigenvalue converges to it.
//
// The basis vectors are not kept, to save memory. To build an eigenvector, the recurrence is run again.
type lanczos struct {
	p          *pathMatrix
	known      [][]float64 // orthonormal vectors that the result must be orthogonal to
	wantVector bool

	alpha, beta []float64
}

// ritzPair is the largest eigenvalue of the tridiagonal matrix, and its eigenvector.
type ritzPair struct {
	value     float64
	vector    []float64
	converged bool
}

// largestValue returns the largest singular value of p among the vectors orthogonal to the known ones.
func (p *pathMatrix) largestValue(known [][]float64) (float64, error) {
	l := lanczos{p: p, known: known}
	value, _, err := l.solve()
	return value, err
}

// largestPair is like largestValue, but returns the right singular vector too.
func (p *pathMatrix) largestPair(known [][]float64) (value float64, w []float64, err error) {
	l := lanczos{p: p, known: known, wantVector: true}
	return l.solve()
}

func (l *lanczos) solve() (value float64, w []float64, err error) {
	if l.p.size() == 1 && l.p.intervened == nil {
		return 1, []float64{1}, nil
	}
	w = l.startVector()
	// Rounding can keep a long run from converging. A restart from its best vector cures that.
	for attempt := range lanczosAttempts {
		ritz, err := l.converge(w, l.maxSteps(attempt))
		if err != nil {
			return 0, nil, err
		}
		if ritz.converged && !l.wantVector {
			return math.Sqrt(ritz.value), nil, nil
		}
		if !ritz.converged && attempt == 0 {
			if value, vector := l.p.largestPairOfBand(l.known, w); vector != nil {
				return value, vector, nil
			}
		}
		w = l.combineBasis(w, ritz.vector)
		if ritz.converged {
			return math.Sqrt(ritz.value), w, nil
		}
	}
	return 0, nil, errClustered
}

// startVector draws entries from 0.5 to 1.5, with a fixed seed so that results repeat.
func (l *lanczos) startVector() []float64 {
	const mantissaBits = 53
	source := rand.NewPCG(1, uint64(len(l.known)))
	w := make([]float64, l.p.size())
	for i := range w {
		w[i] = 0.5 + float64(source.Uint64()>>(64-mantissaBits))/(1<<mantissaBits)
	}
	orthogonalise(w, l.known)
	normalise(w)
	return w
}

func (l *lanczos) maxSteps(attempt int) int {
	if attempt == 0 {
		return firstAttemptSteps
	}
	affordable := max(leastRestartSteps, restartBudget/(l.p.size()+len(l.p.parents)))
	// Without rounding, as many steps as nodes would be exact.
	enough := 2*l.p.size() + 20
	return min(enough, affordable)
}

// converge takes steps from start until the Ritz pair has converged, or maxSteps are taken.
func (l *lanczos) converge(start []float64, maxSteps int) (ritzPair, error) {
	var ritz ritzPair
	var err error
	nextCheck := min(stepsBeforeCheck, l.p.size()-len(l.known))
	largestEntry := 0.0
	l.iterate(start, func([]float64) bool {
		steps := len(l.alpha)
		beta := l.beta[steps-1]
		largestEntry = max(largestEntry, l.alpha[steps-1], beta)
		if math.IsNaN(largestEntry) || largestEntry >= overflowLimit {
			err = ErrOverflow
			return false
		}
		if steps < nextCheck && steps < maxSteps && beta > breakdownTolerance*largestEntry {
			return true
		}
		// A check costs more as the matrix grows, so checks come a sixth further apart each time.
		nextCheck = steps + 1 + steps/6
		previous := ritz.value
		ritz.value, ritz.vector = largestEigenpair(l.alpha, l.beta[:steps-1])
		residual := beta * math.Abs(ritz.vector[steps-1])
		vectorConverged := residual <= vectorTolerance*ritz.value
		valueConverged := residual <= valueTolerance*ritz.value && ritz.value-previous <= vectorTolerance*ritz.value
		ritz.converged = vectorConverged || (valueConverged && !l.wantVector)
		return !ritz.converged && steps < maxSteps
	})
	return ritz, err
}

// combineBasis runs the recurrence from start again, and returns the unit vector that has the given
// coefficients in its basis.
func (l *lanczos) combineBasis(start, coefficients []float64) []float64 {
	sum := make([]float64, len(start))
	l.iterate(start, func(q []float64) bool {
		steps := len(l.alpha)
		floats.AddScaled(sum, coefficients[steps-1], q)
		return steps < len(coefficients)
	})
	orthogonalise(sum, l.known)
	normalise(sum)
	return sum
}

// iterate runs the Lanczos recurrence from start. It calls goOn with each basis vector q, once that
// vector's α and β are known, and stops when goOn returns false.
func (l *lanczos) iterate(start []float64, goOn func(q []float64) bool) {
	l.alpha = l.alpha[:0]
	l.beta = l.beta[:0]
	previous := make([]float64, len(start))
	q := slices.Clone(start)
	next := make([]float64, len(start))
	beta := 0.0
	for {
		// next = PᵀP·q − β·previous − α·q
		copy(next, q)
		l.p.multiply(next)
		l.p.multiplyTransposed(next)
		floats.AddScaled(next, -beta, previous)
		alpha := floats.Dot(next, q)
		floats.AddScaled(next, -alpha, q)
		orthogonalise(next, l.known)
		beta = math.Sqrt(floats.Dot(next, next))
		l.alpha = append(l.alpha, alpha)
		l.beta = append(l.beta, beta)
		if !goOn(q) {
			return
		}
		floats.Scale(1/beta, next)
		spare := previous
		previous = q
		q = next
		next = spare
	}
}

// orthogonalise removes from x its parts along some orthonormal vectors.
func orthogonalise(x []float64, known [][]float64) {
	for _, w := range known {
		floats.AddScaled(x, -floats.Dot(x, w), w)
	}
}

// normalise scales x to length 1.
func normalise(x []float64) { floats.Scale(1/floats.Norm(x, 2), x) }
