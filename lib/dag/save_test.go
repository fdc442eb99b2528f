package dag_test

import (
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/guard"
)

func TestWriteReplacesOnlyWhatItWrote(t *testing.T) {
	first := testkit.Must(dag.Parse("a -> b"))
	second := testkit.Must(dag.Parse("c -> d"))
	path := testkit.File(t, "g.dag", "my own")
	testkit.Fails(t, first.Write(path), "g.dag", "Save(guard.Force(ctx), path)")
	testkit.OK(t, first.Save(guard.Force(t.Context()), path))
	testkit.OK(t, second.Write(path))
}
