package grid

import (
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/internal/parallel"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

// packer turns the clean images of some items into the batch that the models are given.
type packer func(ctx context.Context, items []int, images []*picture.Image) (*tensors.Tensor, error)

func (g *Grid) packClean(_ context.Context, _ []int, images []*picture.Image) (*tensors.Tensor, error) {
	info := g.set.Info()
	return engine.Pack(images, engine.BatchSize, info.W, info.H), nil
}

// corrupted returns the images of some items under a cell's corruption, which is not the attack.
func (g *Grid) corrupted(ctx context.Context, c *Cell, items []int, images []*picture.Image) ([]*picture.Image, error) {
	return parallel.Map(ctx, len(items), func(k int) (*picture.Image, error) {
		return c.Kind.Apply(ctx, images[k], c.Severity, g.Seed, g.set.Item(items[k]).Name)
	})
}

func (g *Grid) packCorrupted(c *Cell) packer {
	return func(ctx context.Context, items []int, images []*picture.Image) (*tensors.Tensor, error) {
		corrupted, err := g.corrupted(ctx, c, items, images)
		if err != nil {
			return nil, err
		}
		return g.packClean(ctx, items, corrupted)
	}
}

// packAttacked perturbs the images so as to move one probe's counterfactuals most.
func (g *Grid) packAttacked(c *Cell, p *Probe) packer {
	info := g.set.Info()
	norm := corrupt.AttackLevels[c.Severity-1] * margin.Level(3*info.W*info.H)
	return func(ctx context.Context, _ []int, images []*picture.Image) (*tensors.Tensor, error) {
		attacker, err := g.attackers[p.Model]()
		if err != nil {
			return nil, err
		}
		perturbed, _, err := attacker.Batch(ctx, images, p.Do, norm)
		return perturbed, err
	}
}

// eachBatch reads the images of the items, and hands them to use a batch at a time, with the batch's items.
func (g *Grid) eachBatch(
	ctx context.Context, items []int, pack packer, use func(batch *tensors.Tensor, chunk []int) error,
) error {
	for chunk := range slices.Chunk(items, engine.BatchSize) {
		images, err := dataset.Images(ctx, g.set, chunk)
		if err != nil {
			return err
		}
		batch, err := pack(ctx, chunk, images)
		if err != nil {
			return err
		}
		err = use(batch, chunk)
		engine.Free(batch)
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *Grid) namesOf(items []int) (names []string) {
	for _, i := range items {
		names = append(names, g.set.Item(i).Name)
	}
	return names
}

// byModel cuts a list of probes into those of each model.
func byModel(probes []*Probe) (groups [][]*Probe) {
	for k, p := range probes {
		if k == 0 || p.Model != probes[k-1].Model {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], p)
	}
	return groups
}

func dosOf(probes []*Probe) (dos []dataset.Do) {
	for _, p := range probes {
		dos = append(dos, p.Do)
	}
	return dos
}

// extract returns, for each probe, the features of the items' counterfactuals. A model gets all of its
// interventions in one request, so it encodes each batch once. Only the features leave the device.
func (g *Grid) extract(ctx context.Context, items []int, probes []*Probe, pack packer) ([][][]float64, error) {
	rows := make([][][]float64, len(probes))
	err := g.eachBatch(ctx, items, pack, func(batch *tensors.Tensor, chunk []int) error {
		names := g.namesOf(chunk)
		first := 0 // the position in probes of the model's first
		for _, own := range byModel(probes) {
			extract := func(k int, drawn *tensors.Tensor) error {
				features, err := g.extractor.Extract(ctx, drawn, len(chunk))
				rows[first+k] = append(rows[first+k], features...)
				return err
			}
			if err := models.Generate(ctx, own[0].Model.Generator, batch, names, dosOf(own), extract); err != nil {
				return err
			}
			first += len(own)
		}
		return nil
	})
	return rows, err
}

// extractAll is [Grid.extract] for all the test images.
func (g *Grid) extractAll(ctx context.Context, probes []*Probe, pack packer) ([][][]float64, error) {
	return g.extract(ctx, g.Items, probes, pack)
}

// extractCell is [Grid.extractAll] in a cell. Each probe has an attack of its own, and shares any other corruption.
func (g *Grid) extractCell(ctx context.Context, c *Cell, probes []*Probe) ([][][]float64, error) {
	if !c.Kind.IsAttack() {
		return g.extractAll(ctx, probes, g.packCorrupted(c))
	}
	var rows [][][]float64
	for _, p := range probes {
		own, err := g.extractAll(ctx, []*Probe{p}, g.packAttacked(c, p))
		if err != nil {
			return nil, err
		}
		rows = append(rows, own...)
	}
	return rows, nil
}

// Ask puts to the models every request that measuring the grid from an empty store would, and ignores the answers.
func (g *Grid) Ask(ctx context.Context) error {
	cells, err := g.Load(ctx)
	if err != nil {
		return err
	}
	packers := []packer{g.packClean}
	for _, c := range cells {
		packers = append(packers, g.packCorrupted(c))
	}
	ignore := func(int, *tensors.Tensor) error { return nil }
	return parallel.For(ctx, len(packers), func(i int) error {
		return g.eachBatch(ctx, g.Items, packers[i], func(batch *tensors.Tensor, chunk []int) error {
			for _, own := range byModel(g.Probes) {
				if err := own[0].Model.Generate(ctx, batch, len(chunk), dosOf(own), ignore); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
