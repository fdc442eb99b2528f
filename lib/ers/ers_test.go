package ers_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"cfrlab/datasets/graphs"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
)

func score(t testing.TB, text string) *ers.Scores {
	return testkit.Must(ers.Score(t.Context(), testkit.Must(dag.Parse(text))))
}

func number(name string) int { return testkit.Must(strconv.Atoi(name)) }

// The expected values come from NumPy.
func TestThePapersGraphs(t *testing.T) {
	for _, c := range []struct {
		graph, variable           string
		lambda1, ers, after, gain float64
		rank                      int
	}{
		{"pendulum", "angle", 1.7707, 0, 1.7707, 1.5135, 3},
		{"pendulum", "light", 1.7707, 0, 1.7707, 1.5135, 3},
		{"pendulum", "shadow_length", 1.7707, 0.4572, 1.5135, 1.5135, 1},
		{"pendulum", "shadow_position", 1.7707, 0.4572, 1.5135, 1.5135, 1},
		{"celeba-beard", "bald", 1.7707, 0.4572, 1.5135, 1.5135, 1},
		{"celeba-smile", "gender", 2.2279, 0, 2.2279, 1.9471, 3},
		{"celeba-smile", "smile", 2.2279, 0, 2.2279, 1.8167, 3},
		{"celeba-smile", "eyes_open", 2.2279, 1.0642, 1.5126, 1.5126, 1},
		{"celeba-smile", "mouth_open", 2.2279, 0.6833, 1.6421, 1.5126, 2},
	} {
		s := testkit.Must(ers.Score(t.Context(), testkit.Must(graphs.Builtin(c.graph))))
		v := testkit.Must(s.Variable(c.variable))
		testkit.Near(t, c.graph+" λ₁", s.Lambda1, c.lambda1, 5e-5)
		testkit.Near(t, c.variable+" ERS", v.ERS, c.ers, 5e-5)
		testkit.Near(t, c.variable+" λ₁ after", v.Lambda1After, c.after, 5e-5)
		testkit.Near(t, c.variable+" gain", v.Gain, c.gain, 5e-4)
		if v.Rank != c.rank || v.Theorem1 != (c.ers == 0) {
			t.Errorf("%s: rank %d, Theorem 1 %v", c.variable, v.Rank, v.Theorem1)
		}
	}
}

func TestEdgesAgainstEnumerationAndFiniteDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 300 {
		a := randomMatrix(rng, 2+rng.IntN(9), rng.Float64(), -float64(trial%2))
		enumerated := enumeratedScores(a)
		for _, e := range testkit.Must(ers.FirstOrder(graphOf(a))).Edges {
			u, v := number(e.From), number(e.To)
			testkit.Near(t, "ERS by enumeration", e.ERS, enumerated.At(u, v), 1e-9)
			const h = 1e-6
			scaled := func(factor float64) float64 {
				b := mat.DenseCopyOf(a)
				b.Set(u, v, e.Weight*factor)
				return singularValues(pathMatrix(b))[0]
			}
			testkit.Near(t, "ERS by finite difference", e.ERS, (scaled(1+h)-scaled(1-h))/(2*h), 1e-6)
		}
	}
}

func TestExactValuesAgainstSVD(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for trial := range 200 {
		n := 2 + rng.IntN(4+trial/5)
		a := randomMatrix(rng, n, rng.Float64()*rng.Float64(), -float64(trial%2))
		for range trial % 3 { // fall into parts
			a = withoutColumns(a, rng.IntN(n))
		}
		p, s := pathMatrix(a), testkit.Must(ers.Score(t.Context(), graphOf(a)))
		tolerance := 1e-10 * s.Lambda1
		testkit.Near(t, "λ₁", s.Lambda1, singularValues(p)[0], tolerance)
		testkit.Near(t, "λ₂", *s.Lambda2, singularValues(p)[1], 100*tolerance)
		for _, v := range s.Variables {
			after := pathMatrix(withoutColumns(a, number(v.Name)))
			testkit.Near(t, "λ₁ after", v.Lambda1After, singularValues(after)[0], tolerance)
			testkit.Near(t, "gain", v.Gain, singularValues(withoutColumns(after, number(v.Name)))[0], tolerance)
			after.Sub(after, p)
			testkit.Near(t, "change", v.Change, singularValues(after)[0], tolerance)
		}
	}
}

func TestRepeatedLambdaIsSharedFairly(t *testing.T) {
	// One edge of weight 1 has the golden ratio for λ₁, and the score λ₁/√5.
	const single = math.Phi / 2.23606797749979
	for _, e := range score(t, "a -> b\nc -> d\ne -> f\nalone").Edges {
		testkit.Near(t, "a twin's ERS", e.ERS, single/3, 1e-12)
	}
	// This connected graph is √2 times a rotation, so its two singular values are equal.
	rotation := score(t, "a, b -> x\na -> y\nb -> y : -1")
	for _, e := range rotation.Edges {
		testkit.Near(t, "a signed edge's ERS", e.ERS, rotation.Edges[0].ERS, 1e-12)
	}
	if rotation.Multiplicity != 2 {
		t.Errorf("multiplicity %d, want 2", rotation.Multiplicity)
	}
	for _, v := range score(t, "a, b, c").Variables {
		if v.Rank != 1 || v.ERS != 0 || v.Gain != 1 {
			t.Errorf("with no edges: %+v %+v", v, v.Exact)
		}
	}
	testkit.Near(t, "the gain of a lone variable", score(t, "a").Variables[0].Gain, 0, 0)
}

func chain(n int, weight float64) *dag.Graph {
	var text strings.Builder
	for i := range n - 1 {
		fmt.Fprintf(&text, "%d -> %d : %v\n", i, i+1, weight)
	}
	return testkit.Must(dag.Parse(text.String()))
}

func TestLongChains(t *testing.T) {
	// P is a triangle of ones, whose norm is known.
	const n = 50_000
	s := testkit.Must(ers.Score(t.Context(), chain(n, 1)))
	testkit.Near(t, "λ₁", s.Lambda1, 1/(2*math.Sin(math.Pi/(4*n+2))), 1e-6)
	if s.Variables[0].Exact != nil {
		t.Error("exact values were computed above the limit")
	}
	// Here the top of the spectrum is crowded. The scores mirror about the middle.
	edges := testkit.Must(ers.FirstOrder(chain(400, 0.5))).Edges
	for k, e := range edges {
		testkit.Near(t, "mirrored ERS", e.ERS, edges[len(edges)-1-k].ERS, 1e-9)
	}
	if _, err := ers.FirstOrder(chain(2000, 10)); !errors.Is(err, ers.ErrOverflow) {
		t.Errorf("got %v, want overflow", err)
	}
}

func TestDisagreementIsStated(t *testing.T) {
	s := testkit.Must(ers.Score(t.Context(), testkit.Must(graphs.Builtin("celeba-smile"))))
	testkit.Holds(t, s.Table().String(), "ERS and the exact λ₁ after give the same ranking", "ERS and the true gain disagree", "fitted")
}
