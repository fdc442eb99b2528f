package study

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/parallel"
	"cfrlab/internal/store"
	"cfrlab/lib/attack"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/margin"
	"cfrlab/lib/metric"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
	"cfrlab/lib/verdict"
)

// gridVersion must change with the way a distance is measured.
const gridVersion = 2

// featureBudget bounds the bytes of clean features that a grid holds, and again those of corrupted ones.
const featureBudget = 1 << 30

// grid is the cells of all models of one seed, which share each corrupted image.
type grid struct {
	plan
	set       dataset.Set
	seed      int64
	probes    []*probe // those of one model are together
	bootstrap func() *verdict.Bootstrap
}

// probe is one intervention on one model.
type probe struct {
	model    *models.Model
	name     string
	c        float64
	do       dataset.Do
	clean    *metric.Reference
	attacker func() (*attack.Attacker, error)
}

// cell is one corruption at one severity.
type cell struct {
	kind     corrupt.Kind
	severity int
	keys     map[*probe]store.Key
	measured map[*probe]measurement
}

// measurement is what the store keeps of a probe in a cell.
type measurement struct {
	metric.Measurement
	Interval [2]float64
}

func newGrid(p plan, trained []*models.Model, seed int64) *grid {
	g := &grid{plan: p, set: dataset.Remember(p.Train.Data), seed: seed}
	g.bootstrap = sync.OnceValue(func() *verdict.Bootstrap { return verdict.NewBootstrap(len(p.items)) })
	for _, m := range trained {
		attacker := sync.OnceValues(func() (*attack.Attacker, error) { return attack.New(m) })
		for _, variables := range p.interventions {
			for _, c := range p.C {
				do := dataset.Do{}
				for _, name := range variables {
					do[name] = c
				}
				if m.Config.Intervenes() {
					g.probes = append(g.probes, &probe{model: m, name: results.Joint(variables...), c: c, do: do, attacker: attacker})
				}
			}
		}
		g.probes = append(g.probes, &probe{model: m, name: results.None, attacker: attacker})
	}
	return g
}

func (g *grid) measure(ctx context.Context) (rows []results.Row, err error) {
	cells, err := g.load(ctx)
	if err == nil {
		err = g.fill(ctx, cells)
	}
	for _, p := range g.probes {
		for _, c := range cells {
			m := c.measured[p]
			rows = append(rows, results.Row{
				Model: p.model.Config.Model, Seed: g.seed, Intervention: p.name, C: p.c, Corruption: c.kind.Name, Severity: c.severity,
				Distance: m.Distance, Low: results.Known(m.Interval[0]), High: results.Known(m.Interval[1]), Influence: m.Influence,
			})
		}
	}
	return rows, err
}

