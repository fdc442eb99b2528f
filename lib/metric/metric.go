// Package metric compares two sets of features.
//
// A study measures how far the features of changed images lie from those of the same images unchanged,
// and how much each image adds to that distance. That is in metric.go, which is the file to read first.
// kid.go has the kernel distance, and prdc.go has precision, recall, density and coverage.
package metric

import (
	"cmp"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/names"
	"cfrlab/lib/frechet"
)

// Metric is a distance between two sets of features. The empty one is [Frechet].
type Metric string

// The metrics of a study. All are squared distances, and 0 between a set and itself.
const (
	Frechet Metric = "frechet" // between the Gaussians of the two sets, as in the papers
	KID     Metric = "kid"     // the kernel distance of Bińkowski et al. (2018), unbiased at any N
	Paired  Metric = "paired"  // the mean squared distance of each image from its own partner
)

// Resolve checks the name of a study's metric, and fills in the default.
func (m Metric) Resolve() (Metric, error) {
	known := []string{string(Frechet), string(KID), string(Paired)}
	i, err := names.Find("metric", string(cmp.Or(m, Frechet)), known)
	return Metric(known[i]), err
}

// Title is what tables and charts call the metric.
func (m Metric) Title() string {
	switch m {
	case KID:
		return "kernel distance"
	case Paired:
		return "paired distance"
	}
	return "Fréchet distance"
}

// Measurement is a distance between paired sets.
type Measurement struct {
	Distance float64
	// Influence has a number for each pair, and a mean of 0. To first order, the distance on
	// a resample of the pairs is Distance plus the mean influence of the pairs in that resample.
	Influence []float32
}

// Reference is the features of the unchanged images.
type Reference struct {
	metric   Metric
	rows     [][]float64
	gaussian *frechet.Gaussian
}

// Against prepares to measure many sets against one.
func (m Metric) Against(features [][]float64) (*Reference, error) {
	resolved, err := m.Resolve()
	if err != nil {
		return nil, err
	}
	gaussian, err := frechet.Fit(features)
	if err != nil {
		return nil, err
	}
	return &Reference{metric: resolved, rows: features, gaussian: gaussian}, nil
}

// Measure compares features with those of the reference. Rows at the same position are a pair.
// The pairs must be in random order, because large sets are measured in blocks.
func (r *Reference) Measure(features [][]float64) (Measurement, error) {
	fitted, err := frechet.Fit(features) // this also checks the rows, for every metric
	if err != nil {
		return Measurement{}, err
	}
	if len(features) != len(r.rows) || len(features[0]) != len(r.rows[0]) {
		return Measurement{}, fmt.Errorf("%d × %d features do not pair with %d × %d",
			len(features), len(features[0]), len(r.rows), len(r.rows[0]))
	}
	switch r.metric {
	case KID:
		var terms []float64
		for _, block := range Blocks(len(features), KIDBlock) {
			start, end := block[0], block[1]
			terms = append(terms, pairedKID(features[start:end], r.rows[start:end])...)
		}
		distance := stat.Mean(terms, nil)
		floats.Scale(2, terms) // KID sums over two pairs at a time, and a pair can be either of them
		return newMeasurement(distance, terms), nil
	case Paired:
		squared := SquaredDistances(features, r.rows)
		return newMeasurement(stat.Mean(squared, nil), squared), nil
	}
	distance, err := fitted.Distance(r.gaussian)
	if err != nil {
		return Measurement{}, err
	}
	influence, err := r.frechetInfluence(fitted, features)
	return newMeasurement(distance, influence), err
}

// newMeasurement centres the influence. At a distance of 0 it is only rounding error, and is set to 0.
func newMeasurement(distance float64, influence []float64) Measurement {
	centred := make([]float32, len(influence))
	if distance != 0 {
		mean := stat.Mean(influence, nil)
		for i, value := range influence {
			centred[i] = float32(value - mean)
		}
	}
	return Measurement{Distance: distance, Influence: centred}
}

// influenceBlock is the side of a matrix beyond which its singular vectors take many times as long as the distance.
const influenceBlock = 128

// frechetInfluence works in blocks of images if there are many images and many dimensions.
// Blocks overstate the influence, so intervals err on the wide side.
func (r *Reference) frechetInfluence(fitted *frechet.Gaussian, features [][]float64) ([]float64, error) {
	if min(len(features), len(features[0])) <= influenceBlock {
		return fitted.Influence(r.gaussian, features, r.rows)
	}
	var all []float64
	for _, block := range Blocks(len(features), influenceBlock) {
		start, end := block[0], block[1]
		influence, err := influenceWithin(features[start:end], r.rows[start:end])
		if err != nil {
			return nil, err
		}
		all = append(all, influence...)
	}
	return all, nil
}

func influenceWithin(a, b [][]float64) ([]float64, error) {
	first, err := frechet.Fit(a)
	if err != nil {
		return nil, err
	}
	second, err := frechet.Fit(b)
	if err != nil {
		return nil, err
	}
	return first.Influence(second, a, b)
}

// SquaredDistances returns the squared distance of each row of a from the same row of b.
func SquaredDistances(a, b [][]float64) []float64 {
	squared := make([]float64, len(a))
	for i, row := range a {
		distance := floats.Distance(row, b[i], 2)
		squared[i] = distance * distance
	}
	return squared
}

// Blocks cuts n rows into ranges of nearly equal length, none longer than size. Each is its start and its end.
func Blocks(n, size int) [][2]int {
	blocks := make([][2]int, (n+size-1)/size)
	for k := range blocks {
		blocks[k] = [2]int{k * n / len(blocks), (k + 1) * n / len(blocks)}
	}
	return blocks
}
