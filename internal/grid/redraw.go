package grid

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
)

// redrawnImages is the number of images that [Grid.Redraw] returns.
const redrawnImages = 4

// Redraw shows one of the grid's rows in pictures. It takes the batch that holds the test image which adds most to
// the row's distance, and returns those of its images that add most.
//
// It runs that whole batch, as measuring did. So the images are the ones that were measured, and a model on
// another machine gets no request that it has not answered.
func (g *Grid) Redraw(ctx context.Context, row results.Row) (results.Drift, error) {
	probe := slices.IndexFunc(g.Probes, func(p *Probe) bool {
		sameCase := p.Intervention == row.Intervention && p.C == row.C && p.Value == row.Value
		return sameCase && p.Model.Info().Name == row.Model
	})
	kind := slices.IndexFunc(g.Corruptions, func(k corrupt.Kind) bool { return k.Name == row.Corruption })
	inGrid := probe >= 0 && kind >= 0 && slices.Contains(g.Severities, row.Severity)
	if !inGrid || row.Seed != g.Seed || len(row.Influence) != len(g.Items) {
		return results.Drift{}, errors.New("only a row of the study's last seed can be drawn again")
	}
	p := g.Probes[probe]
	c := g.newCell(g.Corruptions[kind], row.Severity)
	packCorrupted := g.packCorrupted(c)
	if c.Kind.IsAttack() {
		packCorrupted = g.packAttacked(c, p)
	}

	worst := slices.Index(row.Influence, slices.Max(row.Influence))
	start := worst - worst%engine.BatchSize
	end := min(start+engine.BatchSize, len(g.Items))
	items := g.Items[start:end]
	clean, fromClean, err := g.draw(ctx, items, p, g.packClean)
	if err != nil {
		return results.Drift{}, err
	}
	corrupted, fromCorrupted, err := g.draw(ctx, items, p, packCorrupted)
	if err != nil {
		return results.Drift{}, err
	}
	var d results.Drift
	for _, k := range largest(row.Influence[start:end], redrawnImages) {
		d.Names = append(d.Names, g.set.Item(items[k]).Name)
		d.Clean = append(d.Clean, clean[k])
		d.Corrupted = append(d.Corrupted, corrupted[k])
		d.FromClean = append(d.FromClean, fromClean[k])
		d.FromCorrupted = append(d.FromCorrupted, fromCorrupted[k])
	}
	return d, nil
}

// draw returns what a model is given for one batch of items, and what it draws under the probe's intervention.
func (g *Grid) draw(
	ctx context.Context, items []int, p *Probe, pack packer,
) (inputs, outputs []*picture.Image, err error) {
	own := slices.DeleteFunc(slices.Clone(g.Probes), func(other *Probe) bool { return other.Model != p.Model })
	keep := func(k int, drawn *tensors.Tensor) (err error) {
		if own[k] == p {
			outputs, err = engine.Unpack(drawn, len(items))
		}
		return err
	}
	err = g.eachBatch(ctx, items, pack, func(batch *tensors.Tensor, _ []int) (err error) {
		if inputs, err = engine.Unpack(batch, len(items)); err != nil {
			return err
		}
		return models.Generate(ctx, p.Model.Generator, batch, g.namesOf(items), dosOf(own), keep)
	})
	return inputs, outputs, err
}

// largest returns the positions of the count largest values, the largest first.
func largest(values []float32, count int) []int {
	positions := make([]int, len(values))
	for k := range positions {
		positions[k] = k
	}
	slices.SortStableFunc(positions, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return positions[:min(count, len(positions))]
}
