package dag_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
)

func TestANameMayExtendAnother(t *testing.T) {
	for text, want := range map[string][]string{
		"Y(0), Y(1) -> Y":      {"Y(0)", "Y(1)", "Y"},
		"x -> x[1] -> x[2]":    {"x", "x[1]", "x[2]"},
		"X, X.\nX -> X. : 1\n": {"X", "X."},
	} {
		if got := testkit.Must(dag.Parse(text)).Names(); !slices.Equal(got, want) {
			t.Errorf("%q has the variables %q", text, got)
		}
	}
}

func TestAPipeIsReadOnlyIfItHasAWriter(t *testing.T) {
	unused := filepath.Join(t.TempDir(), "pipe.dag")
	testkit.OK(t, syscall.Mkfifo(unused, 0o666))
	_, err := dag.Read(unused)
	testkit.Fails(t, err, "a pipe that nothing writes to")

	reader, writer, err := os.Pipe()
	testkit.OK(t, err)
	defer func() { _ = reader.Close() }()
	go func() {
		_, _ = writer.WriteString("a -> b")
		_ = writer.Close()
	}()
	if g := testkit.Must(dag.Read(fmt.Sprint("/dev/fd/", reader.Fd()))); g.Len() != 2 {
		t.Errorf("read %v", g)
	}
}
