package dag_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
)

// checkReadsBack writes g in every format, and checks that each text is read as g again.
func checkReadsBack(t *testing.T, g *dag.Graph) {
	t.Helper()
	hasZeroWeight := slices.ContainsFunc(g.Edges(), func(e dag.Edge) bool { return e.Weight == 0 })
	for _, format := range []dag.Format{dag.Native, dag.Dagitty, dag.DOT, dag.EdgeList, dag.Matrix} {
		text, err := g.Text(format)
		if format == dag.Matrix && hasZeroWeight {
			testkit.Fails(t, err, "weighs 0")
			continue
		}
		if again, err := dag.Parse(text); err != nil || !g.Equal(again) {
			t.Errorf("%s does not read back: %v\n%s\nbecame\n%v", format, err, text, again)
		}
	}
}

// awkwardNames are keywords, numbers, missing values and pieces of the formats' syntax.
var awkwardNames = []string{
	"a", "B", "b", "from", "to", "weight", "node", "graph", "dag", "0", "1", "2", "1.5", "NaN", "NA", "TRUE",
	"two words", "笑", "</script><b>x", "=1+1", "-x", "'x", "#x", `"`, `back\`, "a,b", "a;b", "a->b", "a|b", "1,5",
	"{", "%d", "digraph {", "Graph Nodes:", "<graphml>", "x><graphml>", "None", "flowchart", "TD", "name", "type",
	"[a]", "[1,] ", "b~a", "a --> b[c]", "x {}", "x {'a': 1}", "('a', 'b')", "```", "...", "net", "classDiagram",
	"from,to", "from to type",
}

func TestWrittenGraphsReadBackEqual(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		var names []string
		var edges []dag.Edge
		for _, i := range rng.Perm(len(awkwardNames))[:1+rng.IntN(5)] {
			for _, from := range names {
				weights := []float64{1, 2, rng.NormFloat64() * math.Exp(30*rng.NormFloat64())}
				if rng.IntN(2) == 0 {
					edges = append(edges, dag.Edge{From: from, To: awkwardNames[i], Weight: weights[rng.IntN(3)]})
				}
			}
			names = append(names, awkwardNames[i])
		}
		checkReadsBack(t, testkit.Must(dag.New(names, edges)))
		if t.Failed() {
			return
		}
	}
}

func TestWriteGoesByTheExtension(t *testing.T) {
	g := testkit.Must(dag.Parse(`"=a" -> b : 0.25`))
	dir := t.TempDir()
	for _, name := range []string{"g.dag", "g.dagitty", "g.DOT", "g.csv"} {
		testkit.OK(t, g.Write(filepath.Join(dir, name)))
		if again := testkit.Must(dag.Read(filepath.Join(dir, name))); !again.Equal(g) {
			t.Errorf("%s became %v", name, again)
		}
	}
	if cell := testkit.Records(filepath.Join(dir, "g.csv"))[0]["from"]; cell != "'=a" {
		t.Errorf("a spreadsheet would run %q", cell)
	}
	testkit.Fails(t, g.Write(filepath.Join(dir, "g.gml")), ".dagitty")
}

func FuzzParse(f *testing.F) {
	for _, text := range samples {
		f.Add(text)
	}
	for _, r := range readings {
		f.Add(r.text)
	}
	for _, r := range slices.Concat(refusals, otherFormats) {
		f.Add(r.text)
	}
	f.Add(smile + `</script><b>x -> "a, b # \"c\"" : -1e-7`)
	f.Fuzz(func(t *testing.T, text string) {
		g, err := dag.Parse(text)
		if err != nil && len(err.Error()) > 1000+10*len(text) {
			t.Errorf("a message of %d bytes", len(err.Error()))
		}
		if err == nil && g.Len() < 100 {
			checkReadsBack(t, g)
		}
	})
}
