package dag_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
)

var written = []dag.Format{dag.Native, dag.Dagitty, dag.DOT, dag.EdgeList, dag.Matrix}

func readsBack(t *testing.T, g *dag.Graph) {
	t.Helper()
	for _, format := range written {
		text, err := g.Text(format)
		if format == dag.Matrix && slices.ContainsFunc(g.Edges(), func(e dag.Edge) bool { return e.Weight == 0 }) {
			testkit.Fails(t, err, "weighs 0")
			continue
		}
		if again, err := dag.Parse(text); err != nil || !g.Equal(again) {
			t.Errorf("%s does not read back: %v\n%s\nbecame\n%v", format, err, text, again)
		}
	}
}

func TestRealFiles(t *testing.T) {
	dir := testkit.Reference(t, "graphs")
	rows := testkit.Records(filepath.Join(dir, "sources.csv"))
	if len(rows) == 0 {
		t.Fatal("no reference graphs")
	}
	for _, row := range rows {
		g, err := dag.Read(filepath.Join(dir, row["file"]))
		if row["directed_part_acyclic"] == "no" {
			cycle, ok := errors.AsType[*dag.CycleError](err)
			if !ok || !strings.Contains(strings.Repeat(strings.Join(cycle.Cycle, " ")+" ", 2), "PIP2 PIP3 plcg") {
				t.Errorf("%s: %v", row["file"], err)
			}
			continue
		}
		if testkit.OK(t, err); g.Len() != int(row.Number("nodes")) || len(g.Edges()) != int(row.Number("edges")) {
			t.Errorf("%s has %d nodes and %d edges", row["file"], g.Len(), len(g.Edges()))
		}
		readsBack(t, g)
	}
	lingam := testkit.Must(dag.Read(filepath.Join(dir, "lingam_direct_B.csv"), dag.Transpose))
	if testkit.Holds(t, lingam.Note, "columns as causes"); !slices.Contains(lingam.Edges(), dag.Edge{From: "x3", To: "x0", Weight: 2.994}) {
		t.Errorf("transposed:\n%v", lingam)
	}
}

// samples all hold a → b : 0.5 and c → b : -2, with a lone d.
var samples = map[string]string{
	"dagitty":       "dag G { bb=\"0,0,1,1\" a [exposure,pos=\"1,2\"]; d\n a->b [beta=.5] b<-{c} [pos=\"0,1\", beta=\"-2\"] }",
	"DOT":           "// by hand\nstrict digraph \"G\" { graph [rankdir=LR]; d [label=\"x\"]; subgraph s { edge [weight=-2] c -> b:n } a -> {b} [weight=\"0.5\"]; a -> d [style=invis] } // end",
	"numbered DOT":  "digraph { 0 [label=a] 1 [label=b] 2 [label=c] 3 [label=d] 0 -> 1 [dir=both arrowhead=normal arrowtail=none weight=.5] 1 -> 2 [dir=back weight=-2] }",
	"GML":           "Creator \"x\"\ngraph [\n edge [ source 0 target 1 weight 0.5 ] directed 1\n node [ id 0 label \"&#97;\" graphics [ x 1 line [ ] ] ] node [ id 1 label \"b\" ] node [ id 2 name \"c\" ] node [ id \"d\" ] edge [ source 2 target 1 value -2 ] ]",
	"GraphML":       `<?xml version="1.0" encoding="ISO-8859-1"?><graphml><key id="k" for="edge" attr.name="weight"><default>0.5</default></key><key id="n" for="node" attr.name="name"/><graph edgedefault="directed"><node id="0"><data key="n">a</data></node><node id="b"/><node id="1"><data key="y"><y:NodeLabel>c</y:NodeLabel></data></node><node id="d"/><edge source="0" target="b"/><edge source="1" target="b"><data key="k">-2</data></edge></graph></graphml>`,
	"edge list":     "from,to,weight\na,b,0.5\nc,b,-2\nd,,\n",
	"R's edge list": "\"\",\"To\",\"From\",\"Weight\",\"why\"\n\"1\",\"b\",\"a\",0.5,\"x, y\"\n\"2\",\"b\",\"c\",-2,\n\"3\",,\"d\",,\n",
	"European":      "sep=;\nMy edges;;\n;;\nCause;Effect;Weight;\na;b;0,5;\n\nc;b;-2;\nd;;;\n",
	"no header":     "a\tb\t0.5\nc\tb\t-2\nd\t\t\n",
	"pasted":        "\n\t\ta b 0.5\n\t\tc b -2\n\t\td \"\"\n\t",
	"pandas":        ",a,b,c,d\na,0,0.5,0,0\nb,0,0,0,0\nc,0,-2,0,0\nd,0,0,0,0\n",
	"rows counted":  ",a,b,c,d\n0,0,0.5,0,0\n1,0,0,0,0\n2,0,-2,0,0\n3,0,0,0,0\n",
	"rows shuffled": "from\\to,a,b,c,d\nC,0,-2,0,0\na,0,0.5,0,0\nb,0,0,0,0\nd,0,0,0,0\n",
	"header only":   "a,b,c,d\n0,0.5,0,0\n0,0,0,0\n0,-2,0,0\n0,0,0,0\n",
	"index only":    "a,0,0.5,0,0\nb,0,0,0,0\nc,0,-2,0,0\nd,0,0,0,0\n",
	"write.table":   "\"a\" \"b\" \"c\" \"d\"\n\"a\" 0 0.5 0 0\n\"b\" 0 0 0 0\n\"c\" 0 -2 0 0\n\"d\" 0 0 0 0\n",
	"printed":       "     a    b    c    d\na  0.0  0.5  0.0  0.0\nb  0.0  0.0  0.0  0.0\nc  0.0 -2.0  0.0  0.0\nd  0.0  0.0  0.0  0.0\n",
	"savetxt":       "# a b c d\n0.0e+00 5.0e-01 0.0e+00 0\n0 0 0 0\n0 -2.0e+00 0 0\n0 0 0 0\n",
	"spreadsheet":   "Weights;;;;\n;;;;\n;a;b;c;d\na;;0,5;;\nb;;;;\nc;;−2;;\nd;;;;\n;;;;\n",
	"with margins":  ",,,,,,\n,,a,b,c,d,\n,a,,0.5,0,0,\n,b,0,,0,0,\n,c,0,-2,,0,\n,d,0,0,FALSE,,\n",
}

