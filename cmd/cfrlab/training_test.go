//go:build training

package main

import (
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/faces"
	"cfrlab/lib/inception"
)

func TestTrainingBothStudiesOnCelebAsLayout(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "150") // for the network that reads labels
	faces.Write(t, "celeba", 60, false)
	const small = " --size 32 --steps 150 --seeds 2 --severity 3" + quickStudy
	succeed(t, smileStudy+small)
	succeed(t, beardStudy+" --kind noise"+small)
	// The number of parts in each claim, from C1 on.
	for dir, want := range map[string][]int{"smile": {3, 3, 3, 2, 0, 0}, "beard": {3, 3, 0, 2, 0, 3}} {
		s := summary(t, dir)
		var parts []int
		for _, claim := range s.Claims {
			parts = append(parts, len(claim.Parts))
		}
		if s.C != 0.8 || s.N != 12 || s.Dataset != "celeba-"+dir || !slices.Equal(parts, want) {
			t.Errorf("%s: the claims have %v parts in %+v", dir, parts, s.Setting)
		}
	}
	testkit.Holds(t, read("beard/report.html"),
		"VAE models: causal against plain", "GAN models",
		": each intervention, scaled by area", "Edge Robustness Scores")
}

func TestTrainingInceptionOnAFolder(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "5")
	_, err := inception.Find(t.Context(), "")
	testkit.Fetched(t, err)
	faces.Write(t, "celeba", 10, true)
	const line = "study --out o --dataset celeba --size 32 --features inception-tuned --steps 5 --kind fog --severity 5"
	testkit.Holds(t, succeed(t, line+" --profile quick"), "FID")
	if s := summary(t, "o"); s.Features != "inception-tuned" || !strings.Contains(s.Weights, "sha256:9c452c63") {
		t.Errorf("%+v", s.Setting)
	}
}
