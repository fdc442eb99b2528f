package models

import (
	"fmt"
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/neural"
)

type nodes = []*graph.Node

// batchOf has fixed draws, because the choice of a diffusion step has no gradient.
func batchOf(images, labels *graph.Node, draws int) neural.Batch {
	waves := graph.Sin(graph.IotaFull(images.Graph(), shapes.Make(dtypes.Float64, labels.Shape().Dim(0), draws)))
	return neural.NewBatch(images, labels, graph.ConvertDType(waves, images.DType()), nil)
}

// The twins have the same layers as their causal models.
func TestEveryLossGradient(t *testing.T) {
	for _, c := range everyModel() {
		if !c.Causal() {
			continue
		}
		t.Run(fmt.Sprint(c.Model, " ", c.Profile), func(t *testing.T) {
			c.Data = toy.Set{}
			c.Free = new(1)
			c = testkit.Must(c.Resolve())
			r := newModel(c, c.Graph).recipe
			loss := func(s *model.Scope, in nodes) *graph.Node {
				var values nodes
				batch := batchOf(in[0], in[1], r.draws)
				// Only the first phase: a GAN's second holds its importance weights still, by design.
				for _, term := range r.phases[0].Loss(s, batch) {
					values = append(values, term.Value)
				}
				return graph.Stack(values, 0)
			}
			gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
				if on == backend.Go || testedOnXLA(c) {
					gradient.CheckOn(t, on, loss, []int{4, 9, 10, 3}, []int{4, 3})
				}
			})
		})
	}
}

// An attack follows the gradient through the whole model, which no loss does.
func TestEveryModelHasAGradientInItsImages(t *testing.T) {
	device := testkit.Must(backend.Go.OpenConcurrent(t.Context()))
	for _, c := range everyModel() {
		t.Run(fmt.Sprint(c.Model, " ", c.Profile), func(t *testing.T) {
			c.Data = toy.Set{}
			c = testkit.Must(c.Resolve())
			m := newModel(c, c.Graph)
			m.Trained = &engine.Trained{}
			computation := testkit.Must(m.Computation())
			g := graph.NewGraph(device, "attack")
			defer g.Finalize()
			images := graph.Parameter(g, "images", shapes.Make(dtypes.Float32, 2, c.Data.Info().H, c.Data.Info().W, 3))
			drawn := computation.Build(model.NewStore().RootScope(), images, causal.Do{})
			slope := autodiff.Gradient(graph.ReduceAllSum(drawn), images)[0] // it panics where one is missing
			if !slope.Shape().Equal(images.Shape()) {
				t.Errorf("the gradient has the shape %v", slope.Shape())
			}
		})
	}
}

func TestPaperBlockGradients(t *testing.T) {
	check := func(name string, layer gradient.Layer, shapes ...[]int) {
		t.Run(name, func(t *testing.T) { gradient.Check(t, layer, shapes...) })
	}
	check("perceptron", func(s *model.Scope, x nodes) *graph.Node {
		return softplusPosterior(perceptron(5, 4).apply(s, x[0])).logVariance
	}, []int{3, 6})
	check("bottleneck", func(s *model.Scope, x nodes) *graph.Node {
		pooled := graph.MaxPool(x[0]).Window(3).Strides(2).PaddingPerDim([][2]int{{1, 1}, {1, 1}}).Done()
		return bottleneckBlock(s, pooled, 2, 2)
	}, []int{3, 8, 8, 3})
	check("up block", func(s *model.Scope, x nodes) *graph.Node {
		return upBlock(s, x[0], 4, new(batchOf(x[0], x[0], 72)))
	}, []int{2, 3, 3, 5})
	check("down block and attention", func(s *model.Scope, x nodes) *graph.Node {
		return selfAttention(s.At("attention"), downBlock(s, graph.AddScalar(x[0], -0.5), 8))
	}, []int{2, 8, 8, 3})
	check("U-Net block and attention", func(s *model.Scope, x nodes) *graph.Node {
		return headedAttention(s.At("attention"), residualBlock(s, x[0], x[1], 64))
	}, []int{2, 2, 2, 32}, []int{2, 5})
	check("acyclicity", func(_ *model.Scope, x nodes) *graph.Node { return acyclicity(x[0]) }, []int{4, 4})
}
