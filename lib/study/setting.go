package study

import (
	"context"
	"slices"
	"strings"

	"cfrlab/internal/engine"
	"cfrlab/internal/grid"
	"cfrlab/internal/version"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
)

// Setting returns what the study's results will record of it, as far as that is known before any training.
func (c Config) Setting(ctx context.Context) (results.Setting, error) {
	p, err := c.Plan(ctx)
	if err != nil {
		return results.Setting{}, err
	}
	s := c.setting(p)
	s.StepLimit = engine.Limit()
	if p.Features != nil {
		s.Features = p.Features.Name()
		return s, nil
	}
	s.Features = p.Extractor.Name
	s.Weights, err = p.Extractor.FetchWeights(ctx)
	return s, err
}

// setting describes all of a plan but its extractor.
func (c Config) setting(p grid.Plan) results.Setting {
	info := p.Data.Info()
	s := results.Setting{
		Dataset: info.Name, DatasetKey: info.Key, Size: [2]int{info.W, info.H}, Notes: info.Notes,
		Graph: p.Graph.String(), Versions: version.All(), Backend: string(p.Backend), Seeds: p.Seeds,
		Metric: p.Metric, N: len(p.Items), C: p.C[0], Values: p.C, Extrapolated: checkRanges(p) != nil,
		Corruptions: corrupt.Names(p.Corruptions), Severities: p.Severities,
	}
	if p.Graph.SameStructure(info.Graph) && c.Train.Edges != models.Discovered {
		s.Benchmark = info.Benchmark
	}
	for _, model := range p.Infos() {
		s.Models = append(s.Models, model.Name)
		for _, corruption := range p.Corruptions {
			// A user's own corruption is not the built-in one, whatever its name.
			if corruption.Key() != "" && slices.Contains(model.TrainedOn, corruption.Name) {
				s.TrainedOn = withEntry(s.TrainedOn, model.Name, append(s.TrainedOn[model.Name], corruption.Name))
			}
		}
		if model.NoGraph {
			s.Twins = append(s.Twins, model.Name)
		}
	}
	s.Interventions = []string{results.None}
	if intervenes(p) {
		outline := p.Outline()
		s.Interventions = outline.Interventions
		s.Categories = outline.Categories
		s.Sets = outline.Sets
	}
	s.Subjects = p.Subjects
	for _, i := range p.Items {
		s.TestImages = append(s.TestImages, p.Data.Item(i).Name)
	}
	c.describeTraining(&s, p)
	return s
}

// describeTraining records the settings that the trained models share, and which models they say nothing of.
func (c Config) describeTraining(s *results.Setting, p grid.Plan) {
	if len(p.Trainings) > 0 {
		s.Steps = c.Train.Steps
		s.Batch = c.Train.Batch
		s.Rate = c.Train.Rate
	}
	shared := len(p.Trainings) - len(c.Variants) // the variants come last
	for i, training := range p.Trainings {
		if i < shared {
			s.Augment = training.Augment
			s.Smooth = training.Smooth
		}
		if training.Network != nil {
			s.Own = append(s.Own, training.Name)
			continue
		}
		if training.Edges == models.Discovered {
			s.Discovering = append(s.Discovering, training.Name)
		} else if training.Causal() && training.Graph.String() != s.Graph {
			s.Graphs = withEntry(s.Graphs, training.Name, training.Graph.String())
		}
		if i >= shared {
			s.Variants = withEntry(s.Variants, training.Name, variantSettings(training, s.Profile))
		}
		if s.Profile == "" {
			s.Profile = string(training.Profile)
			s.Layer = string(c.Train.Layer)
			s.Edges = string(c.Train.Edges)
			s.Free = c.Train.Free
		}
		if i < shared {
			s.Lipschitz = training.Lipschitz
		}
	}
	for _, g := range p.Own {
		info := g.Info()
		s.Own = append(s.Own, info.Name)
		if info.Graph != nil && !info.NoGraph && !info.Graph.SameStructure(p.Graph) {
			s.Graphs = withEntry(s.Graphs, info.Name, info.Graph.String())
		}
	}
}

// withEntry adds an entry to a map that may be nil.
func withEntry[V any](entries map[string]V, key string, value V) map[string]V {
	if entries == nil {
		entries = map[string]V{}
	}
	entries[key] = value
	return entries
}

// variantSettings describes a variant. It names even a default profile if the study's is another.
func variantSettings(variant models.Config, studyProfile string) string {
	settings := variant.Info().Settings
	profile := "profile " + string(variant.Profile)
	if studyProfile == "" || studyProfile == string(variant.Profile) || strings.Contains(settings, profile) {
		return settings
	}
	return strings.TrimSuffix(profile+"; "+settings, "; ")
}
