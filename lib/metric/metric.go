// Package metric measures how far the features of changed images lie from those of the
// same images unchanged, and how much each image adds to that.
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

// The metrics. All are squared distances, and 0 between a set and itself.
const (
	Frechet Metric = "frechet" // between the Gaussians of the two sets; the papers'
	KID     Metric = "kid"     // the kernel distance of Bińkowski et al. (2018), unbiased at any N
	Paired  Metric = "paired"  // the mean squared distance of each image from its own partner
)

// Resolve checks the name and fills in the default.
func (m Metric) Resolve() (Metric, error) {
	known := []string{string(Frechet), string(KID), string(Paired)}
	i, err := names.Find("metric", string(cmp.Or(m, Frechet)), known)
	return Metric(known[i]), err
}

// Title is what tables and charts call the metric.
func (m Metric) Title() string {
	return cmp.Or(map[Metric]string{KID: "kernel distance", Paired: "paired distance"}[m], "Fréchet distance")
}

// Measurement is a distance between paired sets.
type Measurement struct {
	Distance float64
	// Influence has a number for each pair, and a mean of 0. To first order, the
	// distance on a resample of the pairs is Distance plus their mean over that resample.
	Influence []float32
}

// Reference is the features of the unchanged images.
type Reference struct {
	metric   Metric
	rows     [][]float64
	gaussian *frechet.Gaussian
}

// Against prepares to measure many sets against one.
func (m Metric) Against(features [][]float64) (r *Reference, err error) {
	r = &Reference{rows: features}
	if r.metric, err = m.Resolve(); err == nil {
		r.gaussian, err = frechet.Fit(features)
	}
	return r, err
}

// Measure compares features with the reference's, whose rows they pair with. The rows must be in random order.
func (r *Reference) Measure(features [][]float64) (m Measurement, err error) {
	fitted, err := frechet.Fit(features)
	if err != nil {
		return m, err
	}
	if len(features) != len(r.rows) || len(features[0]) != len(r.rows[0]) {
		return m, fmt.Errorf("%d × %d features do not pair with %d × %d", len(features), len(features[0]), len(r.rows), len(r.rows[0]))
	}
	var influence []float64
	switch r.metric {
	case KID:
		for _, block := range Blocks(len(features), KIDBlock) {
			influence = append(influence, pairedKID(features[block[0]:block[1]], r.rows[block[0]:block[1]])...)
		}
		m.Distance = stat.Mean(influence, nil)
		floats.Scale(2, influence) // an image is in either place of a pair of pairs
	case Paired:
		influence = Gaps(features, r.rows)
		m.Distance = stat.Mean(influence, nil)
	default:
		if m.Distance, err = fitted.Distance(r.gaussian); err == nil {
			influence, err = r.frechetInfluence(fitted, features)
		}
	}
	mean := stat.Mean(influence, nil)
	m.Influence = make([]float32, len(influence))
	for i, value := range influence {
		if m.Distance != 0 {
			m.Influence[i] = float32(value - mean)
		}
	}
	return m, err
}

// frechetInfluence needs singular vectors, which past 128 rows and columns would take many
// times as long as the distance. It then works in blocks of images, which errs on the wide side.
func (r *Reference) frechetInfluence(fitted *frechet.Gaussian, features [][]float64) (all []float64, err error) {
	const most = 128
	if min(len(features), len(features[0])) <= most {
		return fitted.Influence(r.gaussian, features, r.rows)
	}
	for _, block := range Blocks(len(features), most) {
		part, err := Frechet.Against(r.rows[block[0]:block[1]])
		if err != nil {
			return nil, err
		}
		rows := features[block[0]:block[1]]
		if fitted, err = frechet.Fit(rows); err != nil {
			return nil, err
		}
		influence, err := part.frechetInfluence(fitted, rows)
		if err != nil {
			return nil, err
		}
		all = append(all, influence...)
	}
	return all, nil
}

// Gaps is the squared distance of each row of a from its partner in b.
func Gaps(a, b [][]float64) []float64 {
	gaps := make([]float64, len(a))
	for i, row := range a {
		gap := floats.Distance(row, b[i], 2)
		gaps[i] = gap * gap
	}
	return gaps
}

// Blocks cuts n rows into even ranges of at most size, each as its start and end.
func Blocks(n, size int) [][2]int {
	blocks := make([][2]int, (n+size-1)/size)
	for k := range blocks {
		blocks[k] = [2]int{k * n / len(blocks), (k + 1) * n / len(blocks)}
	}
	return blocks
}
