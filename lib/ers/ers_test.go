package ers_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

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
	lambda1 := map[string]float64{"pendulum": 1.7707, "celeba-beard": 1.7707, "celeba-smile": 2.2279}
	for _, c := range []struct {
		graph, variable  string
		ers, after, gain float64
		rank             int
	}{
		{graph: "pendulum", variable: "angle", ers: 0, after: 1.7707, gain: 1.5135, rank: 3},
		{graph: "pendulum", variable: "light", ers: 0, after: 1.7707, gain: 1.5135, rank: 3},
		{graph: "pendulum", variable: "shadow_length", ers: 0.4572, after: 1.5135, gain: 1.5135, rank: 1},
		{graph: "pendulum", variable: "shadow_position", ers: 0.4572, after: 1.5135, gain: 1.5135, rank: 1},
		{graph: "celeba-beard", variable: "bald", ers: 0.4572, after: 1.5135, gain: 1.5135, rank: 1},
		{graph: "celeba-smile", variable: "gender", ers: 0, after: 2.2279, gain: 1.9471, rank: 3},
		{graph: "celeba-smile", variable: "smile", ers: 0, after: 2.2279, gain: 1.8167, rank: 3},
		{graph: "celeba-smile", variable: "eyes_open", ers: 1.0642, after: 1.5126, gain: 1.5126, rank: 1},
		{graph: "celeba-smile", variable: "mouth_open", ers: 0.6833, after: 1.6421, gain: 1.5126, rank: 2},
	} {
		s := testkit.Must(ers.Score(t.Context(), testkit.Must(graphs.Builtin(c.graph))))
		v := testkit.Must(s.Variable(c.variable))
		testkit.Near(t, c.graph+" λ₁", s.Lambda1, lambda1[c.graph], 5e-5)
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
		for range trial % 3 { // so that the graph falls into components
			a = withoutColumns(a, rng.IntN(n))
		}
		p := pathMatrix(a)
		s := testkit.Must(ers.Score(t.Context(), graphOf(a)))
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
	for _, weight := range []float64{0.5, -0.5} {
		s = testkit.Must(ers.FirstOrder(chain(n, weight)))
		testkit.Near(t, "λ₁, nearly that of an endless chain", s.Lambda1, 2, 1e-7)
		for k := 0; k < n-1; k += 997 {
			testkit.Near(t, "mirrored ERS", s.Edges[k].ERS, s.Edges[n-2-k].ERS, 1e-9)
		}
	}
	if _, err := ers.FirstOrder(chain(2000, 10)); !errors.Is(err, ers.ErrOverflow) {
		t.Errorf("got %v, want overflow", err)
	}
}

// A time series of two variables is long and thin, and too crowded for Lanczos.
func TestALadderAgainstSVD(t *testing.T) {
	const n = 400
	for _, cross := range []float64{0.1, -0.1} {
		a := mat.NewDense(n, n, nil)
		for v := 2; v < n; v++ {
			a.Set(v-2, v, 0.3)
			a.Set(v-2^1, v, cross*float64(1+v%2))
		}
		s := testkit.Must(ers.FirstOrder(graphOf(a)))
		var svd mat.SVD
		var y, w mat.Dense
		svd.Factorize(pathMatrix(a), mat.SVDThin)
		svd.UTo(&y)
		svd.VTo(&w)
		values := svd.Values(nil)
		for _, e := range s.Edges {
			want := values[0] * values[0] * y.At(number(e.From), 0) * e.Weight * w.At(number(e.To), 0)
			testkit.Near(t, "ERS", e.ERS, want, 1e-9)
		}
		j := testkit.Must(s.Joint("31"))
		after := pathMatrix(withoutColumns(a, 31))
		testkit.Near(t, "λ₁ after", j.Lambda1After, singularValues(after)[0], 1e-10)
		testkit.Near(t, "gain", j.Gain, singularValues(withoutColumns(after, 31))[0], 1e-10)
	}
}

func TestJointInterventionsAndTheBestSetAgainstBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for trial := range 40 {
		n := 3 + rng.IntN(5)
		a := randomMatrix(rng, n, 0.6, -float64(trial%2))
		k := 1 + rng.IntN(n)
		s := testkit.Must(ers.Score(t.Context(), graphOf(a)))
		highestERS := math.Inf(-1)
		lowestLambda1 := math.Inf(1)
		lowestGain := math.Inf(1)
		for _, set := range combin.Combinations(n, k) {
			var names []string
			sum := 0.0
			for _, v := range set {
				names = append(names, fmt.Sprint(v))
				sum += mat.Sum(enumeratedScores(a).ColView(v))
			}
			after := pathMatrix(withoutColumns(a, set...))
			lambda1 := singularValues(after)[0]
			gain := singularValues(withoutColumns(after, set...))[0]
			var difference mat.Dense
			difference.Sub(after, pathMatrix(a))

			j := testkit.Must(s.Joint(names...))
			testkit.Near(t, fmt.Sprint("ERS of ", names), j.ERS, sum, 1e-8)
			testkit.Near(t, fmt.Sprint("λ₁ after ", names), j.Lambda1After, lambda1, 1e-8)
			testkit.Near(t, fmt.Sprint("gain of ", names), j.Gain, gain, 1e-8)
			testkit.Near(t, fmt.Sprint("change of ", names), j.Change, singularValues(&difference)[0], 1e-8)
			highestERS = max(highestERS, sum)
			lowestLambda1 = min(lowestLambda1, lambda1)
			lowestGain = min(lowestGain, gain)
		}
		choices := testkit.Must(s.Best(t.Context(), k))
		testkit.Near(t, "the best ERS", choices[0].ERS, highestERS, 1e-8)
		testkit.Near(t, "the best λ₁ after", choices[1].Lambda1After, lowestLambda1, 1e-8)
		testkit.Near(t, "the best gain", choices[2].Gain, lowestGain, 1e-8)
		for _, c := range choices {
			if !c.Proven || len(c.Variables) != k {
				t.Errorf("%+v", c)
			}
		}
	}
}

