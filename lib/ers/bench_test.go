package ers_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
)

// The enumeration is Algorithm 1 at its best: it visits each path once, and adds it to all of its edges.
func BenchmarkDense20(b *testing.B) {
	a := randomMatrix(rand.New(rand.NewPCG(1, 1)), 20, 1, 0)
	g := graphOf(a)
	b.Run("closed form", func(b *testing.B) {
		for b.Loop() {
			testkit.Must(ers.FirstOrder(g))
		}
	})
	b.Run("with exact values", func(b *testing.B) {
		for b.Loop() {
			testkit.Must(ers.Score(b.Context(), g))
		}
	})
	b.Run("enumeration", func(b *testing.B) {
		for b.Loop() {
			enumeratedScores(a)
		}
	})
}

func BenchmarkSparse100000(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	var edges []dag.Edge
	for v := 3; v < dag.MaxNodes; v++ {
		for k := range 3 {
			parent := rng.IntN(v/3)*3 + k
			edges = append(edges, dag.Edge{From: fmt.Sprint(parent), To: fmt.Sprint(v), Weight: rng.Float64()})
		}
	}
	text := testkit.Must(dag.New(nil, edges)).String()
	b.ReportAllocs()
	for b.Loop() {
		testkit.Must(ers.Score(b.Context(), testkit.Must(dag.Parse(text))))
	}
}

func BenchmarkTables(b *testing.B) {
	for b.Loop() {
		testkit.Must(ers.Approximations(b.Context(), 0))
	}
}
