package guard_test

import (
	"os"
	"path/filepath"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/guard"
)

func TestOnlyAnUnchangedOutputOfTheWorkIsDiscarded(t *testing.T) {
	dir := t.TempDir()
	for name, work := range map[string]string{"stale": "a", "edited": "a", "input": "a", "other": "b"} {
		testkit.OK(t, guard.New(t.Context(), work).Write(guard.File{Path: filepath.Join(dir, name), Data: []byte("x")}))
	}
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "edited"), []byte("y"), 0o666))
	g := guard.New(guard.WithInputs(guard.Force(t.Context()), filepath.Join(dir, "input")), "c")
	for name, want := range map[string]bool{"stale": true, "edited": false, "input": false, "other": false} {
		removed := testkit.Must(g.Discard(filepath.Join(dir, name), "a"))
		if _, err := os.Stat(filepath.Join(dir, name)); removed != want || (err != nil) != want {
			t.Errorf("%s: removed is %v, and then: %v", name, removed, err)
		}
	}
}
