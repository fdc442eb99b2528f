// Package scene renders a data set from any causal graph. Each variable slides
// one disc along a lane of its own. The discs are alike in size and colour, so no
// variable is more robust merely for covering more of the picture.
//
//	x[v] = Σ weight(u → v)·x[u] + uniform noise, over the parents u of v
//
// Read scene.go first, from [New]. labels.go is for graphs that are too large to render.
package scene

import (
	"fmt"
	"image"
	"math"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/raster"
	"cfrlab/internal/seed"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// MaxVariables is the size of the largest graph that can be rendered.
const MaxVariables = 8

// DefaultGraph is the graph of a scene for which none is given.
const DefaultGraph = "a -> b : 0.8\na -> c : 0.5\nb -> d : 0.5\nc -> d : 0.4\n"

const (
	images    = 4000
	testOneIn = 4
	// A lane is one row of the quick networks' patches, so they treat all lanes alike.
	width, laneHeight, radius = 144, 12, 5
	// reach is the normalised value at the end of a lane: 3.2 standard deviations.
	reach = 1.6
)

var blue = raster.Colour{0, 70, 140}

// Set is 4,000 images of a linear SCM: each variable is the weighted sum of its
// parents, plus uniform noise of its own.
type Set struct {
	info  dataset.Info
	graph *dag.Graph // with the weights as given, in raw units
	noise []float64  // each variable's own standard deviation
}

// New returns the scene of g, or of [DefaultGraph] if g is nil. A variable's own
// noise brings its variance to 1, but is never under a fifth of that variance.
// noise scales it for the effects.
func New(g *dag.Graph, noise float64) (s *Set, err error) {
	if g == nil {
		if g, err = dag.Parse(DefaultGraph); err != nil {
			return nil, err
		}
	}
	if g.Len() > MaxVariables {
		return nil, fmt.Errorf("the graph has %d variables: the limit for a scene is %d", g.Len(), MaxVariables)
	}
	return newSet(g, noise)
}

// newSet is [New] for a graph of any size.
func newSet(g *dag.Graph, noise float64) (s *Set, err error) {
	if err := dataset.CheckNoise(noise); err != nil {
		return nil, err
	}
	s = &Set{graph: g, noise: make([]float64, g.Len())}
	s.info = dataset.Info{
		Name: "scene", Key: fmt.Sprintf("scene 1, noise %v, graph %v", noise, g),
		W: width, H: laneHeight * g.Len(), Variables: make([]dataset.Variable, g.Len()),
	}
	if err := s.calibrate(noise); err != nil {
		return nil, err
	}
	if s.info.Graph, err = s.normalisedGraph(); err != nil {
		return nil, err
	}
	return s, nil
}

// calibrate sets each variable's own noise, and its scale of two standard deviations.
func (s *Set) calibrate(noise float64) error {
	const maxScale = 1e100
	g := s.graph
	// Variable v is the sum over u of loadings[v][u] times variable u's noise at a variance of 1.
	loadings := make([][]float64, g.Len())
	for _, v := range g.Order() {
		loadings[v] = make([]float64, g.Len())
		for _, link := range g.Parents(v) {
			floats.AddScaled(loadings[v], link.Weight, loadings[link.Parent])
		}
		s.noise[v] = 1
		if len(g.Parents(v)) > 0 {
			// A quarter of the variance that the parents explain is a fifth of the whole.
			explained := floats.Dot(loadings[v], loadings[v])
			s.noise[v] = noise * math.Sqrt(max(1-explained, explained/4))
		}
		loadings[v][v] = s.noise[v]
		name := g.Names()[v]
		scale := 2 * floats.Norm(loadings[v], 2)
		if !(scale > 0 && scale < maxScale) {
			return fmt.Errorf("%s would have a standard deviation of %v: change the weights or the noise",
				name, scale/2)
		}
		s.info.Variables[v] = dataset.Variable{Name: name, Scale: scale}
	}
	return nil
}

// normalisedGraph returns the graph with its weights in normalised units.
func (s *Set) normalisedGraph() (*dag.Graph, error) {
	const rounding = 1e-9
	scales := map[string]float64{}
	for _, variable := range s.info.Variables {
		scales[variable.Name] = variable.Scale
	}
	rescaled := false
	g, err := s.graph.Reweighted(func(e dag.Edge) float64 {
		if ratio := scales[e.From] / scales[e.To]; math.Abs(ratio-1) > rounding {
			rescaled = true
			return e.Weight * ratio
		}
		return e.Weight
	})
	if err == nil && rescaled {
		g.Note = "The scene's variables differ in spread, so these are its weights in normalised units."
	}
	return g, err
}

// Info describes the set. Its graph has the true weights in normalised units,
// which are the given ones unless those leave a variable more spread than its causes.
func (s *Set) Info() dataset.Info { return s.info }

// Len is the number of images.
func (s *Set) Len() int { return images }

// Item returns the labels of image i. Every fourth image is held out.
func (s *Set) Item(i int) dataset.Item {
	return dataset.Item{
		Name:   fmt.Sprintf("%04d.png", i),
		Test:   i%testOneIn == testOneIn-1,
		Labels: s.Counterfactual(i, nil),
	}
}

// Image renders image i.
func (s *Set) Image(i int) (*picture.Image, error) { return s.Render(i, s.Counterfactual(i, nil)), nil }

// Counterfactual solves the structural equations of image i with its own noise.
func (s *Set) Counterfactual(i int, do map[int]float64) []float64 {
	values := make([]float64, s.graph.Len())
	for _, v := range s.graph.Order() {
		if forced, set := do[v]; set {
			values[v] = forced
			continue
		}
		// A uniform variable over a width of √12 has a variance of 1.
		uniform := seed.Rand(0, "scene", i, s.graph.Names()[v]).Float64() - 0.5
		values[v] = s.noise[v] * math.Sqrt(12) * uniform
		for _, link := range s.graph.Parents(v) {
			values[v] += link.Weight * values[link.Parent]
		}
	}
	return values
}

// Render draws any labels. A disc stops at the end of its lane.
func (s *Set) Render(_ int, labels []float64) *picture.Image {
	canvas := raster.Canvas{Image: picture.White(s.info.W, s.info.H), Clip: image.Rect(0, 0, s.info.W, s.info.H)}
	for v, variable := range s.info.Variables {
		along := min(max(variable.Normalise(labels[v])/reach, -1), 1)
		centre := raster.Point{X: width/2 + along*(width-laneHeight)/2, Y: laneHeight * (float64(v) + 0.5)}
		canvas.Ellipse(centre, radius, radius, blue)
	}
	return canvas.Image
}
