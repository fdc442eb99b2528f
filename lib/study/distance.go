package study

import (
	"context"
	"errors"
	"fmt"
	"html"
	"slices"

	"cfrlab/internal/grid"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/metric"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// Cell is one measurement of robustness. Model, Corruption and Severity are required.
type Cell struct {
	Model      models.Generator
	Do         dataset.Do // by default none, which reconstructs
	Corruption string     // such as "fog"
	Severity   int        // from 1 to 5

	Data     dataset.Set        // by default the one that the model was trained on
	Images   int                // by default as in a study
	Features features.Extractor // by default as in a study
	Metric   metric.Metric      // by default the Fréchet distance
}

// Measurement is the result of a [Cell]. nb.Show prints it as a sentence.
type Measurement struct {
	// Distance is lower for a more robust model. Low and High are its 95% interval over the test images,
	// or over their subjects.
	Distance, Low, High float64
	// Card is the model's quality.
	Card results.Card
	// Marks are the failures on that card of the model, and of the variables that are set.
	// With any, a low distance does not mean robustness.
	Marks []results.Mark
	// TrainedOn says that the model saw the corruption in training, so that this is no test of it.
	TrainedOn bool
	// Subjects is the number of people or objects that the images show, or 0 if no two show the same.
	Subjects int

	what, features string
	n              int
}

// Distance measures how far a model's counterfactuals move when their inputs are corrupted.
// It gives the same number as that cell of a study.
func Distance(ctx context.Context, cell Cell) (Measurement, error) {
	p, err := cell.plan(ctx)
	if err != nil {
		return Measurement{}, err
	}
	extractors, err := p.OpenExtractors(ctx)
	if err != nil {
		return Measurement{}, err
	}
	seed := p.Seeds[0]
	all, err := p.OpenModels(ctx, seed)
	if err != nil {
		return Measurement{}, err
	}
	probes := []*grid.Probe{{Model: &all[0]}}
	if len(cell.Do) > 0 {
		probes[0].Do = cell.Do
	}
	rows, err := grid.New(p, extractors.Features, probes, seed).Measure(ctx)
	if err != nil {
		return Measurement{}, err
	}
	card, err := p.Exam(extractors).Card(ctx, all[0], seed)
	card.Floor = floor(ctx, &all[0], probes)

	variables, intervention := grid.DescribeDo(p.Data.Info(), cell.Do)
	intervention = table.Marked(intervention, results.VariableMarks([]results.Card{card}, variables...)...)
	row := rows[0]
	what := fmt.Sprintf("%s, %s at severity %d", intervention, row.Corruption, row.Severity)
	trainedOn := slices.Contains(cell.Model.Info().TrainedOn, row.Corruption)
	if trainedOn {
		what = table.Marked(what, results.TrainedOnMark)
	}
	return Measurement{
		Distance: row.Distance, Low: row.Low.Value, High: row.High.Value, Card: card,
		Marks: card.Marks(variables...), TrainedOn: trainedOn, Subjects: len(p.Subjects),
		what: what, features: extractors.Features.Name(), n: len(p.Items),
	}, err
}

func (cell Cell) plan(ctx context.Context) (p grid.Plan, err error) {
	if cell.Model == nil {
		return p, errors.New("a cell needs a Model")
	}
	c := Config{
		Own: []models.Generator{cell.Model}, Severities: []int{cell.Severity},
		Images: cell.Images, Features: cell.Features, Metric: cell.Metric,
	}
	if m, ours := cell.Model.(*models.Model); ours {
		trained := m.Config
		c.Train = models.Config{
			Data: trained.Data, Seed: trained.Seed, Backend: trained.Backend, Profile: trained.Profile,
			Extrapolate: trained.Extrapolate,
		}
	}
	if cell.Data != nil {
		c.Train.Data = cell.Data
	}
	if c.Corruptions, err = corrupt.Named(cell.Corruption); err != nil {
		return p, err
	}
	if len(c.Corruptions) > 1 {
		return p, fmt.Errorf("a cell has one corruption, but %q names %d", cell.Corruption, len(c.Corruptions))
	}
	if p, err = c.Plan(ctx); err != nil || c.Train.Extrapolate {
		return p, err
	}
	return p, dataset.RangesOf(p.Data).Check(p.Data.Info(), cell.Do)
}

// Gamma is the largest γ for which the model is γ-robust in the cell.
func (m Measurement) Gamma() float64 { return results.Gamma(m.Distance) }

func (m Measurement) String() string {
	return fmt.Sprintf("%s, %s: distance %s (95%% from %s to %s), γ = %.2f, on %s features of %d images%s",
		m.Card.Label(), m.what, table.Number(m.Distance), table.Number(m.Low), table.Number(m.High), m.Gamma(),
		m.features, m.n, verdict.OfSubjects(m.Subjects))
}

// HTML is [Measurement.String] as a paragraph.
func (m Measurement) HTML() string { return "<p>" + html.EscapeString(m.String()) + "</p>" }
