package frechet

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"cfrlab/internal/linalg"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// maxSquaredNorm is the largest sum of a row's squares. Any number of such rows is far from overflow.
const maxSquaredNorm = 1e200

// partRows is a number of rows that stay in the cache while they are centred and multiplied.
const partRows = 511 // and one more row holds the gap between two parts' means

// isLarge reports whether a matrix has so many rows that its QR factor would take over half a second.
// Its scatter is then summed in parts, which is fifty times as fast, and loses only the rounding of a covariance.
func isLarge(rows, d int) bool { return rows > d && rows*d*d > 1<<30 }

// CheckRow returns an error if a row of features holds NaN, infinity or a huge value. index counts from 0.
func CheckRow(index int, row []float64) error {
	if !finite(row) {
		return fmt.Errorf("row %d of the features holds a value that is infinite, huge or not a number", index+1)
	}
	return nil
}

func finite(values []float64) bool { return floats.Dot(values, values) < maxSquaredNorm }

// Stream is [Fit] for features that come in parts. Its memory does not grow with their number.
//
// It keeps the scatter matrix Σ(x − μ)(x − μ)ᵀ as the sum of two terms: RᵀR for some recent rows R,
// and a d×d matrix for the earlier ones. Rows are the more exact form, and the smaller while there are few.
type Stream struct {
	count   int
	mean    []float64
	recent  []float64 // the rows of R, one after another
	earlier []float64 // the upper triangle of a d×d matrix; nil until R has had more rows than columns
}

// Add takes in more features, a row per image.
func (s *Stream) Add(features [][]float64) error {
	if len(features) == 0 {
		return nil
	}
	if s.count == 0 {
		s.mean = make([]float64, len(features[0]))
	}
	partMean, err := s.meanOf(features)
	if err != nil {
		return err
	}
	d := len(s.mean)
	if len(s.recent) > d*d || s.earlier != nil && len(s.recent) >= partRows*d {
		s.flush()
	}
	s.recent = slices.Grow(s.recent, (len(features)+1)*d)
	for _, row := range features {
		s.recent = append(s.recent, row...)
		floats.Sub(s.recent[len(s.recent)-d:], partMean)
	}
	// The scatter of two parts is that of each about its own mean, plus one row for the gap between the means.
	before, added := float64(s.count), float64(len(features))
	gap := floats.SubTo(make([]float64, d), partMean, s.mean)
	floats.AddScaled(s.mean, added/(before+added), gap)
	if s.count > 0 {
		floats.Scale(math.Sqrt(before*added/(before+added)), gap)
		s.recent = append(s.recent, gap...)
	}
	s.count += len(features)
	return nil
}

// meanOf checks new rows, and returns their mean.
func (s *Stream) meanOf(features [][]float64) ([]float64, error) {
	d := len(s.mean)
	if d == 0 {
		return nil, errors.New("the features have no dimensions")
	}
	mean := make([]float64, d)
	for i, row := range features {
		if len(row) != d {
			return nil, fmt.Errorf("row %d has %d features, and the first has %d", s.count+i+1, len(row), d)
		}
		if err := CheckRow(s.count+i, row); err != nil {
			return nil, err
		}
		floats.Add(mean, row)
	}
	floats.Scale(1/float64(len(features)), mean)
	return mean, nil
}

// flush moves the recent rows into the matrix of the earlier ones.
func (s *Stream) flush() {
	d := len(s.mean)
	rows := s.recent
	s.recent = rows[:0]
	if s.earlier == nil {
		s.earlier = make([]float64, d*d)
		s.recent = nil // it will never be so long again
	}
	linalg.AddGram(s.earlier, rows, d, 1)
}

// Gaussian returns the mean and covariance of all that was added, and empties the stream.
func (s *Stream) Gaussian() (*Gaussian, error) {
	if err := TooFew(s.count); err != nil {
		return nil, err
	}
	d := len(s.mean)
	root := s.recent
	switch {
	case s.earlier != nil || isLarge(len(s.recent)/d, d):
		s.flush()
		root = choleskyRoot(s.earlier, d, float64(d)*epsilon)
	case len(s.recent) > d*d:
		root = triangularRoot(s.recent, d)
	}
	floats.Scale(1/math.Sqrt(float64(s.count-1)), root)
	gaussian := newGaussian(s.mean, root)
	*s = Stream{}
	return gaussian, nil
}

// triangularRoot overwrites a matrix A of d columns with the d×d factor R of A = Q·R. RᵀR equals AᵀA.
func triangularRoot(rows []float64, d int) []float64 {
	const querySize = -1 // asks LAPACK for the best size of its workspace
	matrix := mat.NewDense(len(rows)/d, d, rows).RawMatrix()
	tau := make([]float64, d)
	size := []float64{0}
	lapack64.Geqrf(matrix, tau, size, querySize)
	work := make([]float64, int(size[0]))
	lapack64.Geqrf(matrix, tau, work, len(work))
	for i := range d {
		clear(rows[i*d:][:i]) // Q is stored below the diagonal
	}
	return rows[:d*d]
}
