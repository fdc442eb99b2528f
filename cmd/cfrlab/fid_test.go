package main

import (
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/features"
)

func TestFIDSavesStatisticsAndFeatures(t *testing.T) {
	_, err := features.Choice{Name: "resnet18"}.FetchWeights(t.Context())
	testkit.Fetched(t, err)
	workspace(t)
	succeed(t, "corrupt in foggy --kind fog --severity 5")
	const fid = "fid --features resnet18 "
	direct := decode[features.Comparison](t, fid+"in foggy --json")
	if direct.Distance < 1 || direct.Dimensions != 512 {
		t.Fatalf("%+v", direct)
	}
	testkit.Holds(t, succeed(t, fid+"--save-stats in in.npz"), "wrote in.npz", "N = 3")
	succeed(t, fid+"--save-features foggy foggy.npy")
	for _, sets := range []string{"in.npz foggy", "in foggy.npy", "in.npz foggy.npy"} {
		got := decode[features.Comparison](t, fid+sets+" --json")
		testkit.Near(t, sets, got.Distance, direct.Distance, 1e-7*direct.Distance)
	}
	testkit.Holds(t, succeed(t, fid+"in.npz foggy"), "timm/resnet18.a1_in1k", "does not compare with published FIDs")

	write(t, "mine.npz", "mine")
	for line, phrase := range map[string]string{
		fid + "in.npz foggy --dataset pendulum":           "resnet18 96×96",
		fid + "--save-stats in mine.npz":                  "add --force",
		fid + "--save-stats in in.txt":                    ".npz",
		fid + "--save-stats in a.npz --metric kid":        "leave it out",
		fid + "--save-stats --save-features in a.npz":     "one after the other",
		"fid --save-features --force foggy.npy foggy.npy": "never replaced",
	} {
		_, stderr, _ := execute(t, line)
		testkit.Holds(t, stderr, phrase)
	}
	succeed(t, fid+"--save-stats in mine.npz --force")
	if read("mine.npz") != read("in.npz") {
		t.Error("the same images gave another file")
	}
}

// With k = 1, the real points 0, 1 and 10 have balls of radius 1, 1 and 9.
// The generated points 0.5, 30 and 31 have balls of radius 29.5, 1 and 1.
func TestFIDPrintsPrecisionAndRecall(t *testing.T) {
	workspace(t)
	write(t, "real.npy", npy("<f4", "3, 1, 1, 1", []float32{0, 1, 10}))
	write(t, "generated.npy", npy("<f4", "3, 1", []float32{0.5, 30, 31}))
	const line = "fid real.npy generated.npy --metric prdc --neighbours 1"
	testkit.Holds(t, succeed(t, line), "precision 0.3333, recall 1.0000, density 0.6667, coverage 0.6667")
	if got := decode[map[string]any](t, line+" --json"); got["recall"] != 1.0 || got["precision"] != 1.0/3 {
		t.Errorf("%v", got)
	}
}
