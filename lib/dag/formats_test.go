package dag_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
)

// samples all hold a → b : 0.5 and c → b : -2, with a lone d.
var samples = map[string]string{
	"dagitty": "dag G { bb=\"0,0,1,1\" a [exposure,pos=\"1,2\"]; d\n" +
		` a->b [beta=.5] b<-{c} [pos="0,1", beta="-2"] }`,
	"DOT": "// by hand\nstrict digraph \"G\" { graph [rankdir=LR]; d [label=\"x\"]; subgraph s { " +
		`edge [weight=-2] c -> b:n } a -> {b} [weight="0.5"]; a -> d [style=invis] } // end`,
	"numbered DOT": "digraph { 0 [label=a] 1 [label=b] 2 [label=c] 3 [label=d] 0 -> 1 [dir=both " +
		"arrowhead=normal arrowtail=none weight=.5] 1 -> 2 [dir=back weight=-2] }",
	"GML": "Creator \"x\"\ngraph [\n edge [ source 0 target 1 weight 0.5 ] directed 1\n node [ id 0 " +
		`label "&#97;" graphics [ x 1 line [ ] ] ] node [ id 1 label "b" ] node [ id 2 name "c" ] node [ ` +
		`id "d" ] edge [ source 2 target 1 value -2 ] ]`,
	"GraphML": `<?xml version="1.0" encoding="ISO-8859-1"?><graphml><key id="k" for="edge" ` +
		`attr.name="weight"><default>0.5</default></key><key id="n" for="node" attr.name="name"/><graph ` +
		`edgedefault="directed"><node id="0"><data key="n">a</data></node><node id="b"/><node id="1"><data ` +
		`key="y"><y:NodeLabel>c</y:NodeLabel></data></node><node id="d"/><edge source="0" target="b"/>` +
		`<edge source="1" target="b"><data key="k">-2</data></edge></graph></graphml>`,
	"edge list": "from,to,weight\na,b,0.5\nc,b,-2\nd,,\n",
	"R's edge list": "\"\",\"To\",\"From\",\"Weight\",\"why\"\n\"1\",\"b\",\"a\",0.5,\"x, y\"\n" +
		"\"2\",\"b\",\"c\",-2,\n\"3\",,\"d\",,\n",
	"European":      "sep=;\nMy edges;;\n;;\nCause;Effect;Weight;\na;b;0,5;\n\nc;b;-2;\nd;;;\n",
	"no header":     "a\tb\t0.5\nc\tb\t-2\nd\t\t\n",
	"pasted":        "\n\t\ta b 0.5\n\t\tc b -2\n\t\td \"\"\n\t",
	"pandas":        ",a,b,c,d\na,0,0.5,0,0\nb,0,0,0,0\nc,0,-2,0,0\nd,0,0,0,0\n",
	"rows counted":  ",a,b,c,d\n0,0,0.5,0,0\n1,0,0,0,0\n2,0,-2,0,0\n3,0,0,0,0\n",
	"rows shuffled": "from\\to,a,b,c,d\nC,0,-2,0,0\na,0,0.5,0,0\nb,0,0,0,0\nd,0,0,0,0\n",
	"header only":   "a,b,c,d\n0,0.5,0,0\n0,0,0,0\n0,-2,0,0\n0,0,0,0\n",
	"index only":    "a,0,0.5,0,0\nb,0,0,0,0\nc,0,-2,0,0\nd,0,0,0,0\n",
	"write.table":   "\"a\" \"b\" \"c\" \"d\"\n\"a\" 0 0.5 0 0\n\"b\" 0 0 0 0\n\"c\" 0 -2 0 0\n\"d\" 0 0 0 0\n",
	"printed": "     a    b    c    d\na  0.0  0.5  0.0  0.0\nb  0.0  0.0  0.0  0.0\n" +
		"c  0.0 -2.0  0.0  0.0\nd  0.0  0.0  0.0  0.0\n",
	"savetxt":      "# a b c d\n0.0e+00 5.0e-01 0.0e+00 0\n0 0 0 0\n0 -2.0e+00 0 0\n0 0 0 0\n",
	"spreadsheet":  "Weights;;;;\n;;;;\n;a;b;c;d\na;;0,5;;\nb;;;;\nc;;−2;;\nd;;;;\n;;;;\n",
	"with margins": ",,,,,,\n,,a,b,c,d,\n,a,,0.5,0,0,\n,b,0,,0,0,\n,c,0,-2,,0,\n,d,0,0,FALSE,,\n",
	"bare dagitty": "bb=\"0,0,1,1\"\na [exposure]\nd\na -> b[beta=.5]; {c} -> b [beta=-2]\n",
	"dagitty in R": "library(dagitty)\ng <- dagitty::dagitty('dag {\nd\na -> b [beta=.5]\nc -> b [beta=-2]\n" +
		"}')\n",
	"DOT in Python": "graph = \"\"\"\ndigraph { d; a -> b [weight=0.5]; c -> b [weight=-2]; }\n\"\"\"\n",
	"GML of NumPy 2": `graph[directed 1node[id 0label "a"]node[id "b"]node[id "c"]node[id "d"]edge[source ` +
		`0target "b" weight NP.FLOAT64(0.5)]edge[source "c" target "b" weight -2]]`,
	"node-link JSON": `{"directed": true, "multigraph": false, "graph": {}, "nodes": [{"id": "\u0061"}, {"id": ` +
		"\"b\"}, {\"id\": \"c\"}, {\"id\": \"d\"}],\n\"links\": [{\"weight\": 0.5, \"source\": \"a\", " +
		`"target": "b"}, {"weight": -2.0, "source": "c", "target": "b"}]}`,
	"node-link dict": "{'directed': True, 'nodes': [{'id': 0, 'name': 'a'}, {'id': 'b'}, {'id': 'c'}, {'id': " +
		"'d'}], 'edges': [{'source': 0, 'target': 'b', 'weight': np.float64(0.5)}, {'source': 'c', " +
		"'target': 'b', 'weight': -2}]}",
	"triples": "edges = [\n  ('a', 'b', 0.5),  # why\n  ('c', 'b', {'weight': -2}),\n  ('d', None),\n]",
	"records": `[{"from":"a","to":"b","weight":0.5},{"from":"c","to":"b","weight":-2},` +
		`{"from":"d","to":null,"weight":null}]`,
	"lavaan":            "model <- '\n  # regressions\n  b ~ 1 + 0.5*a +\n    -2*c\n  d ~~ d\n'",
	"R's NA":            "\"from\",\"to\",\"weight\"\n\"a\",\"b\",0.5\n\"c\",\"b\",-2\n\"d\",NA,NA\n",
	"R's printed table": "  from   to weight\n1    a    b    0.5\n2    c    b   -2.0\n3    d <NA>     NA\n",
}

