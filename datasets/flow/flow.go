// Package flow renders the Flow data set of Yang et al. (CausalVAE, 2021): a ball
// raises the water in a cup, and the water's height and a hole's drive a jet. The
// ball reaches the jet only through the water, which catches a do that travels one edge.
package flow

import (
	"fmt"
	"math"

	"cfrlab/internal/seed"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// The variables' numbers.
const (
	BallSize = iota
	WaterHeight
	Flow
	Hole
)

const sizes, fillings, holes = 30, 30, 9

// Set is the grid of 8,100 images.
type Set struct {
	info  dataset.Info
	noise float64
}

// New returns the set. noise scales the flow's own noise, whose standard
// deviation is 3 at a noise of 1; 0 gives the published set.
func New(noise float64) (*Set, error) {
	if err := dataset.CheckNoise(noise); err != nil {
		return nil, err
	}
	g, err := dag.Parse("ball_size -> water_height -> flow <- hole")
	if err != nil {
		return nil, err
	}
	return &Set{noise: noise, info: dataset.Info{
		Name: "flow", Key: fmt.Sprintf("flow 1, noise %v", noise), W: side, H: side, Graph: g,
		Variables: []dataset.Variable{
			BallSize:    {Name: "ball_size", Centre: 20, Scale: 15},
			WaterHeight: {Name: "water_height", Centre: 2, Scale: 2},
			Flow:        {Name: "flow", Centre: 41.5, Scale: 26.5}, // the authors' centre of 59.5 is near the top of 17 to 66
			Hole:        {Name: "hole", Centre: 10.5, Scale: 4.5},
		},
	}}, nil
}

// Info describes the set.
func (s *Set) Info() dataset.Info { return s.info }

// Len is the number of images.
func (s *Set) Len() int { return sizes * fillings * holes }

// settings are what image i is generated from. The filling is the water's own noise, and has no label.
func settings(i int) (size, filling, hole int) {
	return 5 + i/(fillings*holes), 10 + i/holes%fillings, 6 + i%holes
}

// Item returns the exact labels of image i. Every fifth image is held out. Names
// hold the settings: the authors' hold truncated labels, and so overwrite each other.
func (s *Set) Item(i int) dataset.Item {
	size, filling, hole := settings(i)
	return dataset.Item{Name: fmt.Sprintf("a_%d_%d_%d.png", size, filling, hole), Test: i%5 == 4, Labels: s.Counterfactual(i, nil)}
}

// Image renders image i.
func (s *Set) Image(i int) (*picture.Image, error) { return s.Render(i, s.Counterfactual(i, nil)), nil }

// Counterfactual solves the structural equations of image i with its own noise.
func (s *Set) Counterfactual(i int, do map[int]float64) []float64 {
	size, filling, hole := settings(i)
	labels := make([]float64, 4)
	solve := func(v int, value float64) {
		c, set := do[v]
		if labels[v] = value; set {
			labels[v] = c
		}
	}
	solve(BallSize, float64(size))
	solve(Hole, float64(hole))
	radius := labels[BallSize] / 30
	solve(WaterHeight, radius*radius*radius+float64(filling)/10)
	speed := math.Sqrt(max(0, 2*gravity*labels[WaterHeight]*(labels[Hole]/3-floor)))
	solve(Flow, max(0, 10*speed+s.noise*3*seed.Rand(0, "flow", i).NormFloat64()))
	return labels
}

// Render draws any four labels, with the slight unlabelled push that image i's jet has.
func (s *Set) Render(i int, labels []float64) *picture.Image {
	return draw(labels, 0.01*max(math.Abs(seed.Rand(0, "push", i).NormFloat64()), 1))
}
