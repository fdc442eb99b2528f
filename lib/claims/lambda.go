package claims

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/margin"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// JudgeLambda1 judges claim C7 on the reports of models that differ only in λ₁, by rising λ₁ and then by seed.
// It uses the measured margins alone, because the claim holds of certificates by construction.
func JudgeLambda1(reports [][]*margin.Report) *results.Lambda1Sweep {
	first := reports[0][0]
	bootstrap := verdict.NewBootstrap(first.N, first.Subjects...)
	part := results.Part{Name: "measured margins"}
	var contrasts []*verdict.Contrast
	for k := 1; k < len(reports); k++ {
		higher, lower := reports[k], reports[k-1]
		contrast := bootstrap.Compare(geometricMeans(higher), geometricMeans(lower))
		contrasts = append(contrasts, contrast)
		part.Comparisons = append(part.Comparisons, results.Comparison{
			First: lambda1Name(higher), Second: lambda1Name(lower), Raw: contrast, Scaled: contrast,
		})
	}
	outcome := verdict.Lower(len(contrasts), contrasts...)
	obstacle := marginObstacle(reports)
	if obstacle != "" {
		outcome = verdict.Inconclusive
	}
	part.Judgement = combine(outcome, outcome, obstacle) // margins are not scaled
	return &results.Lambda1Sweep{
		Reports: reports,
		Claim: results.Claim{
			ID:        "C7",
			Statement: "With equal Lipschitz constants, a lower λ₁ gives a larger margin",
			Judgement: part.Judgement,
			Setting:   fmt.Sprintf("%s, held to %v; %d seeds", first.Describe(), first.Lipschitz, len(reports[0])),
			Parts:     []results.Part{part},
		},
	}
}

func lambda1Name(bySeed []*margin.Report) string {
	return "λ₁ = " + table.Number(bySeed[0].Interventions[0].Gain.Upper)
}

// marginObstacle is the reason why no margins could decide the claim, or "" if there is none.
func marginObstacle(reports [][]*margin.Report) string {
	for _, r := range slices.Concat(reports...) {
		switch {
		case r.StepLimit > 0:
			return margin.CutShort(r.StepLimit)
		case r.MeanImage < minImageVariation:
			return sameImages
		case r.Collapsed():
			return "a model collapsed"
		case len(r.AllMarks()) > 0:
			return table.Marked("a model is marked", r.AllMarks()...)
		case len(r.Subjects) == 1:
			return verdict.OneSubject
		}
	}
	if len(reports[0]) < 2 {
		return tooFewSeeds
	}
	return ""
}

// geometricMeans returns each seed's geometric mean of the measured margins, with each image's influence on it.
func geometricMeans(bySeed []*margin.Report) verdict.Sample {
	var sample verdict.Sample
	for _, r := range bySeed {
		measured := r.Interventions[0].Measured
		mean := verdict.Mean{Value: stat.GeometricMean(measured, nil)}
		for _, value := range measured {
			mean.Influence = append(mean.Influence, float32(mean.Value*math.Log(value/mean.Value)))
		}
		sample = append(sample, mean)
	}
	return sample
}
