// Package attack is the empirical side of a margin: it follows a model's gradient to
// the perturbation of a given norm that moves its counterfactual most.
package attack

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/parallel"
	"cfrlab/internal/seed"
	"cfrlab/internal/store"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
)

// Version must change with what an attack finds, because stored results are found by it.
const Version = 1

// Steps is the number of gradients in one attack.
const Steps = 20

// Attacker attacks one model. Distances are Euclidean, over all values of an image from 0 to 1.
type Attacker struct {
	model   *models.Model
	climber climber
	add     *neural.Function
	sampled *sampler // nil if the model samples no η
}

// New returns the attacker of m.
func New(m *models.Model) (*Attacker, error) {
	redraw, err := m.Differentiable()
	if err != nil {
		return nil, err
	}
	add := neural.NewFunction(m.Backend, nil, func(_ *model.Scope, in []*graph.Node) *graph.Node {
		return graph.Add(neural.Unit(in[0]), graph.Reshape(in[1], in[0].Shape().Dimensions...))
	})
	return &Attacker{m, newClimber(m, redraw, true), add, newSampler(m)}, nil
}

// target is a batch of images under an intervention.
type target struct {
	at    []*tensors.Tensor // the images, and the two inputs of do
	rngs  []*rand.Rand      // each follows from its image's pixels
	start *tensors.Tensor
}

func aim(m *models.Model, images []*picture.Image, do dataset.Do) (t target, err error) {
	info := m.Config.Data.Info()
	if t.at, err = m.Action(neural.BatchSize, do); err != nil {
		return t, err
	}
	for _, image := range images {
		t.rngs = append(t.rngs, seed.Rand(m.Config.Seed, "attack", store.Hash(image.Pix)))
	}
	t.at, t.start = slices.Insert(t.at, 0, neural.Pack(images, neural.BatchSize, info.W, info.H)), signs(t.rngs, 3*info.W*info.H)
	return t, nil
}

func (t target) free() { neural.Free(append(t.at, t.start)...) }

// each runs work on every batch of the images, and collects its results.
func each[T any](ctx context.Context, images []*picture.Image, work func(batch []*picture.Image) ([]T, error)) ([]T, error) {
	batches := slices.Collect(slices.Chunk(images, neural.BatchSize))
	all, err := parallel.Map(ctx, len(batches), func(i int) ([]T, error) { return work(batches[i]) })
	return slices.Concat(all...), err
}

// Batch attacks up to a batch of images with perturbations of at most the given norm. It returns them
// perturbed, as floats on the device, and how far each one's counterfactual under do has moved.
func (a *Attacker) Batch(ctx context.Context, images []*picture.Image, do dataset.Do, norm float64) (*tensors.Tensor, []float64, error) {
	if !(norm >= 0 && norm < 1e6) {
		return nil, nil, fmt.Errorf("the norm of a perturbation must be from 0 to 10⁶, not %v", norm)
	}
	t, err := aim(a.model, images, do)
	if err != nil {
		return nil, nil, err
	}
	defer t.free()
	delta, damage, err := a.climber.climb(ctx, t.at, t.start, slices.Repeat([]float64{norm}, len(images)), Steps)
	if err != nil {
		return nil, nil, err
	}
	defer neural.Free(delta)
	perturbed, err := a.add.Call(ctx, t.at[0], delta)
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
	return each(ctx, images, func(batch []*picture.Image) ([]Found, error) {
		perturbed, damage, err := a.Batch(ctx, batch, do, norm)
		if err != nil {
			return nil, err
		}
		defer neural.Free(perturbed)
		inputs, err := neural.Unpack(perturbed, len(batch))
		if err != nil {
			return nil, err
		}
		drawn, err := a.model.Redraw(ctx, perturbed, len(batch), do)
		found := make([]Found, len(drawn))
		for i := range found {
			found[i] = Found{inputs[i], drawn[i], damage[i]}
		}
		return found, err
	})
}
