package results_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"cfrlab/lib/margin"
	"cfrlab/lib/results"
	"cfrlab/lib/verdict"
)

func TestC7IsJudgedOnMeasuredMarginsAlone(t *testing.T) {
	for power, want := range map[float64]verdict.Verdict{-1: verdict.Supported, 0: verdict.Inconclusive, 1: verdict.Contradicted} {
		rng, reports := rand.New(rand.NewPCG(1, 1)), make([][]*margin.Report, 3)
		for k := range reports {
			for range 3 {
				lambda1 := float64(1 + k)
				i := margin.Intervened{Gain: margin.Bound{Upper: lambda1}, Certificate: &margin.Certificate{Margin: 0.1 / lambda1}}
				for range 20 {
					i.Measured = append(i.Measured, math.Pow(lambda1, power)*math.Exp(0.1*rng.NormFloat64()))
				}
				reports[k] = append(reports[k], &margin.Report{N: 20, MeanImage: 1, Interventions: []margin.Intervened{i}})
			}
		}
		if s := results.NewLambda1Sweep(reports); s.Claim.Verdict != want {
			t.Errorf("with margins of λ₁ to the %v:\n%v", power, s.Table())
		}
	}
}
