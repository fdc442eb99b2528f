package results

import (
	"fmt"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/margin"
	"cfrlab/lib/table"
)

// MarginSurvey is the content of margins.json: a model's report, and how its margins move.
type MarginSurvey struct {
	*margin.Report
	ByR   []*margin.Report `json:"by_r"`   // for several radii
	ByEps []*margin.Report `json:"by_eps"` // for several probabilities
	// The rest needs a model that is trained here.
	ByModel []*margin.Report `json:"by_model,omitempty"` // its reconstructions, and its plain twin's
	Lambda1 *Lambda1Sweep    `json:"by_lambda1,omitempty"`
	// NoLambda1 says why such a model has no Lambda1, if it has none.
	NoLambda1 string `json:"no_lambda1,omitempty"`
}

// Lambda1Table is the table of Lambda1. Without one it has no rows.
func (s *MarginSurvey) Lambda1Table() table.Table {
	if s.Lambda1 == nil {
		return table.Table{}
	}
	return s.Lambda1.Table()
}

// Lambda1Sweep is the margins of models that differ only in λ₁, and the verdict on claim C7.
type Lambda1Sweep struct {
	Reports [][]*margin.Report `json:"reports"` // by rising λ₁, and then by seed
	Claim   Claim              `json:"claim"`
}

// Table gives the margins at each λ₁, and the verdict.
func (s *Lambda1Sweep) Table() table.Table {
	spread := "± its deviation over seeds"
	if len(s.Reports) > 0 && len(s.Reports[0]) == 1 {
		spread = "on one seed"
	}
	t := table.Table{
		Title:  fmt.Sprintf("%s, %q: %s", s.Claim.ID, s.Claim.Statement, s.Claim.Verdict),
		Header: []string{"λ₁", "reconstruction error", "certified", "measured", "over the row above (95%)"},
		Notes: []string{
			"Measured: the geometric mean over images, " + spread + ". Setting: " + s.Claim.Setting + ".",
		},
	}
	for k, bySeed := range s.Reports {
		var reconstructionErrors, margins []float64
		for _, r := range bySeed {
			reconstructionErrors = append(reconstructionErrors, r.Reconstruction)
			margins = append(margins, stat.GeometricMean(r.Interventions[0].Measured, nil))
		}
		ratio := ""
		if k > 0 {
			ratio = Ratio(s.Claim.Parts[0].Comparisons[k-1].Raw)
		}
		var marks []string
		for _, r := range bySeed {
			for _, mark := range r.AllMarks() {
				marks = appendNew(marks, mark)
			}
		}
		firstSeed := bySeed[0].Interventions[0]
		measured := meanAndSD(margins)
		lambda1 := table.Marked(table.Number(firstSeed.Gain.Upper), marks...)
		t.Rows = append(t.Rows, []string{
			lambda1, table.Number(stat.Mean(reconstructionErrors, nil)),
			table.Number(firstSeed.Margin), meanCell(measured.Mean, measured.SD, len(bySeed)), ratio,
		})
	}
	if s.Claim.Reason != "" {
		t.Notes = append(t.Notes, "It is inconclusive as "+s.Claim.Reason+".")
	}
	return t
}
