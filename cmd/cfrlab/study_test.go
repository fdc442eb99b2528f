package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/features"
	"cfrlab/lib/inception"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
)

func summary(t *testing.T, dir string) (s results.Summary) {
	testkit.OK(t, json.Unmarshal([]byte(read(dir+"/summary.json")), &s))
	return s
}

func TestAnExportedSetIsStudiedAsTheBuiltInOneIs(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "30") // for the network that reads labels
	succeed(t, "data flow mine")
	const grid = " --steps 30 --images 20 --kind fog --severity 2"
	succeed(t, "study --dataset flow --out builtin"+grid)
	succeed(t, "study --dataset mine --out folder"+grid)
	want := testkit.Records("builtin/results.csv")
	got := testkit.Records("folder/results.csv")
	if len(got) != len(want) {
		t.Fatalf("%d rows, want %d", len(got), len(want))
	}
	for k, row := range got {
		sameResult := row["intervention"] == want[k]["intervention"] && row["distance"] == want[k]["distance"]
		if row["dataset"] != "mine" || !sameResult {
			t.Errorf("%v, want %v", row, want[k])
		}
	}
	for _, out := range []string{"mine", "mine/sub", "."} {
		if _, message, status := execute(t, "data mine "+out); status != 1 {
			t.Errorf("it wrote over its input from %s: %s", out, message)
		}
	}
}

// quickStudy keeps the study of a folder with free latents short and offline, which its defaults are not.
const quickStudy = " --profile quick --features tuned"

// The papers' two studies, of a folder named celeba.
const (
	smileStudy = "study --dataset celeba --out smile --model scmvae,causalvae,dear"
	beardStudy = "study --dataset celeba --out beard --model scmvae,causalvae,vae,dear,bigan --graph celeba-beard"
)

func TestSeveralValuesJointInterventionsAndADryRun(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "30") // for the network that reads labels
	const line = "study --out o --steps 30 --images 20 --kind fog --severity 2" +
		" --metric paired --c 0.5,-1 --joint Light+angle"
	testkit.Holds(t, succeed(t, line+" --dry-run"), "train scmvae", "measure the grid", "write 11 rows")
	stored, _ := filepath.Glob(os.Getenv("CFRLAB_STORE") + "/*")
	if _, err := os.Stat("o"); err == nil || len(stored) > 0 {
		t.Errorf("a dry run wrote %v", stored)
	}

	testkit.Holds(t, succeed(t, line), "do(angle+light = -1)", "paired distance", "C1")
	s := summary(t, "o")
	if s.Versions["go"] == "" {
		t.Errorf("the summary has the versions %v", s.Versions)
	}
	// Four variables and the joint intervention have a row for each c. The last row has no intervention.
	rows := testkit.Records("o/results.csv")
	if len(rows) != 11 {
		t.Fatalf("%v", rows)
	}
	jointAtHalf, joint := rows[8], rows[9]
	if joint["intervention"] != "angle+light" || joint["c"] != "-1" || joint["distance"] == jointAtHalf["distance"] {
		t.Errorf("%v", rows)
	}
	distance := joint.Number("distance")
	testkit.Near(t, "scaled", joint.Number("scaled"), distance*(s.Importance["angle"]+s.Importance["light"]), 1e-9)
	testkit.Near(t, "γ", joint.Number("gamma"), 1/(1+distance), 1e-12)
	if !(joint.Number("low") < distance && distance < joint.Number("high")) {
		t.Errorf("the interval of %v", joint)
	}

	left := succeed(t, line+" --dry-run")
	if strings.Contains(left, "train") || strings.Contains(left, "measure") {
		t.Errorf("after the study:\n%s", left)
	}
}

func TestInceptionOnFoldersAsTheyAre(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "5") // for the network that reads labels
	_, err := inception.Find(t.Context(), "")
	testkit.Fetched(t, err)
	write(t, "in/notes.txt", "stray")
	write(t, "in/._a.png", "a Mac's")
	onePixel := &picture.Image{W: 1, H: 1, Pix: []byte{9, 9, 9}, Alpha: []byte{100}}
	testkit.OK(t, onePixel.Write("in/sub/d.JPEG"))
	succeed(t, "corrupt in out --kind fog --severity 5")

	same := decode[features.Comparison](t, "fid in in --json --metric paired")
	if same.Distance != 0 || *same.Paired != 0 {
		t.Errorf("a folder against itself: %+v", same)
	}
	foggy := decode[features.Comparison](t, "fid in out/fog/5 --json --metric paired,kid")
	if foggy.Features != "inception" || foggy.N != 4 || foggy.Dimensions != 2048 {
		t.Errorf("the features: %+v", foggy)
	}
	if foggy.Distance < 10 || foggy.KID == nil {
		t.Errorf("against fog: %+v", foggy)
	}
	testkit.Holds(t, foggy.Weights, inception.Default, "sha256:9c452c63")
}
