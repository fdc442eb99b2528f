package editor

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cfrlab/datasets/scene"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/linearmodel"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

func TestEveryKeptEditIsSaved(t *testing.T) {
	start := testkit.Must(dag.Parse("a -> b -> c"))
	s := testkit.Must(open(filepath.Join(t.TempDir(), "g.dag"), start))
	for _, step := range []struct {
		edit           edit
		graph, refusal string
	}{
		{edit: edit{Op: "add", From: "a", To: "c", Weight: 2}, graph: "a -> b -> c\na -> c : 2"},
		{edit: edit{Op: "reverse", From: "a", To: "c"},
			graph: "a -> b -> c\na -> c : 2", refusal: "a -> b -> c -> a"},
		{edit: edit{Op: "add", From: "a", To: "", Weight: 1}, graph: "a -> b -> c\na -> c : 2", refusal: "no name"},
		{edit: edit{Op: "weigh", From: "a", To: "c", Weight: 3}, graph: "a -> b -> c\na -> c : 3"},
		{edit: edit{Op: "weigh", From: "a", To: "c", Weight: 1e200},
			graph: "a -> b -> c\na -> c : 3", refusal: "overflows"},
		{edit: edit{Op: "weigh", From: "a", To: "c"}, graph: "a -> b -> c\na -> c : 0"},
		{edit: edit{Op: "undo"}, graph: "a -> b -> c\na -> c : 2"},
		{edit: edit{Op: "reverse", From: "b", To: "c"}, graph: "a, c -> b\na -> c : 2"},
		{edit: edit{Op: "remove", From: "a", To: "b"}, graph: "c -> b\na -> c : 2"},
		{edit: edit{Op: "remove", From: "a", To: "b"}, graph: "c -> b\na -> c : 2", refusal: "no edge"},
		{edit: edit{Op: "do", From: "c"}, graph: "c -> b\na -> c : 2"},
		{edit: edit{Op: "drop", From: "c"}, graph: "a, b"},
		{edit: edit{Op: "reset"}, graph: "a -> b -> c"},
		{edit: edit{Op: "reset"}, graph: "a -> b -> c"},
		{edit: edit{Op: "undo"}, graph: "a, b"},
	} {
		answer := s.answer(t.Context(), step.edit)
		testkit.Holds(t, answer.Problem, step.refusal)
		if (answer.Problem == "") != (step.refusal == "") || answer.View == nil {
			t.Errorf("%v: %q", step.edit, answer.Problem)
		}
		if saved := testkit.Must(dag.Read(s.path)); !saved.Equal(testkit.Must(dag.Parse(step.graph))) {
			t.Fatalf("after %v the file holds\n%v", step.edit, saved)
		}
	}
}

// a causes b in the labels. The model misreads a by 1, and each variable shows alike.
func TestEachGraphGetsItsPredictedDistances(t *testing.T) {
	start := testkit.Must(dag.Parse("a -> b"))
	s := testkit.Must(open(filepath.Join(t.TempDir(), "g.dag"), start))
	s.explanation = linearmodel.Explain(t, linearmodel.Model{Graph: "a -> b : 0.5", Misread: []float64{1, 0}})
	const row = "do(a)</td>"
	distanceOfA := func(e edit) string {
		_, cells, _ := strings.Cut(s.answer(t.Context(), e).View.(*view).Tables, row)
		return regexp.MustCompile(`>([^<]*)</td>`).FindAllStringSubmatch(cells, 2)[1][1]
	}
	testkit.Holds(t, distanceOfA(edit{Op: opLook}), "0.25")
	if got := distanceOfA(edit{Op: opRemove, From: "a", To: "b"}); got != "0" {
		t.Errorf("with no edge to pass the misreading on, do(a) has the distance %s", got)
	}
	unknown := s.answer(t.Context(), edit{Op: opAdd, From: "a", To: "<new>", Weight: 1})
	testkit.Holds(t, unknown.View.(*view).Tables, "No distances are predicted", "&lt;new&gt;")
}