func TestALargeSearchSaysThatItIsGreedy(t *testing.T) {
	s := testkit.Must(ers.Score(t.Context(), graphOf(randomMatrix(rand.New(rand.NewPCG(4, 4)), 40, 0.2, 0))))
	choices := testkit.Must(s.Best(t.Context(), 10))
	if c := choices[1]; c.Proven || len(c.Variables) != 10 || c.Lambda1After > choices[0].Lambda1After*(1+1e-9) {
		t.Errorf("%+v against %+v", c.Exact, choices[0].Exact)
	}
	testkit.Holds(t, ers.BestTable(choices).String(), "greedy")
	testkit.Holds(t, ers.BestTable(testkit.Must(score(t, "a -> b, c").Best(t.Context(), 1))).String(), "tied")
}

func TestHeaviestPathsAgainstEnumeration(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for trial := range 100 {
		a := randomMatrix(rng, 2+rng.IntN(8), 0.7, -float64(trial%2))
		s := testkit.Must(ers.FirstOrder(graphOf(a)))
		e := s.Edges[rng.IntN(len(s.Edges))]
		shares := map[string]float64{}
		var sizes []float64
		enumerate(a, func(path []int, share float64) {
			if i := slices.Index(path, number(e.To)); i > 0 && path[i-1] == number(e.From) {
				shares[fmt.Sprint(path)] = share
				sizes = append(sizes, -math.Abs(share))
			}
		})
		slices.Sort(sizes)
		paths := testkit.Must(s.Heaviest(e.From, e.To, 6)).Paths
		if len(paths) != min(6, len(sizes)) {
			t.Fatalf("%d of %d paths", len(paths), len(sizes))
		}
		for k, p := range paths {
			testkit.Near(t, fmt.Sprint("the share of ", p.Variables), p.Share, shares[fmt.Sprint(p.Variables)], 1e-9)
			testkit.Near(t, "its place", math.Abs(p.Share), -sizes[k], 1e-9)
		}
	}
	// With equal weights there are 2⁵⁸ paths, and ties everywhere.
	equal := randomMatrix(rng, 60, 1, 1)
	s := testkit.Must(ers.FirstOrder(graphOf(equal)))
	if e := s.Edges[700]; len(testkit.Must(s.Heaviest(e.From, e.To, 20)).Paths) != 20 {
		t.Error("too few paths")
	}
	_, err := score(t, "a -> b").Heaviest("b", "a", 1)
	testkit.Fails(t, err, "no edge b -> a")
}

func TestStability(t *testing.T) {
	// In a fork the heavier edge is first, so b leads if 1 + 0.1·x > 0.9·(1 + 0.1·y).
	want := distuv.UnitNormal.CDF(0.1 / math.Hypot(0.1, 0.09))
	fork := score(t, "a -> b\na -> c : 0.9")
	got := testkit.Must(fork.Stability(t.Context(), ers.Uncertainty{Relative: 0.1, Draws: 4000}))
	testkit.Near(t, "b first", got.Variables[0].First, want, 0.025)
	testkit.Near(t, "the same order", got.Same, got.Variables[0].First, 1e-12)
	if got.Variables[0].Ranks != [2]float64{1, 2} || got.Variables[2].Ranks != [2]float64{3, 3} {
		t.Errorf("%+v", got.Variables)
	}
	again := testkit.Must(score(t, "c\na -> c : 0.9\na -> b").Stability(t.Context(), got.Uncertainty))
	testkit.Near(t, "in another order", again.Same, got.Same, 0)
}

func TestThePapersTables(t *testing.T) {
	// The means of Tables 1 and 2, row by row. Table 2's first row only repeats Table 1's.
	all := []float64{
		.989, .979,
		.979, .977, .969, .957,
		.973, .971, .957, .943,
		.973, .962, .948, .931,
		.972, .973, .960, .947, .943,
	}
	first := []float64{
		1, 1,
		.984, .988, .994, .998,
		.980, .988, .994, .995,
		.986, .988, .992, .994,
		.985, .989, .990, .992, .995,
	}
	cells := testkit.Must(ers.Approximations(t.Context(), 0))
	if len(cells) != len(all) {
		t.Fatalf("%d cells", len(cells))
	}
	for k, c := range cells {
		testkit.Near(t, fmt.Sprint("Table 1 at ", c.Nodes, c.Density), c.All.Mean, all[k], 0.02)
		testkit.Near(t, fmt.Sprint("Table 2 at ", c.Nodes, c.Density), c.First.Mean, first[k], 0.01)
	}
}

func TestDisagreementIsStated(t *testing.T) {
	s := testkit.Must(ers.Score(t.Context(), testkit.Must(graphs.Builtin("celeba-smile"))))
	testkit.Holds(t, s.Table().String(),
		"ERS and the exact λ₁ after give the same ranking", "ERS and the true gain disagree", "fitted")
}

func TestPathsIsolateRightToLeftNames(t *testing.T) {
	const edge = "\u2068אב\u2069 → \u2068גד\u2069"
	paths := testkit.Must(score(t, "אב -> גד").Heaviest("אב", "גד", 1)).Table()
	testkit.Holds(t, paths.Title, edge)
	testkit.Holds(t, paths.Rows[0][0], edge)
}
