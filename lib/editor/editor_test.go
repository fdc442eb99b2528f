package editor

import (
	"os"
	"path/filepath"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
)

func TestEveryKeptEditIsSaved(t *testing.T) {
	start := testkit.Must(dag.Parse("a -> b -> c"))
	s := &session{state{start: start, graph: start}, filepath.Join(t.TempDir(), "g.dag")}
	for _, step := range []struct {
		edit           edit
		graph, refusal string
	}{
		{edit{"add", "a", "c", 2}, "a -> b -> c\na -> c : 2", ""},
		{edit{"reverse", "a", "c", 0}, "a -> b -> c\na -> c : 2", "a -> b -> c -> a"},
		{edit{"add", "a", "", 1}, "a -> b -> c\na -> c : 2", "no name"},
		{edit{"weigh", "a", "c", 3}, "a -> b -> c\na -> c : 3", ""},
		{edit{"weigh", "a", "c", 1e200}, "a -> b -> c\na -> c : 3", "overflows"},
		{edit{"weigh", "a", "c", 0}, "a -> b -> c\na -> c : 0", ""},
		{edit{Op: "undo"}, "a -> b -> c\na -> c : 2", ""},
		{edit{"reverse", "b", "c", 0}, "a, c -> b\na -> c : 2", ""},
		{edit{"remove", "a", "b", 0}, "c -> b\na -> c : 2", ""},
		{edit{"remove", "a", "b", 0}, "c -> b\na -> c : 2", "no edge"},
		{edit{Op: "do", From: "c"}, "c -> b\na -> c : 2", ""},
		{edit{Op: "drop", From: "c"}, "a, b", ""},
		{edit{Op: "reset"}, "a -> b -> c", ""},
		{edit{Op: "undo"}, "a, b", ""},
	} {
		answer := s.answer(t.Context(), step.edit)
		if testkit.Holds(t, answer.Error, step.refusal); (answer.Error == "") != (step.refusal == "") || answer.View == nil {
			t.Errorf("%v: %q", step.edit, answer.Error)
		}
		if saved := testkit.Must(dag.Read(s.path)); !saved.Equal(testkit.Must(dag.Parse(step.graph))) {
			t.Fatalf("after %v the file holds\n%v", step.edit, saved)
		}
	}
}

func TestWithoutANotebookEditReturnsWhatIsSaved(t *testing.T) {
	start, path := testkit.Must(dag.Parse("a -> b")), filepath.Join(t.TempDir(), "g.dag")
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
