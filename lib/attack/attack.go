// Package attack is the empirical side of a margin. It follows a model's gradient to the perturbation δ that
// moves its counterfactual most:
//
//	maximise ‖F(x + δ) − F(x)‖ over ‖δ‖ ≤ norm, with x + δ within 0 and 1
//
// It takes any model that is [models.Differentiable]. Start with attack.go; ascent.go has the optimisation.
// smoothed.go attacks a model that adds noise to its input.
package attack

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/parallel"
	"cfrlab/internal/seed"
	"cfrlab/internal/store"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

// Version must change with what an attack finds, because stored results are found by it.
const Version = 1

// Steps is the number of gradients in one attack.
const Steps = 20

const maxNorm = 1e6

// Attacker attacks one model. Distances are Euclidean, over all values of an image from 0 to 1.
type Attacker struct {
	model       models.Generator
	computation models.Computation
	ascent      ascent
	perturb     *engine.Function // adds δ to images
	sampler     *sampler         // nil if the model samples no η
}

// New returns the attacker of a model.
func New(m models.Generator) (*Attacker, error) {
	c, err := models.ComputationOf(m)
	if err != nil {
		return nil, err
	}
	perturb := engine.NewFunction(c.Backend, nil, func(_ *model.Scope, in []*graph.Node) *graph.Node {
		images, delta := in[0], in[1]
		return graph.Add(engine.Unit(images), graph.Reshape(delta, images.Shape().Dimensions...))
	})
	return &Attacker{
		model: m, computation: c, ascent: newAscent(c, c.Build, onImages), perturb: perturb, sampler: newSampler(c),
	}, nil
}

// target is a batch of inputs under an intervention.
type target struct {
	x          *tensors.Tensor
	set, value *tensors.Tensor // the two inputs of do
	rngs       []*rand.Rand    // one for each image, seeded by its pixels
	start      *tensors.Tensor // the direction that the search starts from
}

func (a *Attacker) newTarget(images []*picture.Image, do dataset.Do) (*target, error) {
	set, value, err := a.computation.DoInputs(engine.BatchSize, do)
	if err != nil {
		return nil, err
	}
	info := a.model.Info()
	t := &target{x: engine.Pack(images, engine.BatchSize, info.W, info.H), set: set, value: value}
	for _, image := range images {
		t.rngs = append(t.rngs, seed.Rand(info.Seed, "attack", store.Hash(image.Pix)))
	}
	t.start = randomStart(t.rngs, 3*info.W*info.H)
	return t, nil
}

func (t *target) free() { engine.Free(t.x, t.set, t.value, t.start) }

// sameRadius is one radius for each image of the target.
func (t *target) sameRadius(radius float64) []float64 {
	return slices.Repeat([]float64{radius}, len(t.rngs))
}

// inBatches runs work on every batch of the images, and collects its results.
func inBatches[T any](
	ctx context.Context, images []*picture.Image, work func(batch []*picture.Image) ([]T, error),
) ([]T, error) {
	batches := slices.Collect(slices.Chunk(images, engine.BatchSize))
	all, err := parallel.Map(ctx, len(batches), func(i int) ([]T, error) { return work(batches[i]) })
	return slices.Concat(all...), err
}

// Batch attacks up to a batch of images with perturbations of at most the given norm. It returns them
// perturbed, as floats on the device, and how far each one's counterfactual under do has moved.
func (a *Attacker) Batch(
	ctx context.Context, images []*picture.Image, do dataset.Do, norm float64,
) (perturbed *tensors.Tensor, damage []float64, err error) {
	if !(norm >= 0 && norm < maxNorm) {
		return nil, nil, fmt.Errorf("the norm of a perturbation must be from 0 to 10⁶, not %v", norm)
	}
	t, err := a.newTarget(images, do)
	if err != nil {
		return nil, nil, err
	}
	defer t.free()
	delta, damage, err := a.ascent.search(ctx, t, t.sameRadius(norm), Steps)
	if err != nil {
		return nil, nil, err
	}
	defer engine.Free(delta)
	perturbed, err = a.perturb.Call(ctx, t.x, delta)
	return perturbed, damage, err
}

// Found is the worst perturbation that an attack found for an image.
type Found struct {
	// Image is the perturbed image and Drawn its counterfactual, both rounded to 8 bits only for show.
	Image, Drawn *picture.Image
	Damage       float64 // the distance of Drawn from the clean image's counterfactual
}

// Worst is [Attacker.Batch] for any number of images. An empty do attacks the reconstruction.
func (a *Attacker) Worst(ctx context.Context, images []*picture.Image, do dataset.Do, norm float64) ([]Found, error) {
	return inBatches(ctx, images, func(batch []*picture.Image) ([]Found, error) {
		perturbed, damage, err := a.Batch(ctx, batch, do, norm)
		if err != nil {
			return nil, err
		}
		defer engine.Free(perturbed)
		inputs, err := engine.Unpack(perturbed, len(batch))
		if err != nil {
			return nil, err
		}
		drawn, err := models.Pictures(ctx, a.model, perturbed, len(batch), do)
		if err != nil {
			return nil, err
		}
		found := make([]Found, len(batch))
		for i := range found {
			found[i] = Found{Image: inputs[i], Drawn: drawn[0][i], Damage: damage[i]}
		}
		return found, nil
	})
}

// Reconstructions attacks a model's reconstructions of the images, with perturbations whose root mean square is
// the given number of grey levels. It returns the perturbed images, and what the model draws for them.
func Reconstructions(
	ctx context.Context, m models.Generator, images []*picture.Image, levels float64,
) (perturbed, drawn []*picture.Image, err error) {
	a, err := New(m)
	if err != nil {
		return nil, nil, err
	}
	all, err := a.Worst(ctx, images, nil, levels*margin.Level(3*m.Info().W*m.Info().H))
	for _, found := range all {
		perturbed = append(perturbed, found.Image)
		drawn = append(drawn, found.Drawn)
	}
	return perturbed, drawn, err
}
