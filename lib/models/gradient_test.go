package models

import (
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/neural"
)

type nodes = []*graph.Node

// batchOf has fixed draws, because the choice of a diffusion step has no gradient.
func batchOf(images, labels *graph.Node, draws int) neural.Batch {
	waves := graph.Sin(graph.IotaFull(images.Graph(), shapes.Make(dtypes.Float64, labels.Shape().Dim(0), draws)))
	return neural.NewBatch(images, labels, graph.ConvertDType(waves, images.DType()), nil)
}

func TestQuickLossGradients(t *testing.T) {
	for _, name := range []string{"scmvae", "causalvae", "dear", "causaldiffae"} {
		t.Run(name, func(t *testing.T) {
			c := testkit.Must(Config{Data: toy.Set{}, Model: name, Free: new(1)}.Resolve())
			r := c.recipe(c.Graph)
			gradient.Check(t, func(s *model.Scope, in nodes) *graph.Node {
				var values nodes
				batch := batchOf(in[0], in[1], r.draws)
				// Only the first phase: a GAN's second holds its importance weights still, by design.
				for _, term := range r.phases[0].Loss(s, batch) {
					values = append(values, term.Value)
				}
				return graph.Stack(values, 0)
			}, []int{2, 9, 10, 3}, []int{2, 3})
		})
	}
}

func TestPaperBlockGradients(t *testing.T) {
	for name, c := range map[string]struct {
		layer  gradient.Layer
		shapes [][]int
	}{
		"perceptron": {func(s *model.Scope, x nodes) *graph.Node {
			return softplusPosterior(perceptron(s, x[0], 5, 4)).logVariance
		}, [][]int{{3, 6}}},
		"bottleneck": {func(s *model.Scope, x nodes) *graph.Node {
			return bottleneck(s, graph.MaxPool(x[0]).Window(3).Strides(2).PaddingPerDim([][2]int{{1, 1}, {1, 1}}).Done(), 2, 2)
		}, [][]int{{3, 8, 8, 3}}},
		"up block": {func(s *model.Scope, x nodes) *graph.Node { return upBlock(s, x[0], 4, new(batchOf(x[0], x[0], 72))) }, [][]int{{2, 3, 3, 5}}},
		"down block and attention": {func(s *model.Scope, x nodes) *graph.Node {
			return selfAttention(s.At("attention"), downBlock(s, graph.AddScalar(x[0], -0.5), 8))
		}, [][]int{{2, 8, 8, 3}}},
		"U-Net block and attention": {func(s *model.Scope, x nodes) *graph.Node {
			return headedAttention(s.At("attention"), residualBlock(s, x[0], x[1], 64))
		}, [][]int{{2, 2, 2, 32}, {2, 5}}},
		"acyclicity": {func(_ *model.Scope, x nodes) *graph.Node { return acyclicity(x[0]) }, [][]int{{4, 4}}},
	} {
		t.Run(name, func(t *testing.T) { gradient.Check(t, c.layer, c.shapes...) })
	}
}
