package models

import (
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/testkit/gradient"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/neural"
)

func TestLossGradients(t *testing.T) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			network := newVAE(toy.Set{}.Info(), name)
			gradient.Check(t, func(s *model.Scope, in []*graph.Node) *graph.Node {
				var values []*graph.Node
				for _, term := range network.Loss(s, neural.Batch{Images: in[0], Labels: in[1], Draws: in[2]}) {
					values = append(values, term.Value)
				}
				return graph.Stack(values, 0)
			}, []int{2, 9, 10, 3}, []int{2, 3}, []int{2, 3})
		})
	}
}
