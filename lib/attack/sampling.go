package attack

import (
	"context"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/lib/causal"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
)

// sampler runs a model as the margin theorem does. η is drawn before the causal layer, independently for the
// clean image and for the perturbed one.
type sampler struct {
	// moments takes images and δ. It gives the mean and the deviation of η, clean and then perturbed.
	moments *engine.Function
	// distance takes those four, the two inputs of do, and normal draws for both sides.
	// It gives the squared distance between the two counterfactuals.
	distance *engine.Function
}

func newSampler(c models.Computation) *sampler {
	network := c.Sampler
	if network == nil {
		return nil
	}
	moments := func(s *model.Scope, in []*graph.Node) []*graph.Node {
		clean := engine.Unit(in[0])
		perturbed := graph.Add(clean, graph.ReshapeWithShape(in[1], clean.Shape()))
		return []*graph.Node{
			network.Encode(s, clean), network.Deviation(s, clean),
			network.Encode(s, perturbed), network.Deviation(s, perturbed),
		}
	}
	distance := func(s *model.Scope, in []*graph.Node) *graph.Node {
		do := causal.Do{Set: in[4], Value: in[5]}
		draws := graph.Split(in[6], 1, 2)
		draw := func(mean, deviation, normal *graph.Node) *graph.Node {
			eta := graph.Add(mean, graph.Mul(deviation, normal))
			return network.Decode(s, network.Intervene(s, eta, do))
		}
		clean := draw(in[0], in[1], draws[0])
		perturbed := draw(in[2], in[3], draws[1])
		return squaredNorms(flat(graph.Sub(clean, perturbed)))
	}
	return &sampler{
		moments:  engine.NewFunctions(c.Backend, c.Weights, moments),
		distance: engine.NewFunction(c.Backend, c.Weights, distance),
	}
}

// sampling tests a demand on one target, with the same draws in every round.
type sampling struct {
	*sampler
	target  *target
	demand  margin.Demand
	samples int
	draws   []params.Array // one for each sample, once the width of η is known
}

// draw makes the normal draws of all samples, with a row of the given width for each image.
func (s *sampling) draw(width int) {
	for range s.samples {
		draws := params.Zeros(engine.BatchSize, width)
		for row, rng := range s.target.rngs {
			for k := range width {
				draws.Values[row*width+k] = float32(rng.NormFloat64())
			}
		}
		s.draws = append(s.draws, draws)
	}
}

// breaks reports, for each image, whether the share of samples that stay within r is below ε.
func (s *sampling) breaks(ctx context.Context, delta *tensors.Tensor) ([]bool, error) {
	t := s.target
	m, err := s.moments.CallAll(ctx, t.x, delta)
	if err != nil {
		return nil, err
	}
	defer engine.Free(m...)
	if s.draws == nil {
		s.draw(2 * m[0].Shape().Dim(1))
	}
	within := make([]float64, len(t.rngs))
	for _, draws := range s.draws {
		rows, err := s.distance.Rows(ctx, len(within), m[0], m[1], m[2], m[3], t.set, t.value, draws.Tensor())
		if err != nil {
			return nil, err
		}
		for i, row := range rows {
			if row[0] <= s.demand.R*s.demand.R {
				within[i]++
			}
		}
	}
	broken := make([]bool, len(within))
	for i, count := range within {
		broken[i] = count < s.demand.Eps*float64(s.samples)
	}
	return broken, nil
}
