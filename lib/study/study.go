// Package study measures counterfactual robustness: for every intervention,
// corruption and severity, the distance between a model's counterfactuals
// of corrupted test images and of the same images clean.
package study

import (
	"context"
	"runtime/debug"
	"slices"

	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/ers"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
)

// Run trains what is missing and measures the grid. Each cell is stored as it
// is finished, so an interrupted study goes on where it stopped.
func Run(ctx context.Context, c Config) (*results.Study, error) {
	p, reader, err := c.prepare(ctx)
	if err != nil {
		return nil, err
	}
	s, err := p.describe(ctx)
	if err != nil {
		return nil, err
	}
	for _, seed := range s.Seeds {
		trained, err := p.train(ctx, seed)
		if err != nil {
			return nil, err
		}
		for _, m := range trained {
			card, err := quality(ctx, m, reader, p.items, s.C)
			if err != nil {
				return nil, err
			}
			s.Cards = append(s.Cards, card)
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
	s.Settle()
	return s, nil
}

// prepare returns the plan with its extractor open, and the network that reads labels for the cards.
func (c Config) prepare(ctx context.Context) (p plan, reader *features.Tuned, err error) {
	if p, err = c.plan(); err != nil {
		return p, nil, err
	}
	if p.Features == nil {
		if p.Features, err = p.Extractor.Open(ctx, p.Train.Data, p.Train.Backend); err != nil {
			return p, nil, err
		}
	}
	if tuned, is := p.Features.(*features.Tuned); is && c.Features == nil {
		return p, tuned, nil
	}
	reader, err = features.Tune(ctx, p.Train.Data, p.Train.Backend)
	return p, reader, err
}

func (p plan) train(ctx context.Context, seed int64) (trained []*models.Model, err error) {
	for _, training := range p.trainings {
		training.Seed = seed
		m, err := models.Train(ctx, training)
		if err != nil {
			return nil, err
		}
		trained = append(trained, m)
	}
	return trained, nil
}

// describe returns the study with all that needs no model.
func (p plan) describe(ctx context.Context) (*results.Study, error) {
	info := p.Train.Data.Info()
	s := &results.Study{
		Setting: results.Setting{
			Dataset: info.Name, DatasetKey: info.Key, Size: [2]int{info.W, info.H}, Notes: info.Notes, Graph: p.Train.Graph.String(),
			Versions: versions(), Profile: p.Train.Profile, Backend: string(p.Train.Backend),
			Features: p.Features.Name(), FeaturesKey: p.Features.Key(), Weights: features.WeightsOf(p.Features), Metric: p.Metric,
			N: len(p.items), C: p.C[0], Values: p.C, Models: p.Models, Seeds: p.seeds(),
			Layer: p.asked.Layer, Edges: p.asked.Edges, Steps: p.asked.Steps, Batch: p.asked.Batch, Free: p.asked.Free, Lipschitz: p.Train.Lipschitz,
			Corruptions: corrupt.Names(p.Corruptions), Severities: p.Severities,
		},
		Importance: map[string]float64{results.None: 1},
	}
	if p.Train.Graph.SameStructure(info.Graph) && p.asked.Edges != models.Discovered {
		s.Benchmark = info.Benchmark
	}
	for _, training := range p.trainings {
		if !training.Causal() {
			s.Twins = append(s.Twins, training.Model)
		}
	}
	importance, err := dataset.Importance(ctx, p.Train.Data)
	if err != nil {
		return nil, err
	}
	for _, variables := range p.interventions {
		name := results.Joint(variables...)
		for _, variable := range variables {
			s.Importance[name] += importance[slices.Index(info.Names(), variable)]
		}
		if slices.ContainsFunc(p.trainings, models.Config.Intervenes) {
			s.Interventions = append(s.Interventions, name)
		}
	}
	s.Interventions = append(s.Interventions, results.None)
	s.Scores, err = ers.Score(ctx, p.Train.Graph)
	return s, err
}

// versions names the code that measured. A build from a clone has its commit in its version.
func versions() map[string]string {
	build, known := debug.ReadBuildInfo()
	if !known {
		return nil
	}
	all := map[string]string{"go": build.GoVersion}
	for _, module := range append(build.Deps, &build.Main) {
		if slices.Contains([]string{"cfrlab", "github.com/gomlx/gomlx", "github.com/gomlx/compute", "github.com/gomlx/go-xla", "gonum.org/v1/gonum"}, module.Path) {
			all[module.Path] = module.Version
		}
	}
	return all
}
