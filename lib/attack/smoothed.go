package attack

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/blas/blas32"

	"cfrlab/internal/engine"
	"cfrlab/internal/parallel"
	"cfrlab/internal/seed"
	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/smooth"
)

const (
	// smoothedSteps is the number of gradients in an attack on a smoothed model, each with new noise.
	smoothedSteps = 60
	// momentum is the share of the direction that a step keeps. It averages the gradient over about five draws.
	momentum = 0.8
	// firstLength is that of the first perturbation, in deviations of the noise.
	firstLength = 4
	// The gain on the logarithm of the length falls geometrically from the first to the last.
	firstGain, lastGain = 1.0, 0.05
)

// Smoothed attacks a smoothed model G(x) = F(x + σ·ξ). It follows the gradient of E‖G(x + δ) − G(x)‖², the
// expectation over the noise.
type Smoothed struct {
	model       smooth.Model
	computation models.Computation
	// step takes the noisy perturbed images, the noisy clean ones and the two inputs of do.
	// It gives the squared distance between their counterfactuals, and its gradient in the first.
	step *engine.Function
}

// NewSmoothed returns the attacker of a smoothed model.
func NewSmoothed(m smooth.Model) (*Smoothed, error) {
	c, err := models.ComputationOf(m.Base)
	if err != nil {
		return nil, err
	}
	step := func(s *model.Scope, in []*graph.Node) []*graph.Node {
		perturbed, clean := in[0], in[1]
		do := causal.Do{Set: in[2], Value: in[3]}
		damage := squaredNorms(flat(graph.Sub(c.Build(s, perturbed, do), c.Build(s, clean, do))))
		return []*graph.Node{damage, autodiff.Gradient(graph.ReduceAllSum(damage), perturbed)[0]}
	}
	return &Smoothed{model: m, computation: c, step: engine.NewFunctions(c.Backend, c.Weights, step)}, nil
}

// Margins returns, for each image, the norm of the smallest perturbation that was shown to break the demand.
// It is 0 if the noise alone breaks it, and +Inf if no perturbation was found that does.
// The true margin is no larger, with the confidence [BreakConfidence].
func (a *Smoothed) Margins(
	ctx context.Context, images []*picture.Image, do dataset.Do, demand margin.Demand,
) ([]float64, error) {
	if err := demand.Check(); err != nil {
		return nil, err
	}
	test, err := newBreakTest(a.model, do, demand)
	if err != nil {
		return nil, err
	}
	rays, err := inBatches(ctx, images, func(batch []*picture.Image) ([]*ray, error) {
		return a.search(ctx, batch, do, demand)
	})
	if err != nil {
		return nil, err
	}
	return parallel.Map(ctx, len(images), func(i int) (float64, error) {
		return test.leastNorm(ctx, images[i], rays[i])
	})
}

// ray is a perturbation of one image, as a direction and a length.
type ray struct {
	clean     []float32
	direction []float32 // a running mean of gradients of norm 1
	length    float64   // of the perturbation, before the image is clipped to 0..1
	rng       *rand.Rand
}

func vector(values []float32) blas32.Vector {
	return blas32.Vector{N: len(values), Inc: 1, Data: values}
}

// perturb writes the values of the perturbed image to perturbed.
func (r *ray) perturb(perturbed []float32) {
	scale := float32(0)
	if norm := blas32.Dot(vector(r.direction), vector(r.direction)); norm > 0 {
		scale = float32(r.length / math.Sqrt(float64(norm)))
	}
	for k, value := range r.clean {
		perturbed[k] = min(max(value+scale*r.direction[k], 0), 1)
	}
}

// turn adds one gradient to the direction.
func (r *ray) turn(gradient []float32) {
	squared := float64(blas32.Dot(vector(gradient), vector(gradient)))
	if squared > 0 && !math.IsInf(squared, 1) {
		blas32.Scal(momentum, vector(r.direction))
		blas32.Axpy(float32(1/math.Sqrt(squared)), vector(gradient), vector(r.direction))
	}
}

// reverse starts again in the opposite direction. Near δ = 0 the damage grows alike both ways,
// so a search may take the way in which it soon stops growing.
func (r *ray) reverse(length float64) {
	blas32.Scal(-1, vector(r.direction))
	r.length = length
}

// search finds a ray for each image of a batch. Each step draws one pair of runs. Its gradient turns the ray, and its
// outcome lengthens or shortens it, so that the length settles where a share ε of the pairs lies within r.
// That is the Robbins-Monro method.
func (a *Smoothed) search(
	ctx context.Context, images []*picture.Image, do dataset.Do, demand margin.Demand,
) ([]*ray, error) {
	set, value, err := a.computation.DoInputs(engine.BatchSize, do)
	if err != nil {
		return nil, err
	}
	shape := shapes.Make(dtypes.Float32, engine.BatchSize, images[0].H, images[0].W, 3)
	perturbed := tensors.FromShape(shape)
	clean := tensors.FromShape(shape)
	defer engine.Free(set, value, perturbed, clean)

	size := len(images[0].Pix)
	blackToWhite := math.Sqrt(float64(size))
	startLength := firstLength * a.model.Sigma
	var rays []*ray
	for _, image := range images {
		rays = append(rays, &ray{
			clean: smooth.Values(image), direction: make([]float32, size), length: startLength,
			rng: seed.Rand(a.model.Seed, "smoothed attack", image.Name),
		})
	}
	for k := range smoothedSteps {
		a.draw(rays, perturbed, clean)
		results, err := a.step.CallAll(ctx, perturbed, clean, set, value)
		if err != nil {
			return nil, err
		}
		if err := turnAll(rays, results[1]); err != nil {
			return nil, err
		}
		squared, err := engine.Rows(results[0], len(rays))
		if err != nil {
			return nil, err
		}
		gain := firstGain * math.Pow(lastGain/firstGain, float64(k)/(smoothedSteps-1))
		for i, r := range rays {
			within := 0.0
			if squared[i][0] <= demand.R*demand.R {
				within = 1
			}
			r.length *= math.Exp(gain * (within - demand.Eps))
			if r.length > blackToWhite {
				r.reverse(startLength)
			}
		}
	}
	return rays, nil
}

// draw fills two batches with the perturbed images and the clean ones, each with noise of its own.
func (a *Smoothed) draw(rays []*ray, perturbed, clean *tensors.Tensor) {
	size := len(rays[0].clean)
	tensors.MustMutableFlatData(perturbed, func(values []float32) {
		for i, r := range rays {
			row := values[i*size:][:size]
			r.perturb(row)
			a.model.AddNoise(row, row, r.rng)
		}
	})
	tensors.MustMutableFlatData(clean, func(values []float32) {
		for i, r := range rays {
			a.model.AddNoise(values[i*size:][:size], r.clean, r.rng)
		}
	})
}

// turnAll turns each ray by its row of the gradients, and frees them.
func turnAll(rays []*ray, gradients *tensors.Tensor) error {
	defer engine.Free(gradients)
	size := len(rays[0].clean)
	return tensors.ConstFlatData(gradients, func(values []float32) {
		for i, r := range rays {
			r.turn(values[i*size:][:size])
		}
	})
}
