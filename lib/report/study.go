package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cfrlab/lib/chart"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// weightsSeparator stands between the name and the checksum in [results.Setting.Weights].
const weightsSeparator = " sha256:"

// sections lays out the page of a study.
func sections(s *results.Study) (p page) {
	p.add(Paragraph(fmt.Sprintf("Each figure is the %s between a model's counterfactuals "+
		"of %d corrupted test images and of the same images clean, on %s features.", s.Measure(), s.N, s.Features)))
	p.add(Heading("Verdicts"), s.ClaimTable(), s.PartTable())
	p.add(Heading("What the graph predicts (paper 1, Figures 8 and 9)"),
		chart.Graph(s.Scores), chart.EdgeScores(s.Scores), s.Scores.Table(), s.AgreementTable())
	p.add(Heading("What was measured"), s.Table())
	if noises := s.Noises(); len(noises) > 0 && len(noises) < len(s.Corruptions) {
		p.add(chart.Robustness(s, noises...))
	}
	p.add(chart.Robustness(s), s.UncertaintyTable())
	if len(s.Interventions) > 1 {
		p.add(Heading("Across interventions (paper 1, Figures 5 to 7)"))
	}
	for _, model := range s.Models {
		if len(s.Measured(model)) > 1 {
			p.add(chart.Interventions(s, model, false), chart.Interventions(s, model, true))
		}
	}
	if twins := s.TwinTable(); !twins.Empty() {
		p.add(Heading("Causal models against their twins (paper 2, Figures 3 and 4)"), chart.Twins(s), twins)
	}
	p.add(Heading("Every cell"))
	for _, model := range s.Models {
		p.add(chart.Grid(s, model))
	}
	p.add(Heading("Whether the models are any good"),
		Paragraph("A model that ignores its input is perfectly robust, so read the distances beside these errors."),
		results.ModelTable(s.Cards...), results.QualityTable(s.Cards...))
	firstSeed := s.Cards[:min(len(s.Cards), len(s.Models))]
	for _, card := range firstSeed {
		p.add(chart.Examples(card))
	}
	p.add(Heading("Setting"), provenance(s.Setting))
	return p
}

// provenance lists what a reader needs to run the study again.
func provenance(s results.Setting) table.Table {
	t := table.Table{
		Header: []string{"what", "was used"},
		Notes:  append([]string{s.Conditions() + "."}, s.Notes...),
		Rows: [][]string{
			{"data", fmt.Sprintf("%s, %d×%d", s.Dataset, s.Size[0], s.Size[1])},
			{"its key", s.DatasetKey},
			{"models", strings.Join(s.Models, ", ")},
			{"backend", s.Backend},
			{"features", s.Features},
		},
	}
	if name, sum, has := strings.Cut(s.Weights, weightsSeparator); has {
		t.Rows = append(t.Rows, []string{"their weights", name}, []string{"SHA-256", sum})
	}
	for _, module := range slices.Sorted(maps.Keys(s.Versions)) {
		t.Rows = append(t.Rows, []string{module, s.Versions[module]})
	}
	return t
}