func TestEveryFormatGivesTheSameGraph(t *testing.T) {
	edges := []dag.Edge{{From: "a", To: "b", Weight: 0.5}, {From: "c", To: "b", Weight: -2}}
	want := testkit.Must(dag.New([]string{"d"}, edges))
	for name, sample := range samples {
		fromWindows := "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")
		for _, text := range []string{sample, fromWindows} {
			if g, err := dag.Parse(text); err != nil || !g.Equal(want) {
				t.Errorf("%s: %v\n%v", name, err, g)
			}
		}
	}
}

// readings are texts as tools write them and people paste them, each with its graph in the native format.
var readings = []struct{ text, native string }{
	{
		text: "Graph Nodes:\na;(b);c\n\nGraph Edges:\n1. a --> b dd nl\n2. c <-- b\n\nGraph Attributes:\n" +
			"BIC: -1\n",
		native: "a -> b -> c",
	},
	{
		text: "network \"n\" { property \"a{\"; }\nvariable a { type discrete[2] {x, y}; }\n" +
			"variable \"b\" {} // c\nprobability (b | a) {(x) 1;} probability(a){}",
		native: "a -> b",
	},
	{text: "0,1,0\n0,0,1\n0,0,0\n", native: "x0 -> x1 -> x2"},
	{text: "0,1\n0,0\n", native: "x0 -> x1"},
	{text: "0,1\n0,1\n0,0\n", native: "0 -> 1"},
	{text: ",0,1\n0,0,1\n1,0,0\n", native: "0 -> 1"},
	{text: ",10,20\n10,False,True\n20,False,False\n", native: "10 -> 20"},
	{text: "0,1\n0,2\n1,2\n", native: "0 -> 1, 2\n1 -> 2"},
	{text: "âge -> X\nâge -> x", native: "âge -> X, x"},
	{text: "from|to\na|b\n", native: "a -> b"},
	{text: "a,b\nb,c\n", native: "a -> b -> c"},
	{text: "\"\",\"V1\",\"V2\"\n\"1\",0,1\n\"2\",0,0\n", native: "V1 -> V2"},
	{text: ",cause,effect\ncause,0,1\neffect,0,0\n", native: "cause -> effect"},
	{text: "cause,effect\n0,1\n1,2\n", native: "0 -> 1 -> 2"},
	{text: "Source,Target,Type\na,b,Directed\nc,b,<--\n", native: "a -> b -> c"},
	{text: "dag { {a b} -> c -> {d -> e} }", native: "a, b -> c\nc -> d, e\nd -> e"},

	// Names with punctuation need no quotes, unless it is the notation of some format.
	{
		text:   "hair-colour, CD4+, p44/42 -> BMI(kg/m2), Crohn's, R&D",
		native: `"hair-colour", "CD4+", "p44/42" -> "BMI(kg/m2)", "Crohn's", "R&D"`,
	},
	{
		text:   "x[1], x[2], X(t-1), y_{t}, [Ca2+] -> X, z*, x^2, %fat",
		native: `"x[1]", "x[2]", "X(t-1)", "y_{t}", "[Ca2+]" -> X, "z*", "x^2", "%fat"`,
	},
	{
		text:   "age>65, BMI>=30, sex=male, dose–response -> cost$, 😀",
		native: `"age>65", "BMI>=30", "sex=male", "dose–response" -> "cost$", "😀"`,
	},
	{text: "a -> b # {x} [y=1]; z & w\nb -> c", native: "a -> b -> c"},
	{text: "x[1] --> x[t-1]", native: `"x[1]" -> "x[t-1]"`},
	{text: "a<--b\nb-->c", native: "b -> a, c"},
	{text: "hair-colour\nhair-length", native: `"hair-colour", "hair-length"`},
	{text: "graph -> flowchart\nnet -> dag", native: "\"graph\" -> \"flowchart\"\n\"net\" -> \"dag\""},
	{text: `a <- "b"`, native: "b -> a"},
	{text: "a, b, 0.5", native: `"a", "b", "0.5"`},

	// dagitty without dag { }.
	{text: "a -> {b,c}", native: "a -> b, c"},
	{text: "{a b} -> c", native: "a, b -> c"},
	{text: "a->b;b->c;", native: "a -> b -> c"},
	{text: "a -> b;\nb -> c;\n", native: "a -> b -> c"},
	{text: "a[exposure]\na -> b -> c", native: "a -> b -> c"},
	{text: "```\na -> b -> c\n```", native: "a -> b -> c"},
	{text: `dagitty("dag{ \"a\" -> b -> c }")`, native: "a -> b -> c"},

	// DOT, as dot -Tcanon lists its edges.
	{text: "digraph { w -> {t, y}; t -> y }", native: "w -> t, y\nt -> y"},
	{text: "digraph { a, b -> c }", native: "a, b -> c"},
	{text: "/* x */ DiGraph é{a->b//c\n;b->c/*d*/}", native: "a -> b -> c"},
	{text: `digraph { "a" + "" -> <b>:p:n -> c [label=<<b>x</b>>][color=red;] rankdir=LR }`, native: "a -> b -> c"},
	{text: "digraph {\n# 1 \"x.gv\"\n\"lo\\\nng\" -> \"node\" -> -1.5 }", native: `long -> node -> "-1.5"`},
	{text: "digraph { subgraph s { a } subgraph s { b } -> c }", native: "a, b -> c"},
	{text: "digraph { a -> b [label=1] b -> c [label=1] }", native: "a -> b -> c"},
	{text: "digraph { 0 [label=<<i>a</i>>]; 1 [label=b]; 0 -> 1 }", native: "a -> b"},

	// Mermaid.
	{text: "flowchart LR\n  A[a] --> B(b)\n  B --> C{{c}}", native: "a -> b -> c"},
	{text: "graph TD;a-->b;b-.->c;", native: "a -> b -> c"},
	{text: "graph\na --> b ==> c", native: "a -> b -> c"},
	{text: "A[a] --> B[b]\nB --> C[c]", native: "a -> b -> c"},
	{text: "graph LR;a-->b;style a fill:#f9f;b-->c", native: "a -> b -> c"},
	{text: "a & b --> c", native: "a, b -> c"},
	{text: "a -->|causes| b\nb -- so --> c", native: "a -> b -> c"},
	{
		text: "```mermaid\n---\ntitle: x\n---\n%% note\ngraph LR\nsubgraph s [S]\ndirection TB\n" +
			"A((\"a\")):::red --> B([b])\nend\nB -. t .-> C@{ shape: rect, label: \"c\" }\nA ~~~ C\n" +
			"style A fill:#f9f\n```",
		native: "a -> b -> c",
	},
	{
		text:   "flowchart TD\nA[\"BMI (kg)\"] --> B[hair<br/>#quot;colour#quot;]",
		native: `"BMI (kg)" -> "hair \"colour\""`,
	},

	// R.
	{text: "[a][b|a][c|b]", native: "a -> b -> c"},
	{text: `[1] "[a][b][c|a:b]"`, native: "a, b -> c"},
	{text: `model2network("[c|b] [a] [b|a]")`, native: "a -> b -> c"},
	{text: "b~a\nc~b", native: "a -> b -> c"},
	{text: "b\u00a0~\u00a0a", native: "a -> b"},
	{text: "c ~ a + b", native: "a, b -> c"},
	{text: "b + c ~ a", native: "a -> b, c"},
	{text: "\"from\" \"to\"\n\"1\" \"a\" \"b\"\n\"2\" \"b\" \"c\"\n", native: "a -> b -> c"},
	{text: "\"from\" \"to\"\n\"1\" \"3\" \"4\"\n\"2\" \"4\" \"5\"\n", native: "3 -> 4 -> 5"},
	{text: "     from to\n[1,] \"a\"  \"b\"\n[2,] \"b\"  \"c\"\n", native: "a -> b -> c"},
	{text: "     [,1] [,2]\n[1,]    0    1\n[2,]    0    0\n", native: "1 -> 2"},
	{text: "\"from\",\"to\"\n\"a\",\"NA\"\n\"NA\",NA\n", native: "a -> NA"},
	{text: "from,to\na,b\nb,c\nc,NA\n", native: "a -> b -> c"},
	{text: "a,b\nb,c\nc,NA\n", native: "a -> b -> c"},
	{
		text: "\"\",\"name\",\"x\",\"direction\",\"to\",\"circular\"\n\"1\",\"a\",0.1,\"->\",\"b\",FALSE\n" +
			"\"2\",\"b\",1,\"->\",\"c\",FALSE\n\"3\",\"c\",2,NA,NA,FALSE\n",
		native: "a -> b -> c",
	},
	{text: "  v w  e  x  y\n1 a b -> NA NA\n2 b c -> NA NA\n", native: "a -> b -> c"},

	// Python and JSON.
	{text: "[('a','b'),('b','c')]", native: "a -> b -> c"},
	{text: `[["a","b"],["b","c"]]`, native: "a -> b -> c"},
	{text: "{('a', 'b'), ('b', 'c')}", native: "a -> b -> c"},
	{text: "('a', 'b')\n('b', 'c')", native: "a -> b -> c"},
	{text: "(a, b), (b, c)", native: "a -> b -> c"},
	{text: "('a', 'b')", native: "a -> b"},
	{text: "OutEdgeView([('a', 'b'), ('b', 'c')])", native: "a -> b -> c"},
	{text: "G = nx.DiGraph([('a', 'b'), ('b', 'c')])", native: "a -> b -> c"},
	{text: "[['from' 'to']\n ['a' 'b']\n ['b' 'c']]", native: "a -> b -> c"},
	{text: `[("it's", '\xe2\'')]`, native: `"it's" -> "â'"`},
	{text: "// by hand\n{\"edges\": [[0, 1]]}", native: "0 -> 1"},
	{text: `{"edges": [["a","b"],["b","c"]]}`, native: "a -> b -> c"},
	{text: "[(0, 1), (1, 2)]", native: "0 -> 1 -> 2"},
	{text: "[[0, 1], [1, 2]]", native: "0 -> 1 -> 2"},
	{text: "[[0, 1], [0, 0]]", native: "x0 -> x1"},
	{text: "[[0, 0.5, 0], [0, 0, 2], [0, 0, 0]]", native: "x0 -> x1 : 0.5\nx1 -> x2 : 2"},
	{text: "[[ 0.   -1.25]\n [ 0.    0.  ]]", native: "x0 -> x1 : -1.25"},
	{text: "array([[False,  True],\n       [False, False]], dtype=bool)", native: "x0 -> x1"},
	{text: "     7    3\n7  0.0  0.5\n3  0.0  0.0", native: "7 -> 3 : 0.5"},
	{text: "[0 1]\n[0 0]", native: "x0 -> x1"},
	{text: "a b {}\nb c {}\n", native: "a -> b -> c"},
	{text: "a b {'weight': 0.5, 'color': 'red'}", native: "a -> b : 0.5"},
	{text: "a x,b,{}\n", native: `"a x" -> b`},
	{text: "0 1 0.5\n0 2 0.3\n1 2 0.7\n", native: "0 -> 1 : 0.5\n0 -> 2 : 0.3\n1 -> 2 : 0.7"},
	{text: "0 1 0.5\n1 2 3\n", native: "0 -> 1 : 0.5\n1 -> 2 : 3"},
	{text: "0 1\n1 2\n", native: "0 -> 1 -> 2"},

	// Matrices of endpoints, and causal-learn's text.
	{text: "0 -1 0\n1 0 1\n0 -1 0\n", native: "x0, x2 -> x1"},
	{text: "[[ 0  1]\n [-1  0]]", native: "x1 -> x0"},
	{text: ",a,b\na,0,2\nb,3,0\n", native: "a -> b"},
	{
		text:   "Graph Nodes:\nhair colour;eye colour\n\nGraph Edges:\n1. hair colour --> eye colour dd\n",
		native: `"hair colour" -> "eye colour"`,
	},
	{
		text: `<graphml><graph edgedefault="undirected"><node id="a"/><node id="b"/><edge source="a" ` +
			`target="b"><data key="sourceEndpoint">arrow</data><data key="targetEndpoint">tail</data></edge>` +
			"</graph></graphml>",
		native: "b -> a",
	},
}

