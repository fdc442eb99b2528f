package grid

import (
	"context"
	"maps"
	"slices"

	"cfrlab/internal/engine"
	"cfrlab/internal/identity"
	"cfrlab/internal/quality"
	"cfrlab/lib/backend"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/metric"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
)

// Plan is a study with every setting checked and every default filled in. Making one trains nothing.
type Plan struct {
	Data     dataset.Set
	Graph    *dag.Graph
	Backend  backend.Name
	Items    []int   // the test images
	Subjects [][]int // the [Subjects] of the test images
	Seeds    []int64

	Trainings []models.Config    // resolved; each is trained on every seed
	Own       []models.Generator // measured as they are

	Features  features.Extractor // the user's, or nil for the built-in one that Extractor names
	Extractor features.Choice
	Metric    metric.Metric

	// Interventions lists the variables that each intervention sets.
	// It sets a category to each of its values, and any other variable to each value of C.
	Interventions [][]string
	C             []float64
	Corruptions   []corrupt.Kind
	Severities    []int
}

// Infos describes the models, before any training.
func (p Plan) Infos() (infos []models.Info) {
	for _, training := range p.Trainings {
		infos = append(infos, training.Info())
	}
	for _, g := range p.Own {
		infos = append(infos, g.Info())
	}
	return infos
}

// Extractors is the two networks that look at counterfactuals.
type Extractors struct {
	Features features.Extractor // for the distances
	Reader   *features.Tuned    // reads labels, for the quality cards
}

// OpenExtractors trains the extractors if the store lacks them.
func (p Plan) OpenExtractors(ctx context.Context) (Extractors, error) {
	return p.extractors(func(c features.Choice) (features.Extractor, error) { return c.Open(ctx, p.Data, p.Backend) })
}

// PlanExtractors is [Plan.OpenExtractors] for a dry run.
func (p Plan) PlanExtractors(ctx context.Context, planner *engine.Planner) (Extractors, error) {
	return p.extractors(func(c features.Choice) (features.Extractor, error) {
		return c.Plan(ctx, p.Data, p.Backend, planner)
	})
}

func (p Plan) extractors(open func(features.Choice) (features.Extractor, error)) (e Extractors, err error) {
	tuned := features.Choice{Name: "tuned"}
	reader, err := open(tuned)
	if err != nil {
		return e, err
	}
	e.Reader = reader.(*features.Tuned)
	switch {
	case p.Features != nil:
		e.Features = p.Features
	case p.Extractor == tuned:
		e.Features = reader
	default:
		e.Features, err = open(p.Extractor)
	}
	return e, err
}

// OpenModels returns the models of a seed, and trains those that the store lacks.
func (p Plan) OpenModels(ctx context.Context, seed int64) ([]identity.Model, error) {
	return p.models(ctx, seed, func(c models.Config) (*models.Model, error) { return models.Train(ctx, c) })
}

// PlanModels is [Plan.OpenModels] for a dry run.
func (p Plan) PlanModels(ctx context.Context, seed int64, planner *engine.Planner) ([]identity.Model, error) {
	return p.models(ctx, seed, func(c models.Config) (*models.Model, error) { return models.Plan(ctx, c, planner) })
}

func (p Plan) models(
	ctx context.Context, seed int64, obtain func(models.Config) (*models.Model, error),
) ([]identity.Model, error) {
	// The user's models come first here, so that a broken one is found before any training.
	var own, trained []identity.Model
	for _, g := range p.Own {
		m, err := identity.Of(ctx, g, p.Data, p.C[0])
		if err != nil {
			return nil, err
		}
		own = append(own, m)
	}
	for _, training := range p.Trainings {
		training.Seed = seed
		m, err := obtain(training)
		if err != nil {
			return nil, err
		}
		trained = append(trained, identity.Model{Generator: m, Key: m.Key})
	}
	return slices.Concat(trained, own), nil
}

// Outline is the part of a study's setting that says which interventions it has, and which cases.
func (p Plan) Outline() results.Setting {
	var s results.Setting
	for _, v := range p.Data.Info().Variables {
		if !v.IsCategory() {
			continue
		}
		if s.Categories == nil {
			s.Categories = map[string][]string{}
		}
		s.Categories[v.Name] = v.Words
	}
	for _, variables := range p.Interventions {
		s.AddIntervention(variables...)
	}
	s.Interventions = append(s.Interventions, results.None)
	return s
}

// Probes lists what is measured of each model: every case of every intervention, and then the reconstruction.
func (p Plan) Probes(all []identity.Model) (probes []*Probe) {
	outline := p.Outline()
	for i := range all {
		m := &all[i]
		for _, intervention := range outline.Interventions {
			if m.Info().NoDo && intervention != results.None {
				continue
			}
			for _, one := range outline.Cases(intervention, p.C...) {
				probes = append(probes, &Probe{Model: m, Case: one})
			}
		}
	}
	return probes
}

// Subjects groups some images by their subject. It is nil if no two of them show the same.
func Subjects(set dataset.Set, items []int) [][]int {
	if groups := dataset.BySubject(set, items); len(groups) < len(items) {
		return groups
	}
	return nil
}

// DescribeDo returns the variables that an intervention sets, as the data set spells them, and its name in words.
func DescribeDo(info dataset.Info, do dataset.Do) (variables []string, name string) {
	if len(do) == 0 {
		return nil, results.Do(results.None)
	}
	resolved, _ := do.Resolve(info) // a model refuses what does not resolve
	for _, v := range slices.Sorted(maps.Keys(resolved)) {
		variables = append(variables, info.Variables[v].Name)
	}
	return variables, do.InWords(info)
}

// Exam is what the models' quality cards are measured on.
func (p Plan) Exam(e Extractors) quality.Exam {
	return quality.Exam{
		Data: p.Data, Graph: p.Graph, Items: p.Items, Reader: e.Reader, Features: e.Features, C: p.C[0],
	}
}
