// Package identity finds the key under which the results of a model may be stored.
//
// A user's model often has no key of its own. Its name is not one, as weights are retrained under one file name.
// Nor is a hash of the program, as a closure can capture a parameter. Such a model is identified by what it
// does: by a hash of its answers on a few images.
package identity

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/internal/store"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
)

// Images is the number of images that a model's answers are hashed on.
const Images = 4

// Model is a model with its identity.
type Model struct {
	models.Generator
	// Key is the model's own, or else the hash of its answers on clean test images.
	Key string
	// ByAnswers says that Key is such a hash. It then does not cover what the model does with other inputs.
	ByAnswers bool
	// Random says that the model answered differently twice. None of its results may be stored.
	Random bool
}

// Of identifies a model on a data set. c is a value that its variables will be set to.
func Of(ctx context.Context, g models.Generator, set dataset.Set, c float64) (Model, error) {
	if key := g.Info().Key; key != "" {
		return Model{Generator: g, Key: key}, nil
	}
	items := dataset.Select(set, dataset.Test, Images)
	images, err := dataset.Images(ctx, set, items)
	if err != nil {
		return Model{}, err
	}
	info := set.Info()
	batch := engine.Pack(images, engine.BatchSize, info.W, info.H)
	defer engine.Free(batch)

	// Each variable is set to c, and to a value from the labels in case c is a special one, such as 0.
	// A category is set to each of its values.
	dos := []dataset.Do{nil}
	if !g.Info().NoDo {
		labels := dataset.Labels(set, items)[0]
		for v, variable := range info.Variables {
			if variable.IsCategory() {
				dos = append(dos, dataset.SweepValues(nil, variable)...)
			} else {
				dos = append(dos, dataset.Do{variable.Name: c}, dataset.Do{variable.Name: labels[v]})
			}
		}
	}
	first, err := Answers(ctx, g, batch, len(images), dos)
	if err != nil {
		return Model{}, err
	}
	second, err := Answers(ctx, g, batch, len(images), dos)
	if err != nil {
		return Model{}, err
	}
	key := store.Hash(fmt.Append(nil, first))
	return Model{Generator: g, Key: key, ByAnswers: true, Random: !slices.Equal(first, second)}, nil
}

// Answers hashes what a model draws for the first n images of a batch, under each intervention.
func Answers(
	ctx context.Context, g models.Generator, batch *tensors.Tensor, n int, dos []dataset.Do,
) ([]string, error) {
	hashes := make([]string, len(dos))
	err := g.Generate(ctx, batch, n, dos, func(k int, drawn *tensors.Tensor) error {
		return drawn.ConstBytes(func(data []byte) {
			perImage := len(data) / drawn.Shape().Dim(0)
			sum := sha256.Sum256(data[:n*perImage])
			hashes[k] = hex.EncodeToString(sum[:])
		})
	})
	return hashes, err
}

// StoreKey stands for the model on a data set and a seed, in the key of a result.
// The key of a model that was trained on both covers them already.
func (m Model) StoreKey(set dataset.Set, seed int64) string {
	data, key := set.Info(), m.Key
	if info := m.Info(); info.DataKey != data.Key || info.Seed != seed {
		key = fmt.Sprint(m.Key, " on ", data.Key, ", seed ", seed)
	}
	if data.Grey { // corruptions, attacks and built-in models then give grey images
		key += ", grey"
	}
	return key
}
