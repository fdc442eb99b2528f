package dag_test

import (
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
)

// refusal is a text that is not read, and a phrase of the error that names the cause.
type refusal struct{ text, phrase string }

var refusals = []refusal{
	{text: "from,to\na,b\nmade by hand\n", phrase: "is no edge"},
	{text: "Smile -> a\nsmile -> b", phrase: "only in letter case"},
	{text: "dag { a <-> b }", phrase: "a <-> b is bidirected"},
	{text: "pdag { a -- b }", phrase: "a -- b is undirected"},
	{text: "pag { a @-> b }", phrase: "only partly directed"},
	{text: "dag { a -> b [beta=NaN] }", phrase: "a -> b weighs NaN"},
	{text: "dag { a -> b", phrase: "cut short"},
	{text: "dag { a -> b } dag { c }", phrase: "the one graph"},
	{text: "graph { a -- b }", phrase: "a -- b is undirected"},
	{text: "digraph { a -> b [dir=both] }", phrase: "bidirected"},
	{text: "digraph { edge [arrowhead=none] a -> b }", phrase: "undirected"},
	{text: "digraph { a -> b [weight=1]; a -> b [weight=2] }", phrase: "given twice"},
	{text: "digraph { a -> }", phrase: "read as DOT"},
	{text: "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] ]", phrase: "directed 1"},
	{text: "graph [ directed 1 node [ id 1 ] edge [ source 1 target 2 ] ]", phrase: `"2", which is not declared`},
	{text: `graph [ directed 1 node [ id 1 label "a" ] edge [ source 1 target 1 ] ]`, phrase: "a -> a"},
	{
		text: `<graphml><graph edgedefault="directed"><node id="a"/><node id="b"/><edge source="a" target="b" ` +
			`directed="false"/></graph></graphml>`,
		phrase: "a -- b is undirected",
	},
	{text: `<graphml><graph edgedefault="directed"><node id="a"/>`, phrase: "EOF"},
	{text: "Graph Nodes:\na;b\nGraph Edges:\n1. a --- b", phrase: "a -- b is undirected"},
	{text: "Graph Nodes:\na;b\nGraph Edges:\n1. a o-> b", phrase: "a o-> b"},
	{text: "Graph Nodes:\na;b\nGraph Edges:\n1. a <-> b", phrase: "bidirected"},
	{text: "variable a {}\nvariable b {}\nprobability (a) {}", phrase: "b has no probability block"},
	{text: ",a,b\na,0,1\nb,1,0\n", phrase: "undirected edge"},
	{text: ",a,b\na,1,0\nb,0,0\n", phrase: "self-loop"},
	{text: ",a,b\na,0,NA\nb,0,0\n", phrase: "a -> b weighs NaN"},
	{text: ",a,b\na,0,\nb,0,0\n", phrase: "pandas writes NaN"},
	{text: ",a,b\na,0,x\nb,0,0\n", phrase: `line 2: "x" is not a number`},
	{text: ",a,b\na,0,1\nz,0,0\n", phrase: `unknown row name "z"`},
	{text: ",a,a\na,0,1\na,0,0\n", phrase: "two columns are named a"},
	{text: "0,1,0,0\n0,0,1,0\n0,0,0,1\n", phrase: "must be square"},
	{text: "0,0.5,0\n0,0,0.5\n", phrase: "must be square"},
	{text: "left,right\na,b\nb,c\n", phrase: "a header or an edge"},
	{text: "u,v,w\na,b,1\nb,c,1\nc,d,1\n", phrase: "name the columns"},
	{text: "from,to,weight\na,b,0,5\n", phrase: "more cells than the header"},
	{text: "from,to,weight\na,b,1\nb,c,\n", phrase: "b -> c has no weight"},
	{text: "from\tto\tweight\na\tb\t1,234\n", phrase: "decimals or thousands"},
	{text: "Source,Target,Type\na,b,Undirected\n", phrase: "a -- b is undirected"},
	{text: "dag {" + strings.Repeat("{", 100), phrase: "100 levels"},
	{text: "digraph {" + strings.Repeat("{", 100), phrase: "100 levels"},
	{text: "graph [" + strings.Repeat(" a [", 100), phrase: "100 levels"},
	{text: "<graphml>" + strings.Repeat("<a>", 100), phrase: "100 levels"},
	{text: "variable a {" + strings.Repeat("{", 100), phrase: "100 levels"},
	{text: strings.Repeat("[", 101), phrase: "100 levels"},

	// Text that is not understood is never a name.
	{text: "a—>b", phrase: "looks like an arrow"},
	{text: "a –> b\nb –> c", phrase: "formats read"},
	{text: "a=>b", phrase: "looks like an arrow"},
	{text: "a>b\nb>c", phrase: "looks like an arrow"},
	{text: "a▶b", phrase: "looks like an arrow"},
	{text: "a -> b.\nb -> c.", phrase: "could be b and a full stop"},
	{text: "a⟶b", phrase: "looks like an arrow"},
	{text: "a->>b", phrase: "looks like an arrow"},
	{text: "a-.->b", phrase: "looks like an arrow"},
	{text: "a -> 'b'", phrase: "quotes other than"},
	{text: "“a” -> b", phrase: "quotes other than"},
	{text: "dag{ a -> 'b c' }", phrase: "quotes other than"},
	{text: "'a','b'\n'b','c'", phrase: "quotes other than"},
	{text: "a+b -> c", phrase: "two names joined"},
	{text: "a，b -> c", phrase: "separator"},
	{text: "a|b -> c", phrase: "separator"},
	{text: "a: b\na: c", phrase: "separator"},
	{text: "b~a -> c", phrase: "R formula"},
	{text: "(a,b) -> c", phrase: "without its partner"},
	{text: "a -> b(0.5)", phrase: "weight or an attribute"},
	{text: "a -> b, 0.5", phrase: "could be a weight"},
	{text: "a -> b, 2", phrase: "could be a weight"},
	{text: "a -> 0.5 -> b", phrase: "could be a weight"},
	{text: "a -> b, weight=2", phrase: "weight or an attribute"},
	{text: "0.5*a -> b", phrase: "weight or an attribute"},
	{text: "a -> b\n...\n", phrase: "left out"},
	{text: "\"from\",\"to\"\n\"a\",\"NA\"\n", phrase: "missing value or a variable"},
	{text: "smoking|age\ncancer|smoking", phrase: "separator"},
	{text: "a -> b=0.5", phrase: "weight or an attribute"},
	{text: "a -> b=2\nb -> c", phrase: "the variable b with"},
	{text: "A(age) --> B(smoking)\nB --> C", phrase: "the variable B with"},
	{text: "a\u200b -> b", phrase: "invisible"},
	{text: "//why\na -> b", phrase: "comment"},
	{text: "a -> b\n***", phrase: "no letter"},
	{text: "y=x\nz=x", phrase: "equation"},
	{text: "a–b", phrase: "an edge itself"},
	{text: "a-b\nb-c", phrase: "could be edges"},
	{text: "a,b,0.5", phrase: "weight of an edge"},
	{text: "a, b -> {c d}", phrase: "follows a whole statement"},
	{text: "hair colour -> {a b}", phrase: "follows a whole statement"},
	{text: "a -> {b c} : 2", phrase: "follows a whole statement"},
	{text: "a -> {x[i] x[j]}", phrase: "not an attribute of dagitty"},
	{text: "a -> b [dir=both]", phrase: "digraph { } round DOT"},
	{text: "dag { a -> b [0.5] }", phrase: "[beta=0.6]"},
	{text: "dag { a => b }", phrase: "not an edge"},
	{text: "digraph { hair-colour -> b }", phrase: "neither a word nor a number"},
	{text: "digraph { a -> node }", phrase: "keyword"},
	{text: "digraph { a <- b }", phrase: "not closed"},
	{text: "x[age] --> x[sex]", phrase: "labelled both"},
	{text: "graph LR\nsubgraph s\na\nend\ns --> b", phrase: "subgraph"},
	{text: "graph LR\na -> b", phrase: "expected a link"},
	{text: "[a][b|c]", phrase: "not declared"},
	{text: "[a b]\n[b c]", phrase: "a variable or an edge"},
	{text: "y ~ a*b", phrase: "interaction"},
	{text: "y ~ log(x)", phrase: "function"},
	{text: "y ~ a - b", phrase: "end of the formula"},
	{text: "f =~ a + b", phrase: "=~ is not read"},
	{text: "from,to\nNA,a\n", phrase: "missing value or a variable"},
	{text: "from,to,weight\na,NA,1\n", phrase: "missing value or a variable"},
	{text: "from,to\n1,2,0.5\n2,3,0.7\n", phrase: "more cells"},
	{text: "['a', 'b', 'c']", phrase: "an edge is a pair"},
	{text: "[(('a', 0), ('b', 1))]", phrase: "name it with a string"},
	{text: "[('a','b',0),('b','c',0)]", phrase: "multigraph"},
	{text: "[('a','b'),('b'", phrase: "cut short"},
	{text: "[[0 1 ... 0]\n [0 0 ... 0]]", phrase: "not printed"},
	{text: "[[0, 0.5, 0], [0, 0, 2]]", phrase: "must be square"},
	{text: "[[0, 1, 1], [1, 2, 3]]", phrase: "causes and the effects"},
	{text: "foo([('a','b')])", phrase: "call of foo"},
	{text: "hair colour b {}", phrase: "not two names"},

	// Every format refuses an edge that lacks one direction.
	{text: "X@->Y", phrase: "partly directed"},
	{text: "a o-> b", phrase: "only partly directed"},
	{text: "a <-o b", phrase: "only partly directed"},
	{text: "a o-o b", phrase: "only partly directed"},
	{text: "a --o b", phrase: "only partly directed"},
	{text: "a --- b", phrase: "undirected"},
	{text: "a - b", phrase: "undirected"},
	{text: "a <--> b", phrase: "bidirected"},
	{text: "a @-> {b c}", phrase: "only partly directed"},
	{text: "digraph { a -- b }", phrase: "undirected"},
	{text: "digraph { a -> b [dir=both arrowtail=odot] }", phrase: "only partly directed"},
	{text: "graph LR\na --- b", phrase: "undirected"},
	{text: "graph LR\na -- why --- b", phrase: "undirected"},
	{text: "graph LR\na <--> b", phrase: "bidirected"},
	{text: "graph LR\na o--> b", phrase: "only partly directed"},
	{text: "graph LR\na --o b", phrase: "only partly directed"},
	{text: "a ~~ b", phrase: "bidirected"},
	{text: "0 -1\n-1 0", phrase: "undirected"},
	{text: "0 2\n1 0", phrase: "x0 o-> x1"},
	{text: "0 1 -1\n1 0 0\n1 0 0", phrase: "bidirected"},
	{
		text: `<graphml><graph edgedefault="directed"><node id="a"/><node id="b"/><edge source="a" target="b">` +
			`<data key="sourceEndpoint">circle</data><data key="targetEndpoint">arrow</data></edge></graph>` +
			"</graphml>",
		phrase: "a o-> b",
	},
	{
		text: `<graphml><graph edgedefault="directed"><node id="a"/><node id="b"/><edge source="a" target="b">` +
			`<data key="target_endpoint">star</data></edge></graph></graphml>`,
		phrase: "tail, arrow and circle",
	},
	{
		text: `<graphml><graph edgedefault="directed"><node id="a"/><node id="b"/><edge source="a" target="b">` +
			`<data key="edge_type">&lt;-&gt;</data></edge></graph></graphml>`,
		phrase: "bidirected",
	},
	{
		text: `<graphml><graph edgedefault="directed"><node id="a"/><node id="b"/><edge source="a" target="b">` +
			`<data key="d"><y:Arrows source="none" target="none"/></data></edge></graph></graphml>`,
		phrase: "undirected",
	},
	{
		text:   `graph [ directed 1 node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 type "o-o" ] ]`,
		phrase: "only partly directed",
	},
	{
		text: "graph [ directed 1 node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 graphics [ sourceArrow " +
			`"standard" targetArrow "standard" ] ] ]`,
		phrase: "bidirected",
	},
	{text: "from,to,endpoint1,endpoint2\na,b,CIRCLE,ARROW\n", phrase: "only partly directed"},
	{text: "name,direction,to\na,<->,b\n", phrase: "bidirected"},
	{text: "a b {'type': 'undirected'}", phrase: "undirected"},
	{text: "[('a', 'b', 'o->')]", phrase: "only partly directed"},
	{text: "EdgeView([('a', 'b')])", phrase: "undirected"},
	{
		text: `{"directed": false, "nodes": [{"id": "a"}, {"id": "b"}], "edges": [{"source": "a", "target": ` +
			`"b"}]}`,
		phrase: "a -- b is undirected",
	},
	{text: `{"edges": [["a","b"]], "bidirected_edges": [["a","c"]]}`, phrase: "bidirected"},
}

