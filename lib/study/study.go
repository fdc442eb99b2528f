// Package study measures counterfactual robustness: for every intervention,
// corruption and severity, the Fréchet distance between a model's counterfactuals
// of corrupted test images and of the same images clean.
package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/ers"
	"cfrlab/lib/features"
	"cfrlab/lib/frechet"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
)

// DefaultImages is the number of test images in the quick profile.
const DefaultImages = 500

// Config says what to measure. Only Train.Data is required.
type Config struct {
	Train       models.Config
	Models      []string           // trained alike; by default Train.Model alone
	Seeds       int                // how many, counting up from Train.Seed; by default 1
	Features    features.Extractor // by default the tuned one
	Images      int                // test images; by default 500, and all in the paper profile
	C           float64            // the value that each variable is set to
	Corruptions []corrupt.Kind     // by default the papers' 16
	Severities  []int              // by default all five
}

// plan is a checked Config.
type plan struct {
	Config
	trainings    []models.Config // one per model, at the first seed
	items        []int
	layer, edges string
}

// Check returns what is wrong with c, without training.
func (c Config) Check() error {
	_, err := c.plan()
	return err
}

func (c Config) plan() (p plan, err error) {
	if len(c.Models) == 0 {
		c.Models = []string{c.Train.Model}
	}
	if c.Train.Network != nil && len(c.Models) > 1 {
		return p, fmt.Errorf("a Network of your own is one model, but Models lists %d", len(c.Models))
	}
	var chosen []string
	for _, name := range c.Models {
		c.Train.Model = name
		training, err := c.Train.Resolve()
		if err != nil {
			return p, err
		}
		if !slices.Contains(chosen, training.Model) {
			chosen, p.trainings = append(chosen, training.Model), append(p.trainings, training)
		}
	}
	p.layer, p.edges = c.Train.Layer, c.Train.Edges
	c.Models, c.Train = chosen, p.trainings[0]
	if c.Seeds = cmp.Or(c.Seeds, 1); c.Seeds < 1 {
		return p, fmt.Errorf("a study needs at least one seed, not %d", c.Seeds)
	}
	if len(c.Corruptions) == 0 {
		c.Corruptions = corrupt.Papers()
	}
	if kinds := slices.Sorted(slices.Values(corrupt.Names(c.Corruptions))); len(slices.Compact(kinds)) < len(c.Corruptions) {
		return p, fmt.Errorf("two of the corruptions have the same name")
	}
	if c.Severities, err = corrupt.CheckSeverities(c.Severities...); err != nil {
		return p, err
	}
	info := c.Train.Data.Info()
	if slices.Contains(info.Names(), results.None) {
		return p, fmt.Errorf("rename the variable %q: in results that means no intervention", results.None)
	}
	if _, err := (dataset.Do{info.Variables[0].Name: c.C}).Resolve(info); err != nil {
		return p, err
	}
	if c.Images == 0 && c.Train.Profile == models.Paper {
		c.Images = len(dataset.Select(c.Train.Data, dataset.Test, 0))
	}
	p.items, err = testItems(c.Train.Data, c.Images)
	p.Config = c
	return p, err
}

func testItems(set dataset.Set, n int) ([]int, error) {
	if n < 0 {
		return nil, frechet.TooFew(n)
	}
	items := dataset.Select(set, dataset.Test, cmp.Or(n, DefaultImages))
	if len(items) < n {
		return nil, fmt.Errorf("%s has %d test images, not the %d asked for", set.Info().Name, len(items), n)
	}
	return items, frechet.TooFew(len(items))
}

// Run trains what is missing and measures the grid. Each cell is stored as it
// is finished, so an interrupted study goes on where it stopped.
func Run(ctx context.Context, c Config) (*results.Study, error) {
	p, err := c.plan()
	if err != nil {
		return nil, err
	}
	reader, err := features.Tune(ctx, p.Train.Data, p.Train.Backend)
	if err != nil {
		return nil, err
	}
	if p.Features == nil {
		p.Features = reader
	}
	s, err := p.describe(ctx)
	if err != nil {
		return nil, err
	}
	for _, seed := range s.Seeds {
		var trained []*models.Model
		for _, training := range p.trainings {
			training.Seed = seed
			m, err := models.Train(ctx, training)
			if err != nil {
				return nil, err
			}
			card, err := quality(ctx, m, reader, p.items, p.C)
			if err != nil {
				return nil, err
			}
			trained, s.Cards = append(trained, m), append(s.Cards, card)
		}
		rows, err := newGrid(p, trained, seed).measure(ctx)
		if err != nil {
			return nil, err
		}
		s.Rows = append(s.Rows, rows...)
	}
	for i, r := range s.Rows {
		s.Rows[i].Scaled = r.Distance * s.Importance[r.Intervention]
	}
	return s, nil
}

// describe returns the study with all that needs no model.
func (p plan) describe(ctx context.Context) (*results.Study, error) {
	info := p.Train.Data.Info()
	s := &results.Study{
		Setting: results.Setting{
			Dataset: info.Name, DatasetKey: info.Key, Graph: p.Train.Graph.String(), Profile: p.Train.Profile,
			Backend: string(p.Train.Backend), Features: p.Features.Name(), FeaturesKey: p.Features.Key(),
			N: len(p.items), C: p.C, Models: p.Models, Layer: p.layer, Edges: p.edges,
			Corruptions: corrupt.Names(p.Corruptions), Severities: p.Severities,
		},
		Importance: map[string]float64{results.None: 1},
	}
	for _, training := range p.trainings {
		if training.Intervenes() {
			s.Interventions = info.Names()
		}
		if !training.Causal() {
			s.Twins = append(s.Twins, training.Model)
		}
	}
	s.Interventions = append(s.Interventions, results.None)
	for k := range p.Seeds {
		s.Seeds = append(s.Seeds, p.Train.Seed+int64(k))
	}
	importance, err := dataset.Importance(ctx, p.Train.Data)
	if err != nil {
		return nil, err
	}
	for v, name := range info.Names() {
		s.Importance[name] = importance[v]
	}
	s.Scores, err = ers.Score(ctx, p.Train.Graph)
	return s, err
}
