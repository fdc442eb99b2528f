// Package pendulum renders the Pendulum data set of Yang et al. (CausalVAE,
// 2021): a pendulum's angle and the light's position cause the length and the
// position of a shadow. With θ the angle and φ the light, the shadow's ends lie at
//
//	10 − 11·cot φ    and    10 + 9.5·sin θ − (11 − 9.5·cos θ)·cot φ
//
// Its length is their distance, but at least 3, and its position is their mean. Each then gets noise of its own.
//
// Start with pendulum.go, which has the mechanisms. render.go draws the images.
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
// position one of 1. Without noise the shadows are a function of their causes, so a decoder
// could draw them from the angle and the light alone, and ignore an intervention on a shadow.
const DefaultNoise = 1.0

// The grid of causes: how many values each takes, and the first of them.
const (
	angles, firstAngle = 84, -40
	lights, firstLight = 87, 60
	lightOverhead      = 100 // which the published grid leaves out
	stepsPerHalfTurn   = 200
)

// The geometry of the shadow, in the units of the figure's axes.
const (
	pivotX          = 10
	pivotOverGround = 11
	pivotToRim      = 9.5 // the rod and the ball's radius
	shortestShadow  = 3   // before noise
	shortestNoisy   = 1
)

const (
	lengthDeviation = 0.7 // of the length's own noise, at a noise of 1; the position's is 1
	testOneIn       = 4
)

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
		Name: "pendulum", Key: fmt.Sprintf("pendulum 1, noise %v", noise), Benchmark: "pendulum",
		W: side, H: side, Graph: g,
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
	return dataset.Item{Name: name(i), Test: i > 0 && i%testOneIn == 0, Labels: s.Counterfactual(i, nil)}
}

// Image renders image i.
func (s *Set) Image(i int) (*picture.Image, error) { return s.Render(i, s.Counterfactual(i, nil)), nil }

// Counterfactual solves the structural equations of image i with its own noise.
func (s *Set) Counterfactual(i int, do map[int]float64) []float64 {
	// solve returns the value of variable v's equation, unless do sets it.
	solve := func(v int, value float64) float64 {
		if forced, set := do[v]; set {
			return forced
		}
		return value
	}
	ownAngle, ownLight := causes(i)
	angle := solve(Angle, float64(ownAngle))
	light := solve(Light, float64(ownLight))
	length, position := Shadow(angle, light)
	rng := seed.Rand(0, "pendulum", ownAngle, ownLight)
	length = max(shortestNoisy, length+s.noise*lengthDeviation*rng.NormFloat64())
	position += s.noise * rng.NormFloat64()
	return []float64{angle, light, solve(ShadowLength, length), solve(ShadowPosition, position)}
}

// Shadow is the noise-free mechanism.
func Shadow(angle, light float64) (length, position float64) {
	sin, cos := math.Sincos(radians(angle))
	cot := 1 / math.Tan(radians(light))
	pivotEnd := pivotX - pivotOverGround*cot
	ballEnd := pivotX + pivotToRim*sin - (pivotOverGround-pivotToRim*cos)*cot
	return max(shortestShadow, math.Abs(pivotEnd-ballEnd)), (pivotEnd + ballEnd) / 2
}

func radians(steps float64) float64 { return steps * math.Pi / stepsPerHalfTurn }

// causes returns the angle and the light of image i.
func causes(i int) (angle, light int) {
	angle = firstAngle + i/lights
	light = firstLight + i%lights
	if light >= lightOverhead {
		light++
	}
	return angle, light
}

func name(i int) string {
	angle, light := causes(i)
	return fmt.Sprintf("a_%d_%d.png", angle, light)
}
