package smooth

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/internal/seed"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

const channels = 3

// PairsInBatch is the number of pairs that one call of a model runs.
const PairsInBatch = engine.BatchSize / 2

// Pairs draws independent pairs of runs of a smoothed model at one image. It is for one goroutine.
type Pairs struct {
	model Model
	image *picture.Image
	clean []float32
	rng   *rand.Rand
}

// Pairs returns the pairs of an image. Their noise follows from the seed, the image's name and the purpose,
// so an attack never meets the draws that a certificate was made from.
func (m Model) Pairs(image *picture.Image, purpose string) *Pairs {
	return &Pairs{model: m, image: image, clean: Values(image), rng: seed.Rand(m.Seed, purpose, image.Name)}
}

// Distances draws n more pairs, and returns ‖G(x) − G(x)‖₂ of each, by intervention.
// The interventions share the noise, so that the model encodes each run once.
func (p *Pairs) Distances(ctx context.Context, n int, dos ...dataset.Do) ([][]float32, error) {
	return p.DistancesFrom(ctx, p.clean, n, dos...)
}

// DistancesFrom is [Pairs.Distances] for ‖G(x + δ) − G(x)‖₂. perturbed holds the [Values] of x + δ.
func (p *Pairs) DistancesFrom(
	ctx context.Context, perturbed []float32, n int, dos ...dataset.Do,
) ([][]float32, error) {
	if len(dos) == 0 {
		dos = []dataset.Do{nil}
	}
	size := len(p.clean)
	batch := tensors.FromShape(shapes.Make(dtypes.Float32, engine.BatchSize, p.image.H, p.image.W, channels))
	defer engine.Free(batch)

	distances := make([][]float32, len(dos))
	for done := 0; done < n; done += PairsInBatch {
		pairs := min(PairsInBatch, n-done)
		tensors.MustMutableFlatData(batch, func(values []float32) {
			for pair := range slices.Chunk(values[:2*pairs*size], 2*size) {
				p.model.AddNoise(pair[:size], perturbed, p.rng)
				p.model.AddNoise(pair[size:], p.clean, p.rng)
			}
		})
		measure := func(k int, drawn *tensors.Tensor) error {
			return readValues(drawn, func(values []float32) {
				for pair := range slices.Chunk(values[:2*pairs*size], 2*size) {
					distances[k] = append(distances[k], distance(pair[:size], pair[size:]))
				}
			})
		}
		// Every run has the image's name, and so the same draws for its binary and categorical children.
		names := slices.Repeat([]string{p.image.Name}, 2*pairs)
		if err := models.Generate(ctx, p.model.Base, batch, names, dos, measure); err != nil {
			return nil, p.model.blame(err)
		}
	}
	isNaN := func(distance float32) bool { return math.IsNaN(float64(distance)) }
	if slices.ContainsFunc(slices.Concat(distances...), isNaN) {
		return nil, p.model.blame(errors.New("the network drew pixels that are not numbers"))
	}
	return distances, nil
}

// distance is ‖a − b‖₂ of two images. Each channel has a sum of its own, so that the additions overlap in time.
func distance(a, b []float32) float32 {
	var red, green, blue float64
	b = b[:len(a)]
	for k := 0; k+2 < len(a); k += channels {
		r := float64(a[k] - b[k])
		g := float64(a[k+1] - b[k+1])
		b := float64(a[k+2] - b[k+2])
		red += r * r
		green += g * g
		blue += b * b
	}
	return float32(math.Sqrt(red + green + blue))
}
