package attack

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
)

// rounds halve the logarithm of a range of 10⁵, and so end within 1.2%.
const rounds, span = 10, 1e5

// Samples is the number of pairs of η that estimate whether a probability is below eps.
func Samples(eps float64) (int, error) {
	if !(eps >= 0.002 && eps <= 0.998) {
		return 0, fmt.Errorf("ε is %v: a margin can be measured from 0.002 to 0.998, as rarer events take too many samples", eps)
	}
	return max(31, int(4/min(eps, 1-eps))), nil
}

// Margins returns, for each image, the least norm at which an attack broke the demand; the true margin is no larger, but
// for the error of sampling. It is 0 if the model's own noise breaks it, and +Inf if no perturbation was found that does.
func (a *Attacker) Margins(ctx context.Context, images []*picture.Image, do dataset.Do, demand margin.Demand) ([]float64, error) {
	if err := demand.Check(); err != nil {
		return nil, err
	}
	samples, err := Samples(demand.Eps)
	if err != nil {
		return nil, err
	}
	return each(ctx, images, func(batch []*picture.Image) ([]float64, error) {
		t, err := aim(a.model, batch, do)
		if err != nil {
			return nil, err
		}
		defer func() { t.free() }()
		return a.bisect(ctx, &t, demand, samples)
	})
}

func (a *Attacker) bisect(ctx context.Context, t *target, demand margin.Demand, samples int) ([]float64, error) {
	n, widest := len(t.rngs), math.Sqrt(float64(t.start.Shape().Dim(1))) // from black to white
	margins, radii := slices.Repeat([]float64{math.Inf(1)}, n), slices.Repeat([]float64{widest / math.Sqrt(span)}, n)
	broken := func(_ *tensors.Tensor, damage []float64) ([]bool, error) {
		all := make([]bool, n)
		for i := range all {
			all[i] = damage[i] > demand.R
		}
		return all, nil
	}
	if a.sampled != nil {
		draws := a.sampled.drawsFor(t, samples)
		broken = func(delta *tensors.Tensor, _ []float64) ([]bool, error) {
			return a.sampled.breaks(ctx, t, delta, draws, demand)
		}
		unmoved, err := broken(tensors.FromShape(t.start.Shape()), nil)
		if err != nil {
			return nil, err
		}
		for i, broke := range unmoved {
			if broke {
				margins[i] = 0
			}
		}
	}
	for round := 0; round < rounds && slices.Max(margins) > 0; round++ {
		// Each round goes on from the last one's direction, and so needs fewer steps once the norm has settled.
		delta, damage, err := a.climber.climb(ctx, t.at, t.start, radii, max(Steps-3*round, Steps/4))
		if err != nil {
			return nil, err
		}
		neural.Free(t.start)
		t.start = delta
		outcomes, err := broken(delta, damage)
		if err != nil {
			return nil, err
		}
		factor := math.Pow(span, math.Exp2(float64(-round-2)))
		for i, broke := range outcomes {
			if broke {
				margins[i], radii[i] = min(margins[i], radii[i]), radii[i]/factor
			} else {
				radii[i] *= factor
			}
		}
	}
	return margins, nil
}

// sampler runs the model as the theorem does: η is drawn before the causal layer, apart for each side.
type sampler struct{ moments, distance *neural.Function }

func newSampler(m *models.Model) *sampler {
	network := m.Sampler()
	if network == nil {
		return nil
	}
	return &sampler{
		moments: neural.NewFunctions(m.Backend, m.Weights, func(s *model.Scope, in []*graph.Node) []*graph.Node {
			x := neural.Unit(in[0])
			moved := graph.Add(x, graph.ReshapeWithShape(in[1], x.Shape()))
			return []*graph.Node{network.Encode(s, x), network.Deviation(s, x), network.Encode(s, moved), network.Deviation(s, moved)}
		}),
		distance: neural.NewFunction(m.Backend, m.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
			draws := graph.Split(in[6], 1, 2)
			draw := func(side int) *graph.Node {
				eta := graph.Add(in[2*side], graph.Mul(in[2*side+1], draws[side]))
				return network.Decode(s, network.Intervene(s, eta, causal.Do{Set: in[4], Value: in[5]}))
			}
			return squares(flat(graph.Sub(draw(0), draw(1))))
		}),
	}
}

// drawsFor returns the normal draws of each sample, by the width of η. Every round uses the same.
func (*sampler) drawsFor(t *target, samples int) func(width int) []neural.Array {
	var all []neural.Array
	return func(width int) []neural.Array {
		for len(all) < samples {
			draws := neural.Array{Dims: []int{neural.BatchSize, 2 * width}, Values: make([]float32, 2*width*neural.BatchSize)}
			for i := range 2 * width * len(t.rngs) {
				draws.Values[i] = float32(t.rngs[i/(2*width)].NormFloat64())
			}
			all = append(all, draws)
		}
		return all
	}
}

// breaks reports, for each image, whether the share of samples that stay within r is below ε.
func (s *sampler) breaks(ctx context.Context, t *target, delta *tensors.Tensor, draws func(int) []neural.Array, demand margin.Demand) ([]bool, error) {
	moments, err := s.moments.CallAll(ctx, t.at[0], delta)
	if err != nil {
		return nil, err
	}
	defer neural.Free(moments...)
	all, within := draws(moments[0].Shape().Dim(1)), make([]float64, len(t.rngs))
	for _, sample := range all {
		rows, err := s.distance.Rows(ctx, len(within), append(slices.Concat(moments, t.at[1:]), sample.Tensor())...)
		if err != nil {
			return nil, err
		}
		for i, row := range rows {
			if row[0] <= demand.R*demand.R {
				within[i]++
			}
		}
	}
	broken := make([]bool, len(within))
	for i, count := range within {
		broken[i] = count < demand.Eps*float64(len(all))
	}
	return broken, nil
}
