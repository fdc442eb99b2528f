package attack

import (
	"context"
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/engine"
	"cfrlab/internal/parallel"
	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

// Slopes are the steepest ratios ‖f(x + δ) − f(x)‖ / ‖δ‖ that were found near some images. They are
// lower bounds on the Lipschitz constants: they show how slack a certificate is, and certify nothing.
type Slopes struct {
	Decoder, Mean, Deviation float64
	// Gain is the causal layer's and K that of the layer and the decoder together, under each intervention.
	Gain, K []float64
}

// A slope is taken over a δ that is far above rounding, and small beside any curvature.
const (
	imageRadius  = 0.1
	latentRadius = 0.005
	slopeSteps   = 8
)

// slopeSearch is the search for one slope.
type slopeSearch struct {
	result *float64
	of     ascent
	after  []ascent // the stages that lead from the images to its input
	do     dataset.Do
}

// newSampling is [New] for a model that must sample η.
func newSampling(m models.Generator) (*Attacker, error) {
	a, err := New(m)
	if err == nil && a.computation.Sampler == nil {
		err = fmt.Errorf("%s samples no η before its causal layer: %w", m.Info().Name, models.ErrNotCovered)
	}
	return a, err
}

// SampleSlopes searches near up to a batch of images. The model's network must be a [models.Sampler].
func SampleSlopes(
	ctx context.Context, m models.Generator, images []*picture.Image, dos []dataset.Do,
) (slopes Slopes, err error) {
	a, err := newSampling(m)
	if err != nil {
		return slopes, err
	}
	images = images[:min(len(images), engine.BatchSize)]
	c, network := a.computation, a.computation.Sampler
	withoutDo := func(f func(*model.Scope, *graph.Node) *graph.Node) stage {
		return func(s *model.Scope, x *graph.Node, _ causal.Do) *graph.Node { return f(s, x) }
	}
	mean := newAscent(c, withoutDo(network.Encode), onImages)
	deviation := newAscent(c, withoutDo(network.Deviation), onImages)
	layer := newAscent(c, network.Intervene, onLatents)
	decoder := newAscent(c, withoutDo(network.Decode), onLatents)
	layerAndDecoder := newAscent(c, func(s *model.Scope, eta *graph.Node, do causal.Do) *graph.Node {
		return network.Decode(s, network.Intervene(s, eta, do))
	}, onLatents)

	slopes.Gain = make([]float64, len(dos))
	slopes.K = make([]float64, len(dos))
	searches := []slopeSearch{
		{result: &slopes.Mean, of: mean},
		{result: &slopes.Deviation, of: deviation},
		{result: &slopes.Decoder, of: decoder, after: []ascent{mean, layer}},
	}
	for k, do := range dos {
		searches = append(searches,
			slopeSearch{result: &slopes.Gain[k], of: layer, after: []ascent{mean}, do: do},
			slopeSearch{result: &slopes.K[k], of: layerAndDecoder, after: []ascent{mean}, do: do})
	}
	err = parallel.For(ctx, len(searches), func(i int) error { return a.findSlope(ctx, images, searches[i]) })
	return slopes, err
}

func (a *Attacker) findSlope(ctx context.Context, images []*picture.Image, s slopeSearch) error {
	t, err := a.newTarget(images, s.do)
	if err != nil {
		return err
	}
	defer t.free()
	radius := imageRadius
	for _, earlier := range s.after {
		latent, err := earlier.apply.Call(ctx, t.x, t.set, t.value)
		if err != nil {
			return err
		}
		engine.Free(t.x, t.start)
		t.x = latent
		t.start = randomStart(t.rngs, latent.Shape().Dim(1))
		radius = latentRadius
	}
	delta, moved, err := s.of.search(ctx, t, t.sameRadius(radius), slopeSteps)
	if err != nil {
		return err
	}
	engine.Free(delta)
	*s.result = floats.Max(moved) / radius
	return nil
}

// Deviations returns σ at each image. The model's network must be a [models.Sampler].
func Deviations(ctx context.Context, m models.Generator, images []*picture.Image) ([][]float64, error) {
	a, err := newSampling(m)
	if err != nil {
		return nil, err
	}
	c, info := a.computation, m.Info()
	deviation := engine.NewFunction(c.Backend, c.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return c.Sampler.Deviation(s, engine.Unit(in[0]))
	})
	return engine.Apply(ctx, images, info.W, info.H, func(batch *tensors.Tensor, _, n int) ([][]float64, error) {
		return deviation.Rows(ctx, n, batch)
	})
}
