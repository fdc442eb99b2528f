package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cfrlab/lib/answer"
	"cfrlab/lib/chart"
	"cfrlab/lib/results"
)

// sections lays out the page of a study: the answer, what it rests on, and then the papers' claims.
func sections(ctx context.Context, s *results.Study) (p page) {
	p.addAnswer(ctx, s)
	p.addDistances(s)
	p.addQuality(s)
	p.add(Heading("What the graph predicts (paper 1, Figures 8 and 9)"),
		chart.Graph(s.Scores), chart.EdgeScores(s.Scores),
		named("scores", s.Scores.Table()), named("agreement", s.AgreementTable()))
	p.addSection("Causal models against their twins (paper 2, Figures 3 and 4)",
		chart.Twins(s), named("twins", s.TwinTable()))
	p.addSection("Verdicts on the papers' claims", named("claims", s.ClaimTable()), named("claim-parts", s.PartTable()))

	p.add(Heading("Every cell"))
	for _, model := range s.Models {
		if len(s.Measured(model)) > 1 {
			p.addAtEachC(s, chart.Grid(s, model))
		} else {
			p.add(chart.Grid(s, model))
		}
	}
	p.add(Heading("Setting"), named("setting", s.SettingTable()), named("keys", results.KeyTable(s.Cards...)))
	p.add(imageList(s.TestImages))
	return p
}

func (p *page) addAnswer(ctx context.Context, s *results.Study) {
	found := answer.Of(s)
	p.add(found)
	picture := found.Picture(ctx)
	if err := picture.Err(); err != nil {
		p.add(Paragraph("There is no picture of a counterfactual failing (" + err.Error() + ")."))
	} else {
		p.add(Heading("The worst cell"), picture)
	}
	p.addSection("Each model", named("answer", found.Table()))
}

func (p *page) addDistances(s *results.Study) {
	p.add(Heading("What was measured"))
	p.add(Paragraph(fmt.Sprintf("Each figure is the %s between a model's counterfactuals "+
		"of %d corrupted test images and of the same images clean, on %s features.", s.Measure(), s.N, s.Features)))
	if len(s.Subjects) > 1 {
		p.add(Paragraph("Images of one subject are alike, so every interval resamples the " + s.Resampled() + "."))
	}
	p.add(named("robustness", s.Table()))
	if noises := s.Noises(); len(noises) > 0 && len(noises) < len(s.Corruptions) {
		p.addAtEachC(s, chart.Robustness(s, noises...))
	}
	p.addAtEachC(s, chart.Robustness(s))
	p.add(named("uncertainty", s.UncertaintyTable()))

	var byCorruption page
	for _, model := range s.Models {
		if len(s.Measured(model)) > 1 {
			byCorruption.addAtEachC(s, chart.ByCorruption(s, model), chart.ByCorruption(s, model).Scaled())
		}
	}
	p.addSection("Across interventions (paper 1, Figures 5 to 7)", byCorruption...)
}

func (p *page) addQuality(s *results.Study) {
	p.add(Heading("Whether the models are any good"),
		Paragraph("A model that ignores its input is perfectly robust, so read the distances beside these errors."),
		named("models", results.ModelTable(s.Cards...)), named("variables", results.QualityTable(s.Cards...)))
	firstSeed := s.Cards[:min(len(s.Cards), len(s.Models))]
	for _, card := range firstSeed {
		p.add(chart.Examples(card))
	}
}

// addAtEachC adds the charts once for each of the study's values of c. Only numbers and binary variables take c.
func (p *page) addAtEachC(s *results.Study, charts ...*chart.Chart) {
	values := s.Values
	if len(values) == 0 || !slices.ContainsFunc(s.Interventions, s.SetsC) {
		values = []float64{s.C}
	}
	for _, c := range values {
		for _, drawn := range charts {
			p.add(drawn.AtC(c))
		}
	}
}

// imageList names a study's test images, folded away. It shows nothing for a study that does not list them.
type imageList []string

// HTML implements [Block].
func (names imageList) HTML() string {
	if len(names) == 0 {
		return ""
	}
	list := Paragraph(strings.Join(names, ", "))
	return fmt.Sprintf("<details><summary>The %d test images</summary>%s</details>", len(names), list.HTML())
}
