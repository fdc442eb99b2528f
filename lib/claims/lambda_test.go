package claims_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/claims"
	"cfrlab/lib/margin"
	"cfrlab/lib/verdict"
)

// plantedMargins has three values of λ₁ and three seeds. The measured margins are about λ₁ to the given power.
func plantedMargins(power float64) [][]*margin.Report {
	rng := rand.New(rand.NewPCG(1, 1))
	reports := make([][]*margin.Report, 3)
	for k := range reports {
		lambda1 := float64(1 + k)
		for range 3 {
			i := margin.Intervened{Gain: margin.Bound{Upper: lambda1}}
			i.Certificate = &margin.Certificate{Margin: 0.1 / lambda1}
			for range 20 {
				i.Measured = append(i.Measured, math.Pow(lambda1, power)*math.Exp(0.1*rng.NormFloat64()))
			}
			reports[k] = append(reports[k], &margin.Report{N: 20, MeanImage: 1, Interventions: []margin.Intervened{i}})
		}
	}
	return reports
}

func TestC7IsJudgedOnMeasuredMarginsAlone(t *testing.T) {
	for power, want := range map[float64]verdict.Verdict{-1: supported, 0: inconclusive, 1: contradicted} {
		if s := claims.JudgeLambda1(plantedMargins(power)); s.Claim.Verdict != want {
			t.Errorf("with margins of λ₁ to the %v:\n%v", power, s.Table())
		}
	}
}

func TestC7GetsNoVerdictIfTrainingWasCutShort(t *testing.T) {
	reports := plantedMargins(-1)
	reports[1][2].StepLimit = 20
	testkit.Holds(t, claims.JudgeLambda1(reports).Table().String(), ": inconclusive", "cut training short at 20 steps")
}
