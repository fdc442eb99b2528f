// Package grid measures the cells of a study. For a model F, an intervention do and a corruption T, a cell is
//
//	distance(features(F(T(x), do)), features(F(x, do)))
//
// over the test images x. Each cell is stored as soon as it is measured.
//
// Start with plan.go, which says what a study consists of, and then grid.go.
package grid

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"cfrlab/internal/identity"
	"cfrlab/internal/parallel"
	"cfrlab/internal/store"
	"cfrlab/lib/attack"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/metric"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
	"cfrlab/lib/verdict"
)

// featureBudget bounds the bytes of clean features that a grid holds, and again those of corrupted ones.
const featureBudget = 1 << 30

// Grid is the cells of all models on one seed. The models share each corrupted image.
type Grid struct {
	Plan
	Seed   int64
	Probes []*Probe // those of one model are together

	extractor features.Extractor
	set       dataset.Set // Data, with its images kept at hand
	bootstrap func() *verdict.Bootstrap
	attackers map[*identity.Model]func() (*attack.Attacker, error)
}

// Probe is one case of an intervention on one model.
type Probe struct {
	Model *identity.Model
	results.Case

	// Random says that the model or the extractor answers differently each time. [Grid.Load] sets it.
	Random bool
	// Floor is then the distance between two passes over the clean images. [Grid.Measure] sets it.
	Floor float64

	clean *metric.Reference // the features of the clean images' counterfactuals, while they are needed
}

// Cell is one corruption at one severity.
type Cell struct {
	Kind     corrupt.Kind
	Severity int
	// Keys has the place in the store of each probe's result, unless that may not be stored.
	Keys map[*Probe]store.Key

	measured map[*Probe]measurement
}

// measurement is what the store keeps of a probe in a cell.
type measurement struct {
	metric.Measurement
	Interval [2]float64
}

// New returns the grid of the probes on a seed.
func New(p Plan, extractor features.Extractor, probes []*Probe, seed int64) *Grid {
	g := &Grid{Plan: p, Seed: seed, Probes: probes, extractor: extractor, set: dataset.Remember(p.Data)}
	g.bootstrap = sync.OnceValue(func() *verdict.Bootstrap { return verdict.NewBootstrap(len(p.Items), p.Subjects...) })
	g.attackers = map[*identity.Model]func() (*attack.Attacker, error){}
	for _, probe := range probes {
		g.attackers[probe.Model] = sync.OnceValues(func() (*attack.Attacker, error) {
			return attack.New(probe.Model.Generator)
		})
	}
	return g
}

func (g *Grid) newCell(kind corrupt.Kind, severity int) *Cell {
	if g.Data.Info().Grey {
		kind = kind.Grey()
	}
	return &Cell{Kind: kind, Severity: severity, Keys: map[*Probe]store.Key{}, measured: map[*Probe]measurement{}}
}

// Measure returns a row for each probe in each cell. It measures those that the store lacks.
func (g *Grid) Measure(ctx context.Context) ([]results.Row, error) {
	cells, err := g.Load(ctx)
	if err != nil {
		return nil, err
	}
	if err := g.fill(ctx, cells); err != nil {
		return nil, err
	}
	var rows []results.Row
	for _, p := range g.Probes {
		for _, c := range cells {
			m := c.measured[p]
			rows = append(rows, results.Row{
				Model: p.Model.Info().Name, Seed: g.Seed, Intervention: p.Intervention, C: p.C, Value: p.Value,
				Corruption: c.Kind.Name, Severity: c.Severity, Distance: m.Distance,
				Low: results.Known(m.Interval[0]), High: results.Known(m.Interval[1]), Influence: m.Influence,
			})
		}
	}
	return rows, nil
}

// Missing returns those of the probes that any of the cells lacks.
func Missing(probes []*Probe, cells ...*Cell) (missing []*Probe) {
	for _, p := range probes {
		lacks := func(c *Cell) bool {
			_, has := c.measured[p]
			return !has
		}
		if slices.ContainsFunc(cells, lacks) {
			missing = append(missing, p)
		}
	}
	return missing
}

// Dimensions is the length of the features.
func (g *Grid) Dimensions(ctx context.Context) (int, error) {
	images, err := dataset.Images(ctx, g.set, g.Items[:1])
	if err != nil {
		return 0, err
	}
	rows, err := features.Of(ctx, g.extractor, images)
	if err != nil {
		return 0, err
	}
	return len(rows[0]), nil
}

// fill measures what the cells lack. Probes go together as far as their features fit the budget.
func (g *Grid) fill(ctx context.Context, cells []*Cell) error {
	todo := Missing(g.Probes, cells...)
	if len(todo) == 0 {
		return nil
	}
	d, err := g.Dimensions(ctx)
	if err != nil {
		return err
	}
	const bytesPerFeature = 2 * 8 // a float64, and the metric's copy of it
	probesAtOnce := max(1, featureBudget/(bytesPerFeature*len(g.Items)*max(d, 1)))
	done := 0
	for _, c := range cells {
		done += len(c.measured)
	}
	title := fmt.Sprintf("measuring the grid (seed %d) on the %s backend", g.Seed, g.Backend)
	task := progress.Start(ctx, title, done, len(cells)*len(g.Probes))
	for group := range slices.Chunk(todo, probesAtOnce) {
		if err := g.measureClean(ctx, group); err != nil {
			return err
		}
		// Whole cells run side by side, so that one's corruption overlaps another's networks.
		err = parallel.AtMost(ctx, probesAtOnce/len(group), len(cells), func(i int) error {
			if err := g.fillCell(ctx, cells[i], Missing(group, cells[i]), task); err != nil {
				return fmt.Errorf("%s at severity %d: %w", cells[i].Kind.Name, cells[i].Severity, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
		for _, p := range group {
			p.clean = nil
		}
	}
	return nil
}

// measureClean gives each probe its reference, and a random one its floor too.
func (g *Grid) measureClean(ctx context.Context, probes []*Probe) error {
	clean, err := g.extractAll(ctx, probes, g.packClean)
	if err != nil {
		return err
	}
	var random []*Probe
	for k, p := range probes {
		if p.clean, err = g.Metric.Against(clean[k]); err != nil {
			return p.blame(err)
		}
		if p.Random {
			random = append(random, p)
		}
	}
	if len(random) == 0 {
		return nil
	}
	again, err := g.extractAll(ctx, random, g.packClean)
	if err != nil {
		return err
	}
	for k, p := range random {
		floor, err := p.clean.Measure(again[k])
		if err != nil {
			return p.blame(err)
		}
		p.Floor = floor.Distance
	}
	return nil
}

func (p *Probe) blame(err error) error {
	return fmt.Errorf("the counterfactuals of %s: %w", p.Model.Info().Name, err)
}

func (g *Grid) fillCell(ctx context.Context, c *Cell, probes []*Probe, task *progress.Task) error {
	if len(probes) == 0 {
		return nil
	}
	corrupted, err := g.extractCell(ctx, c, probes)
	if err != nil {
		return err
	}
	for k, p := range probes {
		m, err := p.clean.Measure(corrupted[k])
		if err != nil {
			return p.blame(err)
		}
		c.measured[p] = measurement{Measurement: m, Interval: results.Interval(g.bootstrap(), m.Distance, m.Influence)}
		if key, storable := c.Keys[p]; storable {
			if err := store.Save(key, c.measured[p]); err != nil {
				return err
			}
		}
	}
	task.Add(len(probes))
	return nil
}
