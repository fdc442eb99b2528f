package main

import (
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

func TestExplain(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "20")
	write(t, "pair.dag", "a -> b : 0.6")
	const command = "explain --dataset scene --graph pair.dag --images 4 --kind fog --severity 2 --out o"
	type cell struct {
		Intervention, Corruption string
		Severity                 int
		Predicted, Paired        float64
	}
	cells := decode[struct{ Cells []cell }](t, command+" --json").Cells
	first := cells[0]
	if len(cells) != 3 || first.Intervention != "a" || first.Corruption != "fog" || first.Severity != 2 ||
		first.Predicted <= 0 || first.Predicted != first.Paired {
		t.Fatalf("cells: %+v", cells)
	}
	if lines := strings.Count(read("o/images.csv"), "\n"); lines != 1+3*4 {
		t.Errorf("images.csv has %d lines", lines)
	}
	testkit.Holds(t, read("o/explanation.html"), "Worst images", "How their latents moved")

	write(t, "o/images.csv", "mine")
	_, refusal, _ := execute(t, command)
	testkit.Holds(t, refusal, "images.csv", "--force")
	testkit.Holds(t, succeed(t, command+" --force"), "Predicted paired distance", "Under fog")
}
