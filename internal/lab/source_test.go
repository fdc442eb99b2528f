package lab

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"cfrlab/internal/testkit"
)

func TestTheCourseNeverReplacesANotebook(t *testing.T) {
	t.Setenv("CFRLAB_HOME", t.TempDir())
	source := fstest.MapFS{"notebooks/a.ipynb": {Data: []byte("ours")}, "notebooks/b.ipynb": {Data: []byte("ours")}}
	l := &Lab{source: testkit.Must(unpack(t.Context(), source))}
	dir := filepath.Dir(testkit.File(t, "a.ipynb", "theirs"))
	testkit.OK(t, l.copyCourse(dir))
	for name, want := range map[string]string{"a.ipynb": "theirs", "b.ipynb": "ours"} {
		if got := string(testkit.Must(os.ReadFile(filepath.Join(dir, name)))); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	source["notebooks/b.ipynb"].Data = []byte("next")
	if testkit.Must(unpack(t.Context(), source)) == l.source {
		t.Error("another source was given the same folder")
	}
}
