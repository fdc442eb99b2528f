package grid

import (
	"context"
	"fmt"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/identity"
	"cfrlab/internal/parallel"
	"cfrlab/internal/store"
	"cfrlab/lib/attack"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/progress"
)

// version must change with the way a distance is measured.
const version = 2

// A user's corruption, model or extractor has no key that can be trusted. In a cell's key it is represented by a
// fingerprint: a hash of its outputs on the cell's own first images. Clean images would not be enough, since a new
// defence may change only what a model does with corrupted ones.

// corruptionImages is the number of images in a corruption's fingerprint.
const corruptionImages = 32

// Load returns the cells, with the measurements that the store has.
func (g *Grid) Load(ctx context.Context) ([]*Cell, error) {
	clean, err := g.cleanFingerprints(ctx)
	if err != nil {
		return nil, err
	}
	return parallel.Map(ctx, len(g.Corruptions)*len(g.Severities), func(i int) (*Cell, error) {
		c := g.newCell(g.Corruptions[i/len(g.Severities)], g.Severities[i%len(g.Severities)])
		if err := g.findKeys(ctx, c, clean); err != nil {
			return nil, fmt.Errorf("%s at severity %d: %w", c.Kind.Name, c.Severity, err)
		}
		for p, key := range c.Keys {
			m, found, err := store.Load[measurement](ctx, key)
			if err != nil {
				return nil, err
			}
			if found {
				c.measured[p] = m
			}
		}
		return c, nil
	})
}

// cleanFingerprints takes the fingerprints on clean images twice, and marks the probes that are random.
func (g *Grid) cleanFingerprints(ctx context.Context) (map[*Probe]string, error) {
	first, err := g.fingerprints(ctx, g.packClean)
	if err != nil {
		return nil, err
	}
	second, err := g.fingerprints(ctx, g.packClean)
	for _, p := range g.Probes {
		p.Random = p.Model.Random || first[p] != second[p]
	}
	return first, err
}

// findKeys fills in the keys of a cell, given the fingerprints on clean images.
func (g *Grid) findKeys(ctx context.Context, c *Cell, clean map[*Probe]string) error {
	kindKey, repeats, err := g.corruptionKey(ctx, c)
	if err != nil || !repeats {
		return err
	}
	var corrupted map[*Probe]string
	if !c.Kind.IsAttack() { // which follows from the model, and that has a key of its own if it has gradients
		if corrupted, err = g.fingerprints(ctx, g.packCorrupted(c)); err != nil {
			return err
		}
	}
	for _, p := range g.Probes {
		if p.Random {
			continue
		}
		modelKey := p.Model.StoreKey(g.Data, g.Seed)
		parts := []any{version, modelKey, g.extractor.Key(), g.Metric, len(g.Items), p.Do, kindKey, c.Severity}
		if clean[p] != "" {
			parts = append(parts, clean[p], corrupted[p])
		}
		if g.Subjects != nil { // which a stored interval depends on
			parts = append(parts, g.Subjects)
		}
		if c.Keys[p], err = store.NewKey("cell", parts...); err != nil {
			return err
		}
	}
	return nil
}

// corruptionKey identifies a cell's corruption, and says whether that gives the same images each time.
func (g *Grid) corruptionKey(ctx context.Context, c *Cell) (key string, repeats bool, err error) {
	if c.Kind.IsAttack() {
		return fmt.Sprint(c.Kind.Key(), " ", attack.Version), true, nil
	}
	if key := c.Kind.Key(); key != "" {
		return key, true, nil
	}
	items := g.Items[:min(corruptionImages, len(g.Items))]
	images, err := dataset.Images(ctx, g.set, items)
	if err != nil {
		return "", false, err
	}
	var hashes [2]string
	for run := range hashes {
		corrupted, err := g.corrupted(ctx, c, items, images)
		if err != nil {
			return "", false, err
		}
		for _, image := range corrupted {
			hashes[run] += store.Hash(image.Pix)
		}
	}
	if hashes[0] != hashes[1] && c.Severity == g.Severities[len(g.Severities)-1] {
		progress.Notice(ctx, "%s gives other images each time, so its results are not stored and will not repeat: "+
			"take its random numbers from rng", c.Kind.Name)
	}
	return hashes[0], hashes[0] == hashes[1], nil
}

// fingerprints returns one for each probe whose model or extractor needs it, on the first few images.
func (g *Grid) fingerprints(ctx context.Context, pack packer) (map[*Probe]string, error) {
	items := g.Items[:min(identity.Images, len(g.Items))]
	found := map[*Probe]string{}
	for _, own := range byModel(g.Probes) {
		if !own[0].Model.ByAnswers {
			continue
		}
		err := g.eachBatch(ctx, items, pack, func(batch *tensors.Tensor, chunk []int) error {
			answers, err := identity.Answers(ctx, own[0].Model, batch, len(chunk), dosOf(own))
			for k, p := range own {
				found[p] = answers[k]
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if !features.UserDefined(g.extractor) {
		return found, nil
	}
	rows, err := g.extract(ctx, items, g.Probes, pack)
	for k, p := range g.Probes {
		found[p] += store.Hash(fmt.Append(nil, rows[k]))
	}
	return found, err
}