// load returns the cells with the measurements that the store has.
func (g *grid) load(ctx context.Context) ([]*cell, error) {
	return parallel.Map(ctx, len(g.Corruptions)*len(g.Severities), func(i int) (*cell, error) {
		c := &cell{g.Corruptions[i/len(g.Severities)], g.Severities[i%len(g.Severities)], map[*probe]store.Key{}, map[*probe]measurement{}}
		kindKey, err := c.kind.Key()
		if err != nil {
			return nil, err
		}
		if c.kind.IsAttack() {
			kindKey += fmt.Sprint(" ", attack.Version)
		}
		for _, p := range g.probes {
			// The model's key covers the data, the seed and the backend.
			if c.keys[p], err = store.NewKey("cell", gridVersion, p.model.Key, g.Features.Key(), g.Metric, len(g.items), p.do, kindKey, c.severity); err != nil {
				return nil, err
			}
			m, found, err := store.Load[measurement](ctx, c.keys[p])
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

// missing returns those of the probes that any of the cells lacks.
func missing(probes []*probe, cells ...*cell) []*probe {
	return slices.DeleteFunc(slices.Clone(probes), func(p *probe) bool {
		return !slices.ContainsFunc(cells, func(c *cell) bool { _, has := c.measured[p]; return !has })
	})
}

// dimensions is the length of the features.
func (g *grid) dimensions(ctx context.Context) (int, error) {
	images, err := dataset.Images(ctx, g.set, g.items[:1])
	if err != nil {
		return 0, err
	}
	rows, err := features.Of(ctx, g.Features, images)
	if err != nil {
		return 0, err
	}
	return len(rows[0]), nil
}

// fill measures what the cells lack. Probes go together as far as their features fit the budget.
func (g *grid) fill(ctx context.Context, cells []*cell) error {
	todo := missing(g.probes, cells...)
	if len(todo) == 0 {
		return nil
	}
	d, err := g.dimensions(ctx)
	if err != nil {
		return err
	}
	fit, done := max(1, featureBudget/(2*8*len(g.items)*max(d, 1))), 0
	for _, c := range cells {
		done += len(c.measured)
	}
	title := fmt.Sprintf("measuring the grid (seed %d) on the %s backend", g.seed, g.Train.Backend)
	task := progress.Start(ctx, title, done, len(cells)*len(g.probes))
	for group := range slices.Chunk(todo, fit) {
		clean, err := g.pass(ctx, group, g.pack)
		for k := 0; k < len(group) && err == nil; k++ {
			if group[k].clean, err = g.Metric.Against(clean[k]); err != nil {
				err = fmt.Errorf("the counterfactuals of %s: %w", group[k].model.Config.Model, err)
			}
		}
		if err != nil {
			return err
		}
		// Whole cells run side by side, so one's corruption overlaps another's networks.
		err = parallel.AtMost(ctx, fit/len(group), len(cells), func(i int) error {
			if err := g.fillCell(ctx, cells[i], missing(group, cells[i]), task); err != nil {
				return fmt.Errorf("%s at severity %d: %w", cells[i].kind.Name, cells[i].severity, err)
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

func (g *grid) fillCell(ctx context.Context, c *cell, probes []*probe, task *progress.Task) error {
	if len(probes) == 0 {
		return nil
	}
	corrupted, err := g.corrupted(ctx, c, probes)
	if err != nil {
		return err
	}
	for k, p := range probes {
		m, err := p.clean.Measure(corrupted[k])
		if err != nil {
			return fmt.Errorf("the counterfactuals of %s: %w", p.model.Config.Model, err)
		}
		c.measured[p] = measurement{m, results.Interval(g.bootstrap(), m.Distance, m.Influence)}
		if err := store.Save(c.keys[p], c.measured[p]); err != nil {
			return err
		}
	}
	task.Add(len(probes))
	return nil
}

// corrupted is a pass over the images of a cell. Each probe has an attack of its own, and shares any other corruption.
func (g *grid) corrupted(ctx context.Context, c *cell, probes []*probe) (rows [][][]float64, err error) {
	if !c.kind.IsAttack() {
		return g.pass(ctx, probes, func(items []int, images []*picture.Image) (*tensors.Tensor, error) {
			corrupted, err := parallel.Map(ctx, len(items), func(k int) (*picture.Image, error) {
				return c.kind.Apply(ctx, images[k], c.severity, g.seed, g.set.Item(items[k]).Name)
			})
			if err != nil {
				return nil, err
			}
			return g.pack(items, corrupted)
		})
	}
	info := g.set.Info()
	norm := corrupt.AttackLevels[c.severity-1] * margin.Level(3*info.W*info.H)
	for _, p := range probes {
		attacker, err := p.attacker()
		if err != nil {
			return nil, err
		}
		own, err := g.pass(ctx, []*probe{p}, func(_ []int, images []*picture.Image) (*tensors.Tensor, error) {
			perturbed, _, err := attacker.Batch(ctx, images, p.do, norm)
			return perturbed, err
		})
		if rows = append(rows, own...); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (g *grid) pack(_ []int, images []*picture.Image) (*tensors.Tensor, error) {
	info := g.set.Info()
	return neural.Pack(images, neural.BatchSize, info.W, info.H), nil
}

// pass reads each test image once, makes a batch of it and others, and returns the features of its counterfactuals under each probe.
func (g *grid) pass(ctx context.Context, probes []*probe, prepare func(items []int, images []*picture.Image) (*tensors.Tensor, error)) ([][][]float64, error) {
	rows := make([][][]float64, len(probes))
	for chunk := range slices.Chunk(g.items, neural.BatchSize) {
		images, err := dataset.Images(ctx, g.set, chunk)
		if err != nil {
			return nil, err
		}
		batch, err := prepare(chunk, images)
		if err != nil {
			return nil, err
		}
		err = g.extract(ctx, probes, batch, len(chunk), rows)
		if neural.Free(batch); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// extract encodes a batch once for each model, and adds its features under each probe
// to rows. Only the features leave the device.
func (g *grid) extract(ctx context.Context, probes []*probe, batch *tensors.Tensor, n int, rows [][][]float64) (err error) {
	var noise models.Noise
	defer func() { noise.Free() }()
	for k, p := range probes {
		if k == 0 || p.model != probes[k-1].model {
			noise.Free()
			if noise, err = p.model.Encode(ctx, batch); err != nil {
				return err
			}
		}
		drawn, err := p.model.Draw(ctx, noise, p.do)
		if err != nil {
			return err
		}
		features, err := g.Features.Extract(ctx, drawn, n)
		if neural.Free(drawn); err != nil {
			return err
		}
		rows[k] = append(rows[k], features...)
	}
	return nil
}
