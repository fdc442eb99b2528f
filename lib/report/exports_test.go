package report_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cfrlab/findings"
	"cfrlab/internal/testkit"
	"cfrlab/lib/guard"
	"cfrlab/lib/picture"
	"cfrlab/lib/report"
	"cfrlab/lib/results"
)

// atTwoValues is a study of two models and two values of c, of which one model has collapsed.
func atTwoValues(t *testing.T) *results.Study {
	s := testkit.Must(findings.Open(t.Context(), "pendulum-inception"))
	s.Models = []string{"scmvae", "vae"}
	s.Rows = slices.DeleteFunc(s.Rows, func(r results.Row) bool { return !slices.Contains(s.Models, r.Model) })
	s.Values = []float64{0, -0.5}
	s.Cards = []results.Card{{Model: "scmvae", Collapsed: true, Examples: [][]*picture.Image{{picture.New(2, 2)}}}}
	for _, r := range s.Rows {
		if r.Intervention != results.None {
			r.C = -0.5
			s.Rows = append(s.Rows, r)
		}
	}
	s.Redraw = func(context.Context, results.Row) (results.Drift, error) {
		return results.Drift{Clean: s.Cards[0].Examples[0]}, nil
	}
	s.Record(nil, nil)
	return s
}

func TestEveryFileIsCheckedBeforeTheWork(t *testing.T) {
	s := atTwoValues(t)
	files, err := report.Files(t.Context(), s, "")
	testkit.Fetched(t, err)
	var paths []string
	for _, file := range files {
		if slices.Contains(paths, file.Path) {
			t.Errorf("%s is written twice", file.Path)
		}
		paths = append(paths, file.Path)
		dir := t.TempDir()
		testkit.OK(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(file.Path)), 0o777))
		testkit.OK(t, os.WriteFile(filepath.Join(dir, file.Path), []byte("mine"), 0o666))
		_, err := report.Prepare(t.Context(), s.Setting, dir)
		testkit.Fails(t, err, file.Path, "no record")
	}
	testkit.Holds(t, strings.Join(paths, " "), "tables/robustness.tex", "figures/counterfactuals-of-scmvae-seed-0.svg",
		"figures/scmvae-each-intervention-raw-c-0.svg", "figures/scmvae-each-intervention-raw-c-minus-0.5.svg",
		"figures/drift-under-corruption.svg")
}

func TestOnlyUnchangedFiguresOfAnEarlierRunAreRemoved(t *testing.T) {
	dir := t.TempDir()
	figure := func(name string) string { return filepath.Join(dir, report.FiguresFolder, name+".svg") }
	testkit.Fetched(t, report.Write(t.Context(), atTwoValues(t), dir))
	stale, edited := figure("scmvae-each-intervention-raw-c-0"), figure("counterfactuals-of-scmvae-seed-0")
	own, saved := figure("mine"), figure("saved-from-a-cell")
	testkit.Holds(t, read(stale), "<svg")
	testkit.OK(t, os.WriteFile(edited, []byte("retouched"), 0o666))
	testkit.OK(t, os.WriteFile(own, []byte(read(stale)), 0o666))
	testkit.OK(t, guard.New(context.Background(), "chart").Write(guard.File{Path: saved, Data: []byte("a chart")}))

	other := testkit.Must(findings.Open(t.Context(), "morpho-mnist"))
	testkit.OK(t, report.Write(guard.Force(t.Context()), other, dir))
	if _, err := os.Stat(stale); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s stayed behind", stale)
	}
	testkit.Holds(t, read(edited)+read(own)+read(saved), "retouched", "<svg", "a chart")
}

func TestStudiesOfOtherModelsUnderOneNameDoNotReplaceEachOther(t *testing.T) {
	dir := t.TempDir()
	s := atTwoValues(t)
	testkit.Fetched(t, report.Write(t.Context(), s, dir))
	changes := []func(*results.Setting){
		func(s *results.Setting) { s.Own = []string{"vae"} },
		func(s *results.Setting) { s.Graphs = map[string]string{"scmvae": "angle -> light"} },
		func(s *results.Setting) { s.Source.ModelFiles = []string{"b/vae.onnx"} },
		func(s *results.Setting) { s.Source.Programs = []string{"vae"} },
	}
	for _, change := range changes {
		other := s.Setting
		change(&other)
		_, err := report.Prepare(t.Context(), other, dir)
		testkit.Fails(t, err, "other data, models or settings")
	}
}
