package study

import (
	"context"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/parallel"
	"cfrlab/internal/store"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/frechet"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
)

// gridVersion must change with the way a distance is measured.
const gridVersion = 1

// grid is the cells of all models of one seed, which share each corrupted image.
type grid struct {
	plan
	set    dataset.Set
	models []*models.Model
	seed   int64
	// clean is the counterfactuals of the clean images, by model and intervention.
	clean map[*models.Model][]*frechet.Gaussian
}

// cell is one corruption at one severity.
type cell struct {
	kind      corrupt.Kind
	severity  int
	keys      map[*models.Model]store.Key
	distances map[*models.Model][]float64 // by intervention
	missing   []*models.Model
}

func newGrid(p plan, trained []*models.Model, seed int64) *grid {
	return &grid{plan: p, set: dataset.Remember(p.Train.Data), models: trained, seed: seed}
}

// interventions lists each variable, if the model has do, and then none.
func (g *grid) interventions(m *models.Model) []string {
	if !m.Config.Intervenes() {
		return []string{results.None}
	}
	return append(slices.Clone(m.Graph.Names()), results.None)
}

func (g *grid) do(intervention string) dataset.Do {
	if intervention == results.None {
		return nil
	}
	return dataset.Do{intervention: g.C}
}

func (g *grid) measure(ctx context.Context) ([]results.Row, error) {
	var cells, todo []*cell
	for _, kind := range g.Corruptions {
		for _, severity := range g.Severities {
			c, err := g.load(ctx, kind, severity)
			if err != nil {
				return nil, err
			}
			if cells = append(cells, c); c.missing != nil {
				todo = append(todo, c)
			}
		}
	}
	if todo != nil {
		title := fmt.Sprintf("measuring the grid (seed %d) on the %s backend", g.seed, g.Train.Backend)
		task := progress.Start(ctx, title, len(cells)-len(todo), len(cells))
		var err error
		if g.clean, err = g.pass(ctx, g.models, g.set.Image); err != nil {
			return nil, err
		}
		// Whole cells run side by side, so one's corruption overlaps another's networks.
		err = parallel.For(ctx, len(todo), func(i int) error {
			err := g.fill(ctx, todo[i])
			if err == nil {
				task.Step()
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	var rows []results.Row
	for _, m := range g.models {
		for d, intervention := range g.interventions(m) {
			for _, c := range cells {
				rows = append(rows, results.Row{
					Model: m.Config.Model, Seed: g.seed, Intervention: intervention,
					Corruption: c.kind.Name, Severity: c.severity, Distance: c.distances[m][d],
				})
			}
		}
	}
	return rows, nil
}

// load returns a cell with the distances that the store has.
func (g *grid) load(ctx context.Context, kind corrupt.Kind, severity int) (*cell, error) {
	c := &cell{kind: kind, severity: severity, keys: map[*models.Model]store.Key{}, distances: map[*models.Model][]float64{}}
	kindKey, err := kind.Key()
	if err != nil {
		return nil, err
	}
	for _, m := range g.models {
		// The model's key covers the data, the seed and the backend.
		if c.keys[m], err = store.NewKey("cell", gridVersion, m.Key, g.Features.Key(), len(g.items), g.C, kindKey, severity); err != nil {
			return nil, err
		}
		var found bool
		if c.distances[m], found, err = store.Load[[]float64](ctx, c.keys[m]); err != nil {
			return nil, err
		}
		if !found {
			c.missing = append(c.missing, m)
		}
	}
	return c, nil
}

func (g *grid) fill(ctx context.Context, c *cell) error {
	corrupted, err := g.pass(ctx, c.missing, func(i int) (*picture.Image, error) {
		image, err := g.set.Image(i)
		if err != nil {
			return nil, err
		}
		return c.kind.Apply(ctx, image, c.severity, g.seed, g.set.Item(i).Name)
	})
	if err != nil {
		return fmt.Errorf("%s at severity %d: %w", c.kind.Name, c.severity, err)
	}
	for _, m := range c.missing {
		for d, gaussian := range corrupted[m] {
			distance, err := gaussian.Distance(g.clean[m][d])
			if err != nil {
				return err
			}
			c.distances[m] = append(c.distances[m], distance)
		}
		if err := store.Save(c.keys[m], c.distances[m]); err != nil {
			return err
		}
	}
	return nil
}

// pass reads each test image once, and fits the features of its counterfactuals under every intervention.
func (g *grid) pass(ctx context.Context, on []*models.Model, read func(i int) (*picture.Image, error)) (map[*models.Model][]*frechet.Gaussian, error) {
	info := g.set.Info()
	rows := map[*models.Model][][][]float64{}
	for _, m := range on {
		rows[m] = make([][][]float64, len(g.interventions(m)))
	}
	for chunk := range slices.Chunk(g.items, neural.BatchSize) {
		images, err := parallel.Map(ctx, len(chunk), func(k int) (*picture.Image, error) { return read(chunk[k]) })
		if err != nil {
			return nil, err
		}
		batch := neural.Pack(images, neural.BatchSize, info.W, info.H)
		for _, m := range on {
			if err = g.extract(ctx, m, batch, len(chunk), rows[m]); err != nil {
				break
			}
		}
		if neural.Free(batch); err != nil {
			return nil, err
		}
	}
	fitted := map[*models.Model][]*frechet.Gaussian{}
	for _, m := range on {
		for _, features := range rows[m] {
			gaussian, err := frechet.Fit(features)
			if err != nil {
				return nil, fmt.Errorf("the counterfactuals of %s: %w", m.Config.Model, err)
			}
			fitted[m] = append(fitted[m], gaussian)
		}
	}
	return fitted, nil
}

// extract encodes a batch once, and adds its features under each intervention
// to rows. Only the features leave the device.
func (g *grid) extract(ctx context.Context, m *models.Model, batch *tensors.Tensor, n int, rows [][][]float64) error {
	noise, err := m.Encode(ctx, batch)
	defer noise.Free()
	if err != nil {
		return err
	}
	for d, intervention := range g.interventions(m) {
		drawn, err := m.Draw(ctx, noise, g.do(intervention))
		if err != nil {
			return err
		}
		features, err := g.Features.Extract(ctx, drawn, n)
		if neural.Free(drawn); err != nil {
			return err
		}
		rows[d] = append(rows[d], features...)
	}
	return nil
}