func TestAChangeFromOutsideIsShownAndNotOverwritten(t *testing.T) {
	const outside = "x -> y # by hand"
	for _, op := range []string{opLook, opUndo, opReset} {
		path := testkit.File(t, "g.dag", "a -> b")
		s := testkit.Must(open(path, testkit.Must(dag.Parse("a, b"))))
		before := s.answer(t.Context(), edit{Op: opAdd, From: "b", To: "c", Weight: 1}).View.(*view)
		if idle := s.answer(t.Context(), edit{Op: opLook, Version: before.Version}); idle.View != nil {
			t.Error("a page that is up to date is sent a view")
		}
		testkit.OK(t, os.WriteFile(path, []byte(outside), 0o666))
		answer := s.answer(t.Context(), edit{Op: op, Version: before.Version})
		testkit.Holds(t, answer.Status, "changed from outside")
		if got := answer.View.(*view).Variables; !slices.Equal(got, []string{"x", "y"}) {
			t.Errorf("after %s the page shows %v", op, got)
		}
		testkit.Holds(t, s.answer(t.Context(), edit{Op: opUndo}).Problem, "nothing to undo")
		if text := string(testkit.Must(os.ReadFile(path))); text != outside {
			t.Errorf("after %s the file holds %q", op, text)
		}
	}
}

func TestALostFileStopsEditsUntilItIsBack(t *testing.T) {
	path := testkit.File(t, "g.dag", "a -> b")
	s := testkit.Must(open(path, nil))
	add := edit{Op: opAdd, From: "b", To: "c", Weight: 1}
	isLost := func(why string) {
		t.Helper()
		answer := s.answer(t.Context(), add)
		testkit.Holds(t, answer.Problem, why)
		if !answer.Lost {
			t.Errorf("the controls stay enabled, though %s", answer.Problem)
		}
	}
	testkit.OK(t, os.Remove(path))
	isLost("deleted or moved")
	isLost("deleted or moved") // so the first edit did not write it again
	testkit.OK(t, os.WriteFile(path, []byte("x -> x"), 0o666))
	isLost("self-loop")
	testkit.OK(t, os.WriteFile(path, []byte("a -> b"), 0o666))
	if answer := s.answer(t.Context(), add); answer.Lost || answer.Problem != "" {
		t.Errorf("with the file back: %+v", answer)
	}
}

// The labels come from a -> b -> c, so a and c are independent given b, and no other pair is.
func TestEachGraphIsTestedAgainstTheLabels(t *testing.T) {
	chain := testkit.Must(dag.Parse("a -> b -> c : 0.7"))
	s := testkit.Must(open(filepath.Join(t.TempDir(), "g.dag"), chain))
	s.labels.sets = []dataset.Set{testkit.Must(scene.New(chain, 1))}
	testsAfter := func(e edit) string {
		v := s.answer(t.Context(), e).View.(*view)
		for strings.HasSuffix(v.Version, untested) {
			v = s.answer(t.Context(), edit{Op: opLook}).View.(*view)
		}
		return v.Tests
	}
	testkit.Holds(t, testsAfter(edit{Op: opLook}), "a ⊥ c | b", "passes 1 of 1")
	testkit.Holds(t, testsAfter(edit{Op: opRemove, From: "b", To: "c"}), "REJECTED", "To mend")
	testkit.Holds(t, testsAfter(edit{Op: opAdd, From: "<new>", To: "c", Weight: 1}), "no labels for &lt;new&gt;")
}

func TestEachNotebookHasAFileOfItsOwn(t *testing.T) {
	for notebook, want := range map[string]string{
		"/home/ada/workbench-Copy1.ipynb": "workbench-Copy1-edited.dag",
		"course/my graphs.v2.ipynb":       "my graphs.v2-edited.dag",
		"":                                "edited.dag",
	} {
		t.Setenv("JPY_SESSION_NAME", notebook)
		if got := NotebookFile(); got != want {
			t.Errorf("%q edits %q, want %q", notebook, got, want)
		}
	}
}

func TestWithoutANotebookEditReturnsWhatIsSaved(t *testing.T) {
	start := testkit.Must(dag.Parse("a -> b"))
	path := filepath.Join(t.TempDir(), "g.dag")
	if got := testkit.Must(Edit(t.Context(), path, start)); !got.Equal(start) {
		t.Errorf("got %v", got)
	}
	testkit.OK(t, os.WriteFile(path, []byte("x -> y"), 0o666))
	if got := testkit.Must(Edit(t.Context(), path, start)); got.Names()[0] != "x" {
		t.Errorf("got %v", got)
	}
	testkit.OK(t, os.WriteFile(path, []byte("x -> x"), 0o666))
	_, err := Edit(t.Context(), path, start)
	testkit.Fails(t, err, "g.dag", "self-loop")
}
