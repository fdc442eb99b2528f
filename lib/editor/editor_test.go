package editor

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/linearmodel"
	"cfrlab/lib/dag"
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
		{edit: edit{Op: "undo"}, graph: "a, b"},
	} {
		answer := s.answer(t.Context(), step.edit)
		testkit.Holds(t, answer.Error, step.refusal)
		if (answer.Error == "") != (step.refusal == "") || answer.View == nil {
			t.Errorf("%v: %q", step.edit, answer.Error)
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
		_, cells, _ := strings.Cut(s.answer(t.Context(), e).View.Tables, row)
		return regexp.MustCompile(`>([^<]*)</td>`).FindAllStringSubmatch(cells, 2)[1][1]
	}
	testkit.Holds(t, distanceOfA(edit{}), "0.25")
	if got := distanceOfA(edit{Op: opRemove, From: "a", To: "b"}); got != "0" {
		t.Errorf("with no edge to pass the misreading on, do(a) has the distance %s", got)
	}
	unknown := s.answer(t.Context(), edit{Op: opAdd, From: "a", To: "<new>", Weight: 1})
	testkit.Holds(t, unknown.View.Tables, "No distances are predicted", "&lt;new&gt;")
}

func TestAChangeFromOutsideIsNotOverwritten(t *testing.T) {
	path := testkit.File(t, "g.dag", "a -> b")
	s := testkit.Must(open(path, nil))
	if refusal := s.answer(t.Context(), edit{Op: opAdd, From: "b", To: "c", Weight: 1}).Error; refusal != "" {
		t.Fatal(refusal)
	}
	testkit.OK(t, os.WriteFile(path, []byte("x -> y"), 0o666))
	testkit.Holds(t, s.answer(t.Context(), edit{Op: opUndo}).Error, "changed from outside")
	if text := string(testkit.Must(os.ReadFile(path))); text != "x -> y" {
		t.Errorf("the file holds %q", text)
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