func TestTextsAsToolsWriteThem(t *testing.T) {
	for _, r := range readings {
		want := testkit.Must(dag.Parse(r.native))
		if g, err := dag.Parse(r.text); err != nil || !g.Equal(want) {
			t.Errorf("%q: %v\n%v", r.text, err, g)
		}
	}
}

func TestAssumptionsAreStated(t *testing.T) {
	for text, phrase := range map[string]string{
		samples["pandas"]:                     "rows as causes",
		samples["no header"]:                  "first column",
		samples["R's NA"]:                     "effect is NA",
		"digraph { a -> b [label=3] b -> c }": "not taken as weights",
		"from,to,lag\na,b,3\n":                "lag is not used",
		"0 -1\n1 0":                           "causal-learn",
	} {
		testkit.Holds(t, testkit.Must(dag.Parse(text)).Note, phrase)
	}
}

func TestNumbersOnEveryEdgeNeedAChoice(t *testing.T) {
	weighted := testkit.Must(dag.Parse("a -> b : 0.5\nb -> c : -1.25"))
	unweighted := testkit.Must(dag.Parse("a -> b -> c"))
	for _, text := range []string{
		"digraph {\n\ta -> b [label=0.50]\n\tb -> c [label=-1.25]\n\t{\n\t\trank=same\n\t}\n}\n",
		"flowchart LR\na -->|0.5| b\nb -- -1.25 --> c",
		"a b {'label': '0.5'}\nb c {'label': '-1.25'}",
	} {
		_, err := dag.Parse(text)
		testkit.Fails(t, err, "--edge-labels weights", "--edge-labels ignore")
		if g := testkit.Must(dag.Parse(text, dag.LabelsAsWeights)); !g.Equal(weighted) {
			t.Errorf("with labels as weights, %q is\n%v", text, g)
		}
		if g := testkit.Must(dag.Parse(text, dag.IgnoreLabels)); !g.Equal(unweighted) {
			t.Errorf("with labels ignored, %q is\n%v", text, g)
		}
	}
}

