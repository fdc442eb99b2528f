// Package pendulum renders the Pendulum data set of Yang et al. (CausalVAE,
// 2021): a pendulum's angle and the light's position cause the length and the
// position of a shadow.
package pendulum

import (
	"fmt"
	"math"

	"cfrlab/datasets/graphs"
	"cfrlab/internal/seed"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// The variables' numbers. Angle and light are in steps of π/200.
const (
	Angle = iota
	Light
	ShadowLength
	ShadowPosition
)

// DefaultNoise gives the shadow's length a standard deviation of 0.7 and its
// position one of 1. Without noise the shadows are a function of their causes,
// and nothing tells a decoder which latent draws them.
const DefaultNoise = 1.0

const angles, lights = 84, 87

// Set is the grid of 7,308 images.
type Set struct {
	info  dataset.Info
	noise float64
}

// New returns the set with the shadows' own noise scaled by noise; 0 gives the published set.
func New(noise float64) (*Set, error) {
	if err := dataset.CheckNoise(noise); err != nil {
		return nil, err
	}
	g, err := graphs.Builtin("pendulum")
	if err != nil {
		return nil, err
	}
	return &Set{noise: noise, info: dataset.Info{
		Name: "pendulum", Key: fmt.Sprintf("pendulum 1, noise %v", noise), W: side, H: side, Graph: g, Benchmark: "pendulum",
		Variables: []dataset.Variable{
			Angle:          {Name: "angle", Centre: 0, Scale: 44},
			Light:          {Name: "light", Centre: 100, Scale: 40},
			ShadowLength:   {Name: "shadow_length", Centre: 6.5, Scale: 3.5},
			ShadowPosition: {Name: "shadow_position", Centre: 10, Scale: 5},
		},
	}}, nil
}

// Info describes the set.
func (s *Set) Info() dataset.Info { return s.info }

// Len is the number of images.
func (s *Set) Len() int { return angles * lights }

// Item returns the exact labels of image i. Every fourth image is held out.
func (s *Set) Item(i int) dataset.Item {
	return dataset.Item{Name: name(i), Test: i > 0 && i%4 == 0, Labels: s.Counterfactual(i, nil)}
}

// Image renders image i.
func (s *Set) Image(i int) (*picture.Image, error) { return s.Render(i, s.Counterfactual(i, nil)), nil }

// Counterfactual solves the structural equations of image i with its own noise.
func (s *Set) Counterfactual(i int, do map[int]float64) []float64 {
	unless := func(v int, value float64) float64 {
		if c, set := do[v]; set {
			return c
		}
		return value
	}
	a, l := causes(i)
	angle, light := unless(Angle, float64(a)), unless(Light, float64(l))
	length, position := Shadow(angle, light)
	rng := seed.Rand(0, "pendulum", a, l)
	length = max(1, length+s.noise*0.7*rng.NormFloat64())
	position += s.noise * rng.NormFloat64()
	return []float64{angle, light, unless(ShadowLength, length), unless(ShadowPosition, position)}
}

// Shadow is the noise-free mechanism.
func Shadow(angle, light float64) (length, position float64) {
	sin, cos := math.Sincos(radians(angle))
	cot := 1 / math.Tan(radians(light))
	pivotEnd, ballEnd := 10-11*cot, 10+9.5*sin-(11-9.5*cos)*cot
	return max(3, math.Abs(pivotEnd-ballEnd)), (pivotEnd + ballEnd) / 2
}

func radians(steps float64) float64 { return steps * math.Pi / 200 }

func causes(i int) (angle, light int) {
	angle, light = i/lights-40, i%lights+60
	if light >= 100 { // the published grid leaves out the light straight above
		light++
	}
	return angle, light
}

func name(i int) string {
	angle, light := causes(i)
	return fmt.Sprintf("a_%d_%d.png", angle, light)
}
