package picture_test

import (
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/guard"
	"cfrlab/lib/picture"
)

func TestWriteReplacesOnlyWhatItWrote(t *testing.T) {
	first := picture.White(2, 2)
	second := picture.White(3, 3)
	path := testkit.File(t, "m.png", "my own")
	testkit.Fails(t, first.Write(path), "m.png", "Save(guard.Force(ctx), path)")
	testkit.OK(t, first.Save(guard.Force(t.Context()), path))
	testkit.OK(t, second.Write(path))
}