func TestTheExtensionSettlesWhatTheTextCannot(t *testing.T) {
	g := testkit.Must(dag.Read(testkit.File(t, "g.edgelist", "0 1\n2 0\n")))
	if !g.Equal(testkit.Must(dag.Parse("2 -> 0 -> 1"))) {
		t.Errorf("got\n%v", g)
	}
	g = testkit.Must(dag.Read(testkit.File(t, "g.dag", "a, b\nc, d\n")))
	if g.Len() != 4 || len(g.Edges()) != 0 {
		t.Errorf("got\n%v", g)
	}
	_, err := dag.Read(testkit.File(t, "g.dag", "age,smoking\nsmoking,cancer\n"))
	testkit.Fails(t, err, "line 2: smoking is listed again", "cause -> effect")
}

func TestRealFiles(t *testing.T) {
	dir := testkit.Reference(t, "graphs")
	rows := testkit.Records(filepath.Join(dir, "sources.csv"))
	if len(rows) == 0 {
		t.Fatal("no reference graphs")
	}
	for _, row := range rows {
		// The labels in DoWhy's temporal graph are lags.
		g, err := dag.Read(filepath.Join(dir, row["file"]), dag.IgnoreLabels)
		if row["directed_part_acyclic"] == "no" {
			cycle, ok := errors.AsType[*dag.CycleError](err)
			if !ok || !strings.Contains(strings.Repeat(strings.Join(cycle.Cycle, " ")+" ", 2), "PIP2 PIP3 plcg") {
				t.Errorf("%s: %v", row["file"], err)
			}
			continue
		}
		testkit.OK(t, err)
		if g.Len() != int(row.Number("nodes")) || len(g.Edges()) != int(row.Number("edges")) {
			t.Errorf("%s has %d nodes and %d edges", row["file"], g.Len(), len(g.Edges()))
		}
		checkReadsBack(t, g)
	}
	lingam := testkit.Must(dag.Read(filepath.Join(dir, "lingam_direct_B.csv"), dag.Transpose))
	testkit.Holds(t, lingam.Note, "columns as causes")
	if !slices.Contains(lingam.Edges(), dag.Edge{From: "x3", To: "x0", Weight: 2.994}) {
		t.Errorf("transposed:\n%v", lingam)
	}
}
