package main

import (
	"testing"

	"cfrlab/internal/testkit"
)

func TestMarginFromConstants(t *testing.T) {
	type answer struct{ M1, M2, Margin, K, Probability float64 }
	got := decode[answer](t, "margin --r 8 --k 2 --b 1.5 --c 0.5 --sigma 0.1 --eps 0.5 --dims 16 --delta 1.744825 --json")
	for what, pair := range map[string][2]float64{"m1": {got.M1, 1.744825}, "m2": {got.M2, 0.865964}, "margin": {got.Margin, 1.744825}, "probability": {got.Probability, 0.5}} {
		testkit.Near(t, what, pair[0], pair[1], 1e-6)
	}
	const rest = " --r 8 --b 1 --sigma 0.05 --dims 4 --json"
	for flags, want := range map[string]float64{"--a 2 --gamma1 3": 6, "--a 2 --graph pendulum": 2 * 1.7707, "--a 2 --graph celeba-smile --do smile": 2 * 1.8167} {
		testkit.Near(t, flags, decode[answer](t, "margin "+flags+rest).K, want, 2e-4)
	}
}

func TestMarginsOfAModel(t *testing.T) {
	workspace(t)
	write(t, "pair.dag", "a -> b : 0.6")
	const model = " --dataset scene --graph pair.dag --lipschitz a=60,sigma=0.002 --steps 60 --images 3 --do a=0.5"
	got := decode[struct{ Margin float64 }](t, "margin --json"+model)
	testkit.Holds(t, succeed(t, "margin --out o --seeds 2"+model), "do(a = 0.5)", "global", "C7")
	if testkit.Holds(t, read("o/margins.html"), "Margin against λ₁", "Margin against ε", "Margins by model"); got.Margin <= 0 {
		t.Error("the certificate is 0")
	}
}
