package main

import (
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/results"
)

func TestMarginFromConstants(t *testing.T) {
	type answer struct{ M1, M2, Margin, K, Probability float64 }
	const constants = " --r 8 --k 2 --b 1.5 --c 0.5 --sigma 0.1 --eps 0.5 --dims 16"
	got := decode[answer](t, "margin --delta 1.744825 --json"+constants)
	testkit.Near(t, "m1", got.M1, 1.744825, 1e-6)
	testkit.Near(t, "m2", got.M2, 0.865964, 1e-6)
	testkit.Near(t, "margin", got.Margin, 1.744825, 1e-6)
	testkit.Near(t, "probability", got.Probability, 0.5, 1e-6)

	const rest = " --r 8 --b 1 --sigma 0.05 --dims 4 --json"
	for flags, wantK := range map[string]float64{
		"--a 2 --gamma1 3":                      6,
		"--a 2 --graph pendulum":                2 * 1.7707,
		"--a 2 --graph celeba-smile --do smile": 2 * 1.8167,
	} {
		testkit.Near(t, flags, decode[answer](t, "margin "+flags+rest).K, wantK, 2e-4)
	}
}

func TestMarginsOfAModel(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "60") // for the network that reads labels
	write(t, "pair.dag", "a -> b : 0.6")
	const model = " --dataset scene --graph pair.dag --lipschitz a=60,sigma=0.002 --steps 60 --images 3 --do a=0.5"
	got := decode[struct{ Margin float64 }](t, "margin --json"+model)
	if got.Margin <= 0 {
		t.Error("the certificate is 0")
	}
	testkit.Holds(t, succeed(t, "margin --out o --seeds 2"+model), "do(a = 0.5)", "global", "C7")
	testkit.Holds(t, read("o/margins.html"), "Margin against λ₁", "Margin against ε", "Margins by model")
}

func TestMarginsAreWrittenForAProgramAndWithoutEdges(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "5")
	writeSet(t, "set", "")
	writeEcho(t)
	const small = " --dataset set --images 2 --do a=0.5 --json"

	// The program echoes its noisy input, and no two images lie as far apart as this r.
	const program = "margin --program echo='python serve.py' --smooth 0.1 --pairs 20 --r 1000 --out program"
	got := decode[results.MarginSurvey](t, program+small)
	const ceiling = 0.1 * 0.5474 // σ·Φ⁻¹(0.001^(1/20))
	testkit.Near(t, "the certificate", got.Interventions[0].Sampled.Median, ceiling, 1e-4)
	testkit.Holds(t, read("program/margins.html"), "certified by sampling", "Margin against r")

	// The papers' theorem does not cover a GAN, so it is attacked instead.
	write(t, "apart.dag", "a\nb")
	got = decode[results.MarginSurvey](t, "margin --model bigan --profile quick --dataset set --images 2 --json")
	if got.Refusal == "" || len(got.Interventions[0].Measured) != 2 {
		t.Error(got.Table())
	}
	succeed(t, "margin --model supervised-vae --profile quick --graph apart.dag --out apart"+small)
	testkit.Holds(t, read("apart/margins.html"), "the graph has no edges", "Margin against ε")
}
