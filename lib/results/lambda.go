package results

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/margin"
	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// Lambda1Sweep is the margins of models that differ only in λ₁, and the verdict on claim C7.
type Lambda1Sweep struct {
	Reports [][]*margin.Report `json:"reports"` // by rising λ₁, and then by seed
	Claim   Claim              `json:"claim"`
}

// NewLambda1Sweep judges C7 on the measured margins alone, since it holds of certificates by construction.
func NewLambda1Sweep(reports [][]*margin.Report) *Lambda1Sweep {
	first := reports[0][0]
	claim := Claim{
		ID: "C7", Statement: "With equal Lipschitz constants, a lower λ₁ gives a larger margin",
		Setting: fmt.Sprintf("%s, held to %v; %d seeds", first.Describe(), first.Lipschitz, len(reports[0])),
	}
	b, part := verdict.NewBootstrap(first.N), Part{Name: "measured margins"}
	name := func(k int) string { return "λ₁ = " + table.Number(reports[k][0].Interventions[0].Gain.Upper) }
	var contrasts []*verdict.Contrast
	for k := 1; k < len(reports); k++ {
		contrasts = append(contrasts, b.Compare(geometricMeans(reports[k]), geometricMeans(reports[k-1])))
		part.Comparisons = append(part.Comparisons, Comparison{name(k), name(k - 1), contrasts[k-1], contrasts[k-1]})
	}
	v := verdict.Lower(len(contrasts), contrasts...)
	switch {
	case slices.ContainsFunc(slices.Concat(reports...), (*margin.Report).Collapsed):
		v, part.Reason = verdict.Inconclusive, "a model collapsed"
	case len(reports[0]) < 2:
		part.Reason = tooFewSeeds
	}
	part.Verdict, part.Raw, part.Scaled = v, v, v
	claim.Judgement, claim.Parts = part.Judgement, []Part{part}
	return &Lambda1Sweep{reports, claim}
}

func geometricMeans(reports []*margin.Report) (sample verdict.Sample) {
	for _, r := range reports {
		measured := r.Interventions[0].Measured
		mean := verdict.Mean{Value: stat.GeometricMean(measured, nil)}
		for _, value := range measured {
			mean.Influence = append(mean.Influence, float32(mean.Value*math.Log(value/mean.Value)))
		}
		sample = append(sample, mean)
	}
	return sample
}

// Table gives the margins at each λ₁, and the verdict.
func (s *Lambda1Sweep) Table() table.Table {
	t := table.Table{
		Title:  fmt.Sprintf("C7, %q: %s", s.Claim.Statement, s.Claim.Verdict),
		Header: []string{"λ₁", "reconstruction error", "certified", "measured", "over the row above (95%)"},
		Notes:  []string{"Measured: the geometric mean over images, ± its deviation over seeds. Setting: " + s.Claim.Setting + "."},
	}
	for k, reports := range s.Reports {
		var errors, measured []float64
		for seed, mean := range geometricMeans(reports) {
			errors, measured = append(errors, reports[seed].Reconstruction), append(measured, mean.Value)
		}
		i, spread, ratio := reports[0].Interventions[0], seeded(measured), ""
		if k > 0 {
			ratio = Ratio(s.Claim.Parts[0].Comparisons[k-1].Raw)
		}
		t.Rows = append(t.Rows, []string{table.Number(i.Gain.Upper), table.Number(stat.Mean(errors, nil)), table.Number(i.Margin), PlusMinus(spread.Mean, spread.SD), ratio})
	}
	if s.Claim.Reason != "" {
		t.Notes = append(t.Notes, "It is inconclusive as "+s.Claim.Reason+".")
	}
	return t
}

// MarginSurvey is the content of margins.json: a model's report, and how its margins move.
type MarginSurvey struct {
	*margin.Report
	ByR     []*margin.Report `json:"by_r"`
	ByEps   []*margin.Report `json:"by_eps"`
	ByModel []*margin.Report `json:"by_model"` // its reconstructions, and its plain twin's
	Lambda1 *Lambda1Sweep    `json:"by_lambda1"`
}
