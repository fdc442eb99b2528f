package attack

import (
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/parallel"
	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
)

// Slopes are the steepest ratios ‖f(x + δ) − f(x)‖ / ‖δ‖ that were found near some images. They are
// lower bounds on the Lipschitz constants: they show how slack a certificate is, and certify nothing.
type Slopes struct {
	Decoder, Mean, Deviation float64
	// Gain is the causal layer's and K that of the layer and the decoder together, under each intervention.
	Gain, K []float64
}

// SampleSlopes climbs at up to a batch of images. The model must be a [models.Sampler].
func SampleSlopes(ctx context.Context, m *models.Model, images []*picture.Image, dos []dataset.Do) (slopes Slopes, err error) {
	if err := m.Config.Covered(); err != nil {
		return slopes, err
	}
	network, images := m.Sampler(), images[:min(len(images), neural.BatchSize)]
	onImages := func(f func(*model.Scope, *graph.Node) *graph.Node) climber {
		return newClimber(m, func(s *model.Scope, x *graph.Node, _ causal.Do) *graph.Node { return f(s, x) }, true)
	}
	mean, layer := onImages(network.Encode), newClimber(m, network.Intervene, false)
	decoder := newClimber(m, func(s *model.Scope, z *graph.Node, _ causal.Do) *graph.Node { return network.Decode(s, z) }, false)
	both := newClimber(m, func(s *model.Scope, eta *graph.Node, do causal.Do) *graph.Node {
		return network.Decode(s, network.Intervene(s, eta, do))
	}, false)

	type job struct {
		slope  *float64
		of     climber
		before []climber // the stages that lead from the images to its input
		do     dataset.Do
	}
	slopes.Gain, slopes.K = make([]float64, len(dos)), make([]float64, len(dos))
	jobs := []job{{&slopes.Mean, mean, nil, nil}, {&slopes.Deviation, onImages(network.Deviation), nil, nil}, {&slopes.Decoder, decoder, []climber{mean, layer}, nil}}
	for k, do := range dos {
		jobs = append(jobs, job{&slopes.Gain[k], layer, []climber{mean}, do}, job{&slopes.K[k], both, []climber{mean}, do})
	}
	err = parallel.For(ctx, len(jobs), func(i int) error {
		t, err := aim(m, images, jobs[i].do)
		if err != nil {
			return err
		}
		defer func() { t.free() }()
		radius := 0.1 // far above rounding, and small beside any curvature
		for _, stage := range jobs[i].before {
			next, err := stage.apply.Call(ctx, t.at...)
			if err != nil {
				return err
			}
			neural.Free(t.at[0], t.start)
			t.at[0], t.start, radius = next, signs(t.rngs, next.Shape().Dim(1)), 0.005
		}
		return jobs[i].of.steepest(ctx, t, radius, jobs[i].slope)
	})
	return slopes, err
}

func (c climber) steepest(ctx context.Context, t target, radius float64, slope *float64) error {
	delta, moved, err := c.climb(ctx, t.at, t.start, slices.Repeat([]float64{radius}, len(t.rngs)), 8)
	if neural.Free(delta); err == nil {
		*slope = floats.Max(moved) / radius
	}
	return err
}

// Deviations returns σ at each image, for a model that is a [models.Sampler].
func Deviations(ctx context.Context, m *models.Model, images []*picture.Image) ([][]float64, error) {
	info := m.Config.Data.Info()
	f := neural.NewFunction(m.Backend, m.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return m.Sampler().Deviation(s, neural.Unit(in[0]))
	})
	return neural.Apply(ctx, images, info.W, info.H, func(batch *tensors.Tensor, _, n int) ([][]float64, error) { return f.Rows(ctx, n, batch) })
}
