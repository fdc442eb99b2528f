// Package flow renders the Flow data set of Yang et al. (CausalVAE, 2021): a ball
// raises the water in a cup, and the heights of the water and of a hole drive a jet.
//
//	water_height = (ball_size/30)³ + filling/10
//	flow         = 10·√(2·0.98·water_height·(hole/3 − 0.5)) + noise
//
// The ball affects the jet only through the water. So this set exposes a model whose
// interventions reach a variable's children but not its grandchildren.
//
// Start with flow.go, which has the mechanisms. render.go draws the images.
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

// The grid of settings: how many values each takes, and the first of them.
const (
	sizes, firstSize       = 30, 5
	fillings, firstFilling = 30, 10
	holes, firstHole       = 9, 6
)

// A label or a setting is this many times its length or speed in the figure's units.
const (
	sizePerRadius    = 30
	fillingPerHeight = 10
	holePerHeight    = 3
	flowPerSpeed     = 10
)

const (
	flowDeviation = 3    // of the flow's own noise, at a noise of 1
	pushDeviation = 0.01 // of the random acceleration that the authors' generator gives each jet
	testOneIn     = 5
)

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
			// The authors' centre of 59.5 is near the top of the range, 17 to 66.
			Flow: {Name: "flow", Centre: 41.5, Scale: 26.5},
			Hole: {Name: "hole", Centre: 10.5, Scale: 4.5},
		},
	}}, nil
}

// Info describes the set.
func (s *Set) Info() dataset.Info { return s.info }

// Len is the number of images.
func (s *Set) Len() int { return sizes * fillings * holes }

// settings are what image i is generated from. The filling is the water's own noise, and has no label.
func settings(i int) (size, filling, hole int) {
	size = firstSize + i/(fillings*holes)
	filling = firstFilling + i/holes%fillings
	hole = firstHole + i%holes
	return size, filling, hole
}

// Item returns the exact labels of image i. Every fifth image is held out.
// A name is made of the settings. The authors' names are made of truncated labels, so some of theirs collide.
func (s *Set) Item(i int) dataset.Item {
	size, filling, hole := settings(i)
	return dataset.Item{
		Name:   fmt.Sprintf("a_%d_%d_%d.png", size, filling, hole),
		Test:   i%testOneIn == testOneIn-1,
		Labels: s.Counterfactual(i, nil),
	}
}

// Image renders image i.
func (s *Set) Image(i int) (*picture.Image, error) { return s.Render(i, s.Counterfactual(i, nil)), nil }

// Counterfactual solves the structural equations of image i with its own noise.
func (s *Set) Counterfactual(i int, do map[int]float64) []float64 {
	size, filling, hole := settings(i)
	labels := make([]float64, len(s.info.Variables))
	// solve gives variable v the value of its equation, unless do sets it.
	solve := func(v int, value float64) {
		labels[v] = value
		if forced, set := do[v]; set {
			labels[v] = forced
		}
	}
	solve(BallSize, float64(size))
	solve(Hole, float64(hole))
	radius := labels[BallSize] / sizePerRadius
	solve(WaterHeight, radius*radius*radius+float64(filling)/fillingPerHeight)
	speed := math.Sqrt(max(0, 2*gravity*labels[WaterHeight]*(labels[Hole]/holePerHeight-floor)))
	solve(Flow, max(0, flowPerSpeed*speed+s.noise*flowDeviation*seed.Rand(0, "flow", i).NormFloat64()))
	return labels
}

// Render draws any four labels. The jet has image i's own slight random acceleration, which no label records.
func (s *Set) Render(i int, labels []float64) *picture.Image {
	return draw(labels, pushDeviation*max(math.Abs(seed.Rand(0, "push", i).NormFloat64()), 1))
}