func TestEveryFormatGivesTheSameGraph(t *testing.T) {
	want := testkit.Must(dag.New([]string{"d"}, []dag.Edge{{From: "a", To: "b", Weight: 0.5}, {From: "c", To: "b", Weight: -2}}))
	for name, text := range samples {
		for _, text := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if g, err := dag.Parse(text); err != nil || !g.Equal(want) {
				t.Errorf("%s: %v\n%v", name, err, g)
			}
		}
	}
}

var unweighted = map[string]string{
	"Graph Nodes:\na;(b);c\n\nGraph Edges:\n1. a --> b dd nl\n2. c <-- b\n\nGraph Attributes:\nBIC: -1\n":                                                "a -> b -> c",
	"network \"n\" { property \"a{\"; }\nvariable a { type discrete[2] {x, y}; }\nvariable \"b\" {} // c\nprobability (b | a) {(x) 1;} probability(a){}": "a -> b",
	"0,1,0\n0,0,1\n0,0,0\n":                       "x0 -> x1 -> x2",
	"0,1\n0,0\n":                                  "x0 -> x1",
	"0,1\n0,1\n0,0\n":                             "0 -> 1",
	",0,1\n0,0,1\n1,0,0\n":                        "0 -> 1",
	",10,20\n10,False,True\n20,False,False\n":     "10 -> 20",
	"0,1\n0,2\n1,2\n":                             "0 -> 1, 2\n1 -> 2",
	"a\u0302ge -> X\nâge -> x":                    "âge -> X, x",
	"a,b\nb,c\n":                                  "a -> b -> c",
	"\"\",\"V1\",\"V2\"\n\"1\",0,1\n\"2\",0,0\n":  "V1 -> V2",
	",cause,effect\ncause,0,1\neffect,0,0\n":      "cause -> effect",
	"cause,effect\n0,1\n1,2\n":                    "0 -> 1 -> 2",
	"Source,Target,Type\na,b,Directed\nc,b,<--\n": "a -> b -> c",
	"digraph { a -> b [label=3] }":                "a -> b",
	"dag { {a b} -> c -> {d -> e} }":              "a, b -> c\nc -> d, e\nd -> e",
}

func TestFormatsWithoutWeights(t *testing.T) {
	for text, want := range unweighted {
		if g, err := dag.Parse(text); err != nil || !g.Equal(testkit.Must(dag.Parse(want))) {
			t.Errorf("%q: %v\n%v", text, err, g)
		}
	}
}

func TestAssumptionsAreStated(t *testing.T) {
	for text, phrase := range map[string]string{
		samples["pandas"]:              "rows as causes",
		samples["no header"]:           "first column",
		"digraph { a -> b [label=3] }": "not taken as weights",
		"from,to,lag\na,b,3\n":         "lag is not used",
	} {
		testkit.Holds(t, testkit.Must(dag.Parse(text)).Note, phrase)
	}
}

