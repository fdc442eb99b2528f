package explain

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/dataset"
)

// This file measures what shows of each latent, under one case of an intervention.

// anchor is a clean image with a curve for each latent: the features of its counterfactual as that latent alone varies.
// Only a few images are anchors. Every image uses the curves of the anchor whose latents are nearest to its own.
type anchor struct {
	latents []float64
	curves  []curve // for each latent; that of a variable that the case sets is empty
}

// curve is straight between its knots, and flat beyond them.
type curve struct {
	knots    []float64   // values of the latent, in rising order
	features [][]float64 // at each knot
}

// Probe asks for the features of a clean test image, drawn again at other latents.
type Probe struct {
	Image   int
	Latents []float64
}

// These steps place a latent's knots about an anchor, in standard deviations over the clean images. A strong
// corruption takes a latent far outside its clean range, where the picture stops following it.
var (
	variableSteps = []float64{-7, -3.3, -1.9, -1.1, -0.55, -0.18, 0.18, 0.55, 1.1, 1.9, 3.3, 7}
	freeSteps     = []float64{-7, -2, -0.5, 0.5, 2, 7} // fewer, because free latents are many
)

const (
	// leastDeviation keeps the knots apart for a latent that the clean images hardly move.
	leastDeviation = 0.05
	// probesPerImage sets the number of anchors: their curves cost about as much as this many cells of the grid.
	probesPerImage         = 2
	minAnchors, maxAnchors = 6, 50
	clusteringRounds       = 10
)

// knots returns the values that latent k is drawn at, for an anchor that has the given value.
func (r *Readings) knots(k int, value float64) []float64 {
	if r.isDiscrete(k) {
		return r.Variables[k].Values()
	}
	deviation := stat.StdDev(dataset.Column(r.factual(r.Clean), k), nil)
	knots := slices.Clone(variableSteps)
	if r.Variables != nil && k >= len(r.Variables) {
		knots = slices.Clone(freeSteps)
	}
	floats.Scale(max(deviation, leastDeviation), knots)
	floats.AddConst(value, knots)
	return knots
}

// planAnchor returns an anchor at an image of case number c, and the probes that will fill in its curves.
func (r *Readings) planAnchor(c, image int) (a anchor, probes []Probe) {
	a.latents = r.Clean[c][image]
	a.curves = make([]curve, len(a.latents))
	for k, value := range a.latents {
		if r.sets(r.Cases[c].Do, k) {
			continue
		}
		a.curves[k].knots = r.knots(k, value)
		for _, knot := range a.curves[k].knots {
			moved := slices.Clone(a.latents)
			moved[k] = knot
			probes = append(probes, Probe{Image: image, Latents: moved})
		}
	}
	return a, probes
}

// chooseAnchors returns the images that are anchors, and for every image the position of its own among them.
// All cases have the same, so that what is peculiar to these few images cancels when two cases are compared.
func (r *Readings) chooseAnchors() (images, serving []int) {
	clean := r.factual(r.Clean)
	_, ofOneAnchor := r.planAnchor(0, 0)
	count := probesPerImage * len(clean) / max(len(ofOneAnchor), 1)
	images = centralImages(clean, min(max(count, minAnchors), maxAnchors, len(clean)))
	var places [][]float64
	for _, image := range images {
		places = append(places, clean[image])
	}
	for _, z := range clean {
		serving = append(serving, nearest(places, z))
	}
	return images, serving
}

// measureAnchors measures the curves of some images in case number c.
func (r *Readings) measureAnchors(c int, images []int, features func([]Probe) ([][]float64, error)) ([]anchor, error) {
	var anchors []anchor
	var probes []Probe
	for _, image := range images {
		a, own := r.planAnchor(c, image)
		anchors = append(anchors, a)
		probes = append(probes, own...)
	}
	rows, err := features(probes)
	if err != nil {
		return nil, err
	}
	for _, a := range anchors {
		for k := range a.curves {
			n := len(a.curves[k].knots)
			a.curves[k].features = rows[:n]
			rows = rows[n:]
		}
	}
	return anchors, nil
}

// centralImages clusters the latents by k-means, and returns the image nearest to the centre of each cluster.
func centralImages(latents [][]float64, count int) (images []int) {
	centres := slices.Clone(latents[:count])
	for range clusteringRounds {
		members := make([][][]float64, count)
		for _, z := range latents {
			cluster := nearest(centres, z)
			members[cluster] = append(members[cluster], z)
		}
		for cluster, rows := range members {
			if len(rows) == 0 {
				continue
			}
			centres[cluster] = make([]float64, len(rows[0]))
			for _, z := range rows {
				floats.AddScaled(centres[cluster], 1/float64(len(rows)), z)
			}
		}
	}
	for _, centre := range centres {
		images = append(images, nearest(latents, centre))
	}
	return images
}

// nearest returns the position of the row that is nearest to z.
func nearest(rows [][]float64, z []float64) (position int) {
	least := 0.0
	for i, row := range rows {
		squared := 0.0
		for k, value := range row {
			squared += (value - z[k]) * (value - z[k])
		}
		if i == 0 || squared < least {
			position, least = i, squared
		}
	}
	return position
}

// addShift adds to shift how the features change when the curve's latent goes from one value to another.
func (c curve) addShift(shift []float64, from, to float64) {
	if c.knots != nil && from != to {
		c.addFeatures(shift, 1, to)
		c.addFeatures(shift, -1, from)
	}
}

// addFeatures adds a multiple of the features at a value.
func (c curve) addFeatures(sum []float64, factor, value float64) {
	above, _ := slices.BinarySearch(c.knots, value)
	above = min(max(above, 1), len(c.knots)-1)
	along := (value - c.knots[above-1]) / (c.knots[above] - c.knots[above-1])
	along = min(max(along, 0), 1)
	floats.AddScaled(sum, factor*(1-along), c.features[above-1])
	floats.AddScaled(sum, factor*along, c.features[above])
}
