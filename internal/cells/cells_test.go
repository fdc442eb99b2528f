package cells

import (
	"path/filepath"
	"testing"

	"cfrlab/internal/notebook"
	"cfrlab/internal/testkit"
)

var (
	library = testkit.Must(filepath.Abs(filepath.Join("..", "..")))
	course  = filepath.Join(library, "notebooks")
)

// oneCell is a notebook with one code cell.
func oneCell(source string) Notebook {
	return assemble("sample", notebook.Notebook{Cells: []notebook.Cell{{Type: "code", Source: notebook.Text(source)}}})
}

// make browser-test also runs them.
func TestTheReleasedCourseStillCompiles(t *testing.T) {
	released := testkit.Must(Read(filepath.Join("testdata", "released")))
	if len(released) != 15 {
		t.Fatalf("%d notebooks, want 15", len(released))
	}
	testkit.OK(t, Compile(t.Context(), released, library, t.TempDir()))
}

func TestTheCourseCompiles(t *testing.T) {
	testkit.OK(t, Compile(t.Context(), testkit.Must(Read(course)), library, t.TempDir()))
}

func TestACompileErrorNamesItsCell(t *testing.T) {
	broken := oneCell("import \"cfrlab/lib/dag\"\n%%\nfmt.Println(dag.Missing)")
	err := Compile(t.Context(), []Notebook{broken}, library, t.TempDir())
	testkit.Fails(t, err, "sample cell 1", "dag.Missing")
}
