// Package smooth adds Gaussian noise to the input of any model, which makes its margin certifiable by sampling:
//
//	G(x) = F(x + σ·ξ),  with ξ standard normal in each value, also of a grey image
//
// The noise is not clipped. A model that clips or rounds its input is still a function of the noisy image, so it
// is as valid an F as any other.
//
// Read smooth.go first, for G, and then pairs.go, which samples the distances that [margin.Smoothing] certifies from.
package smooth

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/internal/seed"
	"cfrlab/internal/store"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

// Version must change with the draws, because stored results are found by it.
const Version = 1

// Model is the smoothed model G. It is a [models.Generator], so its quality is measured like any other's.
type Model struct {
	Base  models.Generator // F
	Sigma float64
	Seed  int64 // of the noise
}

// Info implements [models.Generator].
func (m Model) Info() models.Info {
	info := m.Base.Info()
	if info.Key != "" {
		info.Key += fmt.Sprintf(", smoothing %d with σ = %v, seed %d", Version, m.Sigma, m.Seed)
	}
	return info
}

// Generate implements [models.Generator], with one draw of noise for each image. The draw follows from the image's
// values, so the same image gives the same answer.
func (m Model) Generate(ctx context.Context, batch *tensors.Tensor, n int, dos []dataset.Do, use models.Use) error {
	noisy := tensors.FromShape(shapes.Make(dtypes.Float32, batch.Shape().Dimensions...))
	defer engine.Free(noisy)
	var rngs []*rand.Rand
	err := batch.ConstBytes(func(data []byte) {
		size := len(data) / batch.Shape().Dim(0)
		for i := range n {
			rngs = append(rngs, seed.Rand(m.Seed, "smoothing", store.Hash(data[i*size:][:size])))
		}
	})
	if err != nil {
		return err
	}
	err = readValues(batch, func(clean []float32) {
		size := len(clean) / batch.Shape().Dim(0)
		tensors.MustMutableFlatData(noisy, func(values []float32) {
			for i, rng := range rngs {
				m.AddNoise(values[i*size:][:size], clean[i*size:][:size], rng)
			}
		})
	})
	if err != nil {
		return err
	}
	return m.blame(m.Base.Generate(ctx, noisy, n, dos, use))
}

// blame says that an error came from a noisy input, since the model may well run on a clean one.
func (m Model) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("with noise of σ = %v added to the input: %w", m.Sigma, err)
}

// AddNoise writes the values of an image with one draw of the noise to noisy.
func (m Model) AddNoise(noisy, clean []float32, rng *rand.Rand) {
	for k, value := range clean {
		noisy[k] = value + float32(m.Sigma*rng.NormFloat64())
	}
}

// Values returns the values of an image, from 0 to 1.
func Values(image *picture.Image) []float32 { return unit(image.Pix) }

func unit(levels []uint8) []float32 {
	values := make([]float32, len(levels))
	for k, level := range levels {
		values[k] = float32(level) / 255
	}
	return values
}

// readValues hands a batch of bytes or floats to read, as floats from 0 to 1. read must not keep them.
func readValues(batch *tensors.Tensor, read func(values []float32)) error {
	if batch.DType() == dtypes.Uint8 {
		return tensors.ConstFlatData(batch, func(levels []uint8) { read(unit(levels)) })
	}
	return tensors.ConstFlatData(batch, read)
}
