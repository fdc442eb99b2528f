package frechet

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// Stream is [Fit] for features that come in parts. Its memory does not grow with their number.
type Stream struct {
	n    int
	mean []float64
	root []float64 // the rows of a matrix R, of which RᵀR is the scatter about the mean
}

// Add takes in more features, a row per image.
func (s *Stream) Add(features [][]float64) error {
	if len(features) == 0 {
		return nil
	}
	if s.n == 0 {
		s.mean = make([]float64, len(features[0]))
	}
	d, m := len(s.mean), float64(len(features))
	if d == 0 {
		return errors.New("the features have no dimensions")
	}
	mean := make([]float64, d)
	for i, row := range features {
		if len(row) != d {
			return fmt.Errorf("row %d has %d features, and the first has %d", s.n+i+1, len(row), d)
		}
		if size := floats.Norm(row, 1); !(size < 1e100) {
			return fmt.Errorf("row %d of the features holds a value that is infinite, huge or not a number", s.n+i+1)
		}
		floats.Add(mean, row)
	}
	floats.Scale(1/m, mean)
	s.shrink()
	s.root = slices.Grow(s.root, (len(features)+1)*d)
	for _, row := range features {
		s.root = append(s.root, row...)
		floats.Sub(s.root[len(s.root)-d:], mean)
	}
	// Two parts scatter as each does about its own mean, plus one row for the gap between the means.
	n, gap := float64(s.n), floats.SubTo(mean, mean, s.mean)
	if floats.AddScaled(s.mean, m/(n+m), gap); n > 0 {
		s.root = append(s.root, floats.ScaleTo(gap, math.Sqrt(n*m/(n+m)), gap)...)
	}
	s.n += len(features)
	return nil
}

// shrink replaces a root of more rows than columns by the R of its Q·R, which has the same RᵀR.
func (s *Stream) shrink() {
	d := len(s.mean)
	if len(s.root) <= d*d {
		return
	}
	a := mat.NewDense(len(s.root)/d, d, s.root).RawMatrix()
	tau, work := make([]float64, d), []float64{0}
	lapack64.Geqrf(a, tau, work, -1)
	work = make([]float64, int(work[0]))
	lapack64.Geqrf(a, tau, work, len(work))
	s.root = s.root[:d*d]
	for i := range d {
		clear(s.root[i*d:][:i])
	}
}

// Gaussian summarises all that was added, and empties the stream.
func (s *Stream) Gaussian() (*Gaussian, error) {
	if err := TooFew(s.n); err != nil {
		return nil, err
	}
	s.shrink()
	floats.Scale(1/math.Sqrt(float64(s.n-1)), s.root)
	g := &Gaussian{mean: s.mean, root: mat.NewDense(len(s.root)/len(s.mean), len(s.mean), s.root), trace: floats.Dot(s.root, s.root)}
	*s = Stream{}
	return g, nil
}
