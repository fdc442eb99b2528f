package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/picture"
	"cfrlab/lib/report"
	"cfrlab/lib/results"
)

// firstRelease moves into a copy of files that the first release wrote.
// Never write them anew: every later release must open these.
func firstRelease(t *testing.T) {
	dir := t.TempDir()
	testkit.OK(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	t.Chdir(dir)
	t.Setenv("CFRLAB_STORE", "store")
}

// storedModel has the flags of the model in that store.
const storedModel = " --dataset scene --graph graph.dag --steps 400 --backend go"

func TestWhatTheFirstReleaseSavedStillOpens(t *testing.T) {
	firstRelease(t)
	edges := testkit.Must(dag.Read("graph.dag")).Edges()
	if len(edges) != 1 || edges[0] != (dag.Edge{From: "cup size", To: "b", Weight: 0.625}) {
		t.Errorf("the graph has %v", edges)
	}
	_, log, _ := execute(t, "counterfactual input.png now --do b=0.5"+storedModel)
	testkit.Holds(t, log, "loaded scmvae")
	drawnNow := testkit.Must(picture.Read("now/input.png"))
	drawnThen := testkit.Must(picture.Read("drawn.png"))
	testkit.Near(t, "the picture", picture.MeanDifference(drawnNow, drawnThen), 0, 0.01)

	s := testkit.Must(results.Read(t.Context(), os.DirFS("study")))
	testkit.OK(t, report.Write(t.Context(), s, "again"))
	again := testkit.Records("again/results.csv")
	for k, row := range testkit.Records("study/results.csv") {
		for column, cell := range row {
			if again[k][column] != cell {
				t.Errorf("the %s of row %d is %q, and was %q", column, k, again[k][column], cell)
			}
		}
	}
	saved := summary(t, "study")
	for k, r := range s.Summary().Robustness {
		testkit.Near(t, "the scaled noise", r.Noise.Scaled, saved.Robustness[k].Noise.Scaled, 1e-9*r.Noise.Scaled)
	}
}

func TestPruneDeletesOnlyWhatItIsAskedTo(t *testing.T) {
	firstRelease(t)
	entry := func(kind, digit string) string { return "store/" + kind + "/" + strings.Repeat(digit, 32) }
	var (
		model              = testkit.Must(filepath.Glob("store/model/*"))[0]
		oldCell            = entry("cell", "a")
		newCell            = entry("cell", "b")
		damagedCell        = entry("cell", "c")
		checkpoint         = entry("checkpoint", "d")
		finishedCheckpoint = "store/checkpoint/" + filepath.Base(model)
		abandoned          = "store/cell/.partial-" + strings.Repeat("A", 26)
		beingWritten       = "store/cell/.partial-" + strings.Repeat("B", 26)
		usersFile          = entry("mine", "e")
		usersNotes         = "store/cell/notes.txt"
	)
	whole := read(model)
	kept := map[string]bool{model: true}
	for path, content := range map[string]string{
		oldCell:            whole,
		newCell:            whole,
		damagedCell:        whole[:99],
		checkpoint:         whole,
		finishedCheckpoint: whole,
		abandoned:          whole[:50],
		beingWritten:       whole[:50],
		usersFile:          "a file of the user's",
		usersNotes:         "another",
	} {
		write(t, path, content)
		kept[path] = true
	}
	longAgo := time.Now().AddDate(0, 0, -40)
	for _, path := range []string{model, oldCell, usersFile, usersNotes, abandoned} {
		testkit.OK(t, os.Chtimes(path, longAgo, longAgo))
	}
	succeed(t, "counterfactual input.png now"+storedModel) // so the model is in use again
	testkit.Holds(t, succeed(t, "store list cell"), "damaged", filepath.Base(newCell))
	testkit.Holds(t, singleSpaced(succeed(t, "store")), "cell 5", "model 1", "label 1", "in all 9")

	for _, step := range []struct {
		flags   string
		deletes []string
	}{
		{flags: "--kind model --dry-run"},
		{flags: "", deletes: []string{damagedCell, abandoned, finishedCheckpoint}},
		{flags: "--unused-days 30", deletes: []string{oldCell}},
		{flags: "--kind cell", deletes: []string{newCell}},
		{flags: "--max-mib 1", deletes: []string{checkpoint}},
	} {
		succeed(t, "store prune "+step.flags)
		for _, path := range step.deletes {
			delete(kept, path)
			if _, err := os.Stat(path); err == nil {
				t.Errorf("prune %s left %s", step.flags, path)
			}
		}
		for path := range kept {
			if _, err := os.Stat(path); err != nil {
				t.Fatalf("prune %s deleted %s", step.flags, path)
			}
		}
	}
}

func TestPruneKeepsTheCheckpointOfAModelThatIsBeingTrainedAgain(t *testing.T) {
	firstRelease(t)
	succeed(t, "counterfactual input.png now"+storedModel) // which stores a label under the model's hash
	model := testkit.Must(filepath.Glob("store/model/*"))[0]
	content := read(model)
	succeed(t, "store prune --kind model")

	checkpoint := "store/checkpoint/" + filepath.Base(model)
	write(t, checkpoint, content)
	succeed(t, "store prune")
	if _, err := os.Stat(checkpoint); err != nil {
		t.Error(err)
	}
}
