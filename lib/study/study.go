// Package study measures counterfactual robustness. For a model F, an intervention do and a corruption T, that is
//
//	distance(features(F(T(x), do)), features(F(x, do)))
//
// over test images x: how far the counterfactuals move when their inputs are corrupted. Lower is more robust.
//
// [Distance] measures it once. [Run] measures it for every intervention, corruption and severity, with each
// model's quality beside it. Start with study.go; config.go has the settings.
package study

import (
	"context"
	"slices"
	"strings"

	"cfrlab/internal/estimate"
	"cfrlab/internal/footprint"
	"cfrlab/internal/grid"
	"cfrlab/internal/identity"
	"cfrlab/internal/margins"
	"cfrlab/lib/backend"
	"cfrlab/lib/claims"
	"cfrlab/lib/dataset"
	"cfrlab/lib/ers"
	"cfrlab/lib/features"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
)

// Run trains what is missing and measures the grid. Each cell is stored as it
// is finished, so an interrupted study goes on where it stopped.
func Run(ctx context.Context, c Config) (*results.Study, error) {
	p, err := c.Plan(ctx)
	if err != nil {
		return nil, err
	}
	extractors, err := p.OpenExtractors(ctx)
	if err != nil {
		return nil, err
	}
	s := &results.Study{Setting: c.setting(p)}
	s.Features = extractors.Features.Name()
	s.FeaturesKey = extractors.Features.Key()
	s.Weights = features.WeightsOf(extractors.Features)
	s.StepLimit = extractors.Reader.Trained.StepLimit
	if s.Scores, err = ers.Score(ctx, p.Graph); err != nil {
		return nil, err
	}
	if s.Importance, err = importance(ctx, p); err != nil {
		return nil, err
	}
	for _, seed := range p.Seeds {
		if err := measureSeed(ctx, s, p, extractors, seed); err != nil {
			return nil, err
		}
	}
	for i, r := range s.Rows {
		s.Rows[i].Scaled = r.Distance * s.Importance[r.Intervention]
	}
	return s, claims.Judge(s)
}

// measureSeed adds the cards and the rows of one seed to s.
func measureSeed(ctx context.Context, s *results.Study, p grid.Plan, e grid.Extractors, seed int64) error {
	all, err := p.OpenModels(ctx, seed)
	if err != nil {
		return err
	}
	cards := make([]results.Card, len(all))
	for i, m := range all {
		if cards[i], err = p.Exam(e).Card(ctx, m, seed); err != nil {
			return err
		}
		s.StepLimit = max(s.StepLimit, cards[i].StepLimit)
	}
	probes := p.Probes(all)
	g := grid.New(p, e.Features, probes, seed)
	rows, err := g.Measure(ctx)
	if err != nil {
		return err
	}
	if seed == p.Seeds[len(p.Seeds)-1] { // so that no earlier seed's models stay in memory
		s.Redraw = g.Redraw
	}
	for i := range cards {
		cards[i].Floor = floor(ctx, &all[i], probes)
	}
	s.Cards = append(s.Cards, cards...)
	s.Rows = append(s.Rows, rows...)
	return nil
}

// floor is the largest distance that a random model has with no corruption. It is unknown for any other.
func floor(ctx context.Context, m *identity.Model, probes []*grid.Probe) (largest results.Optional) {
	for _, p := range probes {
		if p.Model == m && p.Random {
			largest = results.Known(max(largest.Value, p.Floor))
		}
	}
	if largest.Known {
		progress.Notice(ctx, "%s, or the extractor, answers differently each time. With no corruption at all its "+
			"distance is up to %.3g, and its results are not stored.", m.Info().Name, largest.Value)
	}
	return largest
}

// importance is the spatial importance of each intervention: the sum of that of its variables.
func importance(ctx context.Context, p grid.Plan) (map[string]float64, error) {
	byVariable, err := dataset.Importance(ctx, p.Data)
	if err != nil {
		return nil, err
	}
	names := p.Data.Info().Names()
	all := map[string]float64{results.None: 1}
	for _, variables := range p.Interventions {
		for _, variable := range variables {
			all[results.Joint(variables...)] += byVariable[slices.Index(names, variable)]
		}
	}
	return all, nil
}

// Quality measures a trained model on up to 500 test images. Counterfactual errors are taken with each variable
// in turn set to c, which is by default the data set's.
func Quality(ctx context.Context, m *models.Model, c ...float64) (results.Card, error) {
	p, err := Config{Train: m.Config, C: c}.Plan(ctx)
	if err != nil {
		return results.Card{}, err
	}
	reader, err := features.Tune(ctx, p.Data, p.Backend)
	if err != nil {
		return results.Card{}, err
	}
	// A trained model should have its card even if the default features cannot be downloaded.
	extractor, err := features.DefaultFor(p.Data.Info()).Open(ctx, p.Data, p.Backend)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		progress.Notice(ctx, "Realism is measured on the tuned features, which see only the labels: %s", cause)
		extractor = reader
	}
	exam := p.Exam(grid.Extractors{Features: extractor, Reader: reader})
	return exam.Card(ctx, identity.Model{Generator: m, Key: m.Key}, m.Config.Seed)
}

// Costs is the work that a study has left to do. Its Table lists it.
type Costs = estimate.Costs

// Estimate times a little of each part of a study that the store lacks, and keeps none of it.
func Estimate(ctx context.Context, c Config) (Costs, error) {
	p, err := c.Plan(ctx)
	if err != nil {
		return nil, err
	}
	return estimate.Study(ctx, p)
}

// Footprint is what a study needs of a GPU. Its Table lists each program, and says whether the study fits.
type Footprint = footprint.Report

// FootprintOn compiles a study's networks for a card, which need not be there: "h100" or "t4".
// The empty name stands for the machine's own card, or for an H100 if it has none. It installs the CUDA plugin.
func FootprintOn(ctx context.Context, c Config, card string) (*Footprint, error) {
	found, err := footprint.FindCard(card)
	if err != nil {
		return nil, err
	}
	asked, err := c.Plan(ctx) // so that a wrong setting is found before the download
	if err != nil {
		return nil, err
	}
	plan := func(on backend.Name) (grid.Plan, error) {
		c.Train.Backend = on
		return c.Plan(ctx)
	}
	return footprint.Study(ctx, plan, found, asked.Backend == backend.TF32)
}

// MarginConfig says which margins to find. Its zero value certifies the reconstruction and each intervention.
type MarginConfig = margins.Config

// Margins certifies a model on test images, and if asked measures its margins by attack.
func Margins(ctx context.Context, m models.Generator, c MarginConfig) (*margin.Report, error) {
	return margins.Find(ctx, m, c)
}