func TestNothingIsGuessed(t *testing.T) {
	for _, r := range refusals {
		if g, err := dag.Parse(r.text); err == nil || !strings.Contains(err.Error(), r.phrase) {
			t.Errorf("%.80q: got %v %v, want an error with %q", r.text, g, err, r.phrase)
		}
	}
}

var otherFormats = []refusal{
	{text: "<?xml version=\"1.0\"?>\n<BIF VERSION=\"0.3\"></BIF>", phrase: "XMLBIF"},
	{text: `<gexf version="1.2"></gexf>`, phrase: "GEXF"},
	{text: `<?xml version="1.0"?><svg/>`, phrase: "SVG"},
	{text: "net {\n}\nnode a {}", phrase: "Hugin"},
	{text: "belief network \"unknown\"\n", phrase: "DSC"},
	{text: "*Vertices 2\n1 a\n", phrase: "Pajek"},
	{text: "BAYES\n2\n2 2\n", phrase: "UAI"},
	{text: "1 a\n2 b\n#\n1 2\n", phrase: "Trivial Graph Format"},
	{text: "#-c\n# GMT Mon Jan  4 2027\n# \na b\nb\n", phrase: "adjacency list"},
	{text: "a:\n  - b\n", phrase: "YAML"},
	{text: "sequenceDiagram\na->>b: hi", phrase: "other than a flowchart"},
	{text: "g <- dagify(y ~ x)", phrase: "dagify"},
	{text: "import networkx as nx\n", phrase: "a program"},
	{text: `{"a": ["b"], "b": []}`, phrase: "parents or children"},
	{text: `{"elements": {}}`, phrase: "Cytoscape"},
	{text: "\x93NUMPY\x01\x00", phrase: ".npy"},
	{text: "\x1f\x8b\x08", phrase: "gzip"},
	{text: "PK\x03\x04\x14", phrase: ".xlsx"},
	{text: "\x80\x04\x95", phrase: "pickle"},
}

func TestOtherFormatsAreNamed(t *testing.T) {
	for _, r := range otherFormats {
		_, err := dag.Read(testkit.File(t, "graph.txt", r.text))
		testkit.Fails(t, err, r.phrase, dag.FormatsRead)
	}
}
