package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
)

func fails(t *testing.T, line string, phrases ...string) {
	t.Helper()
	_, stderr, status := execute(t, line)
	testkit.Holds(t, stderr, phrases...)
	if status != statusFailed {
		t.Errorf("cfrlab %s: status %d", line, status)
	}
}

func distances(dir, model string) (all []string) {
	for _, row := range testkit.Records(filepath.Join(dir, results.RowsFile)) {
		if row["model"] == model {
			all = append(all, row["distance"])
		}
	}
	return all
}

func TestASavedModelGivesTheStoredOnesResults(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "20")
	const grid = " --dataset scene --images 10 --kind fog --severity 1"
	succeed(t, "train --dataset scene --out kept")
	succeed(t, "train --dataset scene --out kept")
	fails(t, "train --dataset scene --seed 1 --out kept", "model.json", "--force")

	succeed(t, "study --out both --model scmvae,kept"+grid)
	if ours := distances("both", "scmvae"); len(ours) != 5 || !slices.Equal(ours, distances("both", "kept")) {
		t.Error(read("both/results.csv"))
	}
	testkit.Holds(t, succeed(t, "margin --model kept --dataset scene --images 2 --do a=0"), "kept")
	fails(t, "study --out other --model kept", "takes images of 144×48", "trained on scene")
	fails(t, "study --out other --model kept --steps 5"+grid, "--steps", "no model is trained")

	succeed(t, "counterfactual in stored --dataset scene --do a=0.5")
	testkit.EmptyStore(t)
	succeed(t, "counterfactual in opened --model kept --do a=0.5")
	if read("opened/a.png") != read("stored/a.png") {
		t.Error("the saved model draws another image")
	}
}

func TestAModelFolderOfFormat1Opens(t *testing.T) {
	fixture := testkit.Must(filepath.Abs("testdata/model1"))
	workspace(t)
	testkit.OK(t, os.CopyFS("fixture", os.DirFS(fixture)))
	succeed(t, "counterfactual fixture/input.png out --model fixture --do a=0.5")
	got, want := testkit.Must(picture.Read("out/input.png")), testkit.Must(picture.Read("fixture/drawn.png"))
	testkit.Near(t, "the difference in levels", picture.MeanDifference(got, want), 0, 0.1)
}

func TestAForgottenFlagStartsNoTraining(t *testing.T) {
	workspace(t)
	succeed(t, "counterfactual in first --model causalvae --steps 3 --seed 2")
	fails(t, "counterfactual in out --model causalvae --seed 2", "causalvae with --steps 3\n", "cfrlab train")
	fails(t, "counterfactual in out --steps 3 --seed 2", "--model causalvae")
	fails(t, "counterfactual in out --model causalvae --steps 3 --seed 2 --noise 0", "other data")
	succeed(t, "counterfactual in out --model vae --steps 3")
}

func TestVariantsHaveTheirOwnNamesAndKeys(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "5")
	succeed(t, "study --out out --dataset scene --images 5 --kind fog --severity 1 --model causalvae "+
		`--variant held="--lipschitz 'a=100, b=0.3' --rate 0.1"`)
	rows := testkit.Records("out/results.csv")
	plain, held := rows[0], rows[len(rows)-1]
	testkit.Holds(t, held["settings"], "model causalvae", "lipschitz a=100,b=0.3", "rate 0.1")
	if held["model"] != "held" || plain["settings"] != "" || plain["model_key"] == held["model_key"] {
		t.Errorf("%v\n%v", plain, held)
	}
	fails(t, "study --out x --variant --steps=3", "NAME=FLAGS")
	fails(t, "study --out x --variant a=--noise=0", "a variant takes")
	fails(t, "study --out x --program python", "NAME=COMMAND")
	fails(t, "study --out x --model in/a.png", "neither a folder", "--program")
}

func TestRawUnitsAreNotTakenForNormalisedOnes(t *testing.T) {
	workspace(t)
	fails(t, "study --out x --c 50", "far outside", "--extrapolate")
	fails(t, "counterfactual in x --do angle=20", "--raw", "0.455")
	fails(t, "margin --model scmvae --do angle=20", "far outside")
	fails(t, "study --out x --seeds 99999999999999", "limit")
	succeed(t, "counterfactual in x --steps 1 --do angle=20 --extrapolate")
}
