package main

import (
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/ers"
)

func TestNumbersInEdgeLabelsAreWeightsOnlyOnRequest(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "lingam.dot", "digraph { age -> smoking [label=0.50] }")

	_, stderr, status := execute(t, "ers lingam.dot")
	if status == 0 {
		t.Error("a graph with ambiguous labels was scored")
	}
	testkit.Holds(t, stderr, "--edge-labels weights", "--edge-labels ignore")

	for use, want := range map[string]float64{"weights": 0.5, "ignore": 1} {
		scores := decode[ers.Scores](t, "ers lingam.dot --json --edge-labels "+use)
		testkit.Near(t, "the weight with --edge-labels "+use, scores.Edges[0].Weight, want, 0)
	}

	_, stderr, _ = execute(t, "ers lingam.dot --edge-labels lags")
	testkit.Holds(t, stderr, `--edge-labels is weights or ignore, not "lags"`)
}
