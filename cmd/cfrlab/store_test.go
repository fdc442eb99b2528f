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

// firstRelease moves into a copy of files that the first release wrote. Never write them anew: every later release must open these.
func firstRelease(t *testing.T) {
	dir := t.TempDir()
	testkit.OK(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	t.Chdir(dir)
	t.Setenv("CFRLAB_STORE", "store")
}

func TestWhatTheFirstReleaseSavedStillOpens(t *testing.T) {
	firstRelease(t)
	if edges := testkit.Must(dag.Read("graph.dag")).Edges(); len(edges) != 1 || edges[0] != (dag.Edge{From: "cup size", To: "b", Weight: 0.625}) {
		t.Errorf("the graph has %v", edges)
	}
	_, log, _ := execute(t, "counterfactual input.png now --do b=0.5 --dataset scene --graph graph.dag --steps 400 --backend go")
	testkit.Holds(t, log, "loaded scmvae")
	testkit.Near(t, "the picture", picture.MeanDifference(testkit.Must(picture.Read("now/input.png")), testkit.Must(picture.Read("drawn.png"))), 0, 0.01)

	s := testkit.Must(results.Read(t.Context(), os.DirFS("study")))
	testkit.OK(t, report.Write(t.Context(), s, "again"))
	again, saved := testkit.Records("again/results.csv"), summary(t, "study")
	for k, row := range testkit.Records("study/results.csv") {
		for column, cell := range row {
			if again[k][column] != cell {
				t.Errorf("the %s of row %d is %q, and was %q", column, k, again[k][column], cell)
			}
		}
	}
	for k, r := range s.Summary().Robustness {
		testkit.Near(t, "the scaled noise", r.Noise.Scaled, saved.Robustness[k].Noise.Scaled, 1e-9*r.Noise.Scaled)
	}
}

func TestPruneDeletesOnlyWhatItIsAskedTo(t *testing.T) {
	firstRelease(t)
	model, old := testkit.Must(filepath.Glob("store/model/*"))[0], time.Now().AddDate(0, 0, -40)
	name := func(kind, digit string) string { return "store/" + kind + "/" + strings.Repeat(digit, 32) }
	abandoned := "store/cell/.partial-" + strings.Repeat("A", 26)
	beingWritten := "store/cell/.partial-" + strings.Repeat("B", 26)
	files := map[string]string{
		name("cell", "a"): read(model), name("cell", "b"): read(model), name("cell", "c"): read(model)[:99], name("checkpoint", "d"): read(model),
		"store/checkpoint/" + filepath.Base(model): read(model), abandoned: read(model)[:50], beingWritten: read(model)[:50],
		name("mine", "e"): "a file of the user's", "store/cell/notes.txt": "another",
	}
	for path, content := range files {
		write(t, path, content)
	}
	for _, path := range []string{model, name("cell", "a"), name("mine", "e"), "store/cell/notes.txt", abandoned} {
		testkit.OK(t, os.Chtimes(path, old, old))
	}
	succeed(t, "counterfactual input.png now --dataset scene --graph graph.dag --steps 400 --backend go") // which uses the model
	testkit.Holds(t, succeed(t, "store list cell"), "damaged", strings.Repeat("b", 32))
	testkit.Holds(t, strings.Join(strings.Fields(succeed(t, "store")), " "), "cell 5", "model 1", "in all 8")
	files[model] = ""
	for _, step := range [][]string{
		{"--kind model --dry-run"}, {"", name("cell", "c"), abandoned, "store/checkpoint/" + filepath.Base(model)},
		{"--unused-days 30", name("cell", "a")}, {"--kind cell", name("cell", "b")}, {"--max-mib 1", name("checkpoint", "d")},
	} {
		succeed(t, "store prune "+step[0])
		for _, path := range step[1:] {
			if delete(files, path); os.Remove(path) == nil {
				t.Errorf("prune %s left %s", step[0], path)
			}
		}
		for path := range files {
			if _, err := os.Stat(path); err != nil {
				t.Fatalf("prune %s deleted %s", step[0], path)
			}
		}
	}
}