var refusals = map[string]string{
	"from,to\na,b\nmade by hand\n":                     "is no edge",
	"Smile -> a\nsmile -> b":                           "only in letter case",
	"dag { a <-> b }":                                  "a <-> b is bidirected",
	"pdag { a -- b }":                                  "a -- b is undirected",
	"pag { a @-> b }":                                  "only partly directed",
	"dag { a -> b [beta=NaN] }":                        "a -> b weighs NaN",
	"dag { a -> b":                                     "cut short",
	"dag { a -> b } dag { c }":                         "the one graph",
	"graph { a -- b }":                                 "a -- b is undirected",
	"digraph { a -> b [dir=both] }":                    "bidirected",
	"digraph { edge [arrowhead=none] a -> b }":         "undirected",
	"digraph { a -> b [weight=1]; a -> b [weight=2] }": "given twice",
	"digraph { a -> }":                                 "read as DOT",
	"graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] ]":                                                                    "directed 1",
	"graph [ directed 1 node [ id 1 ] edge [ source 1 target 2 ] ]":                                                                       `"2", which is not declared`,
	"graph [ directed 1 node [ id 1 label \"a\" ] edge [ source 1 target 1 ] ]":                                                           "a -> a",
	`<graphml><graph edgedefault="directed"><node id="a"/><node id="b"/><edge source="a" target="b" directed="false"/></graph></graphml>`: "a -- b is undirected",
	`<graphml><graph edgedefault="directed"><node id="a"/>`:                                                                               "EOF",
	"Graph Nodes:\na;b\nGraph Edges:\n1. a --- b":                                                                                         "a -- b is undirected",
	"Graph Nodes:\na;b\nGraph Edges:\n1. a o-> b":                                                                                         "a o-> b",
	"Graph Nodes:\na;b\nGraph Edges:\n1. a <-> b":                                                                                         "bidirected",
	"variable a {}\nvariable b {}\nprobability (a) {}":                                                                                    "b has no probability block",
	",a,b\na,0,1\nb,1,0\n":                    "undirected edge",
	",a,b\na,1,0\nb,0,0\n":                    "self-loop",
	",a,b\na,0,NA\nb,0,0\n":                   "a -> b weighs NaN",
	",a,b\na,0,\nb,0,0\n":                     "pandas writes NaN",
	",a,b\na,0,x\nb,0,0\n":                    `line 2: "x" is not a number`,
	",a,b\na,0,1\nz,0,0\n":                    `unknown row name "z"`,
	",a,a\na,0,1\na,0,0\n":                    "two columns are named a",
	"0,1,0,0\n0,0,1,0\n0,0,0,1\n":             "must be square",
	"0,0.5,0\n0,0,0.5\n":                      "must be square",
	"left,right\na,b\nb,c\n":                  "a header or an edge",
	"u,v,w\na,b,1\nb,c,1\nc,d,1\n":            "name the columns",
	"from,to,weight\na,b,0,5\n":               "more cells than the header",
	"from,to,weight\na,b,1\nb,c,\n":           "b -> c has no weight",
	"from\tto\tweight\na\tb\t1,234\n":         "decimals or thousands",
	"Source,Target,Type\na,b,Undirected\n":    "a -- b is undirected",
	"dag {" + strings.Repeat("{", 100):        "100 levels",
	"digraph {" + strings.Repeat("{", 100):    "100 levels",
	"graph [" + strings.Repeat(" a [", 100):   "100 levels",
	"<graphml>" + strings.Repeat("<a>", 100):  "100 levels",
	"variable a {" + strings.Repeat("{", 100): "100 levels",
}

func TestNothingIsGuessed(t *testing.T) {
	for text, phrase := range refusals {
		if g, err := dag.Parse(text); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%.80q: got %v %v, want an error with %q", text, g, err, phrase)
		}
	}
}

func TestWrittenGraphsReadBackEqual(t *testing.T) {
	pool := []string{
		"a", "B", "b", "from", "to", "weight", "node", "graph", "dag", "0", "1", "2", "1.5", "NaN", "NA", "TRUE", "two words", "笑", "</script><b>x", "=1+1", "-x", "'x",
		"#x", `"`, `back\`, "a,b", "a;b", "a->b", "a|b", "1,5", "{", "%d", "digraph {", "Graph Nodes:", "<graphml>", "x><graphml>",
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		var names []string
		var edges []dag.Edge
		for _, i := range rng.Perm(len(pool))[:1+rng.IntN(5)] {
			for _, from := range names {
				if rng.IntN(2) == 0 {
					edges = append(edges, dag.Edge{From: from, To: pool[i], Weight: []float64{1, 2, rng.NormFloat64() * math.Exp(30*rng.NormFloat64())}[rng.IntN(3)]})
				}
			}
			names = append(names, pool[i])
		}
		if readsBack(t, testkit.Must(dag.New(names, edges))); t.Failed() {
			return
		}
	}
}

func TestWriteGoesByTheExtension(t *testing.T) {
	g, dir := testkit.Must(dag.Parse(`"=a" -> b : 0.25`)), t.TempDir()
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
	for _, seeds := range []map[string]string{unweighted, refusals} {
		for text := range seeds {
			f.Add(text)
		}
	}
	for _, text := range samples {
		f.Add(text)
	}
	f.Add(smile + `</script><b>x -> "a, b # \"c\"" : -1e-7`)
	f.Fuzz(func(t *testing.T, text string) {
		if g, err := dag.Parse(text); err == nil && g.Len() < 100 {
			readsBack(t, g)
		} else if err != nil && len(err.Error()) > 1000+10*len(text) {
			t.Errorf("a message of %d bytes", len(err.Error()))
		}
	})
}
