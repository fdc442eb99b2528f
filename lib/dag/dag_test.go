package dag_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
)

const smile = "gender, smile -> eyes, mouth : 0.6\nmouth -> eyes\n"

var smileEdges = []dag.Edge{
	{From: "gender", To: "eyes", Weight: 0.6},
	{From: "smile", To: "eyes", Weight: 0.6},
	{From: "mouth", To: "eyes", Weight: 1},
	{From: "gender", To: "mouth", Weight: 0.6},
	{From: "smile", To: "mouth", Weight: 0.6},
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"plain":      smile,
		"BOM":        "\ufeff" + smile,
		"UTF-16":     testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(smile)),
		"Windows":    strings.ReplaceAll(smile, "\n", "\r\n"),
		"old Mac":    strings.ReplaceAll(smile, "\n", "\r"),
		"tight":      strings.ReplaceAll(smile, " ", ""),
		"odd spaces": strings.ReplaceAll(smile, " ", "\u00a0\t"),
		"arrows":     strings.ReplaceAll(smile, "->", "→"),
		"comments":   "# a title\n\n" + strings.ReplaceAll(smile, "\n", " # why: a -> b\n\n"),
		"repeated":   smile + smile,
		"backwards":  "gender, smile, eyes\neyes, mouth <- gender, smile : 6e-1\n\"eyes\" <- mouth",
	} {
		g, err := dag.Read(testkit.File(t, "g.dag", text))
		if err != nil || !slices.Equal(g.Edges(), smileEdges) {
			t.Errorf("%s: %v, %v", name, g, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for text, phrase := range map[string]string{
		"x -> a\na -> b -> c\nc -> a": "a -> b -> c -> a",
		"a -> a":                      "self-loop",
		"a -- b":                      "a -- b is undirected",
		"a <-> b":                     "a <-> b is bidirected",
		"a -> b : NaN":                "a -> b weighs NaN",
		"a -> b : 1e999":              "not a number",
		"a -> b : 0,6":                "decimal point",
		"a -> b\na -> b : 2":          "a -> b is given twice, with weights 1 and 2",
		"My graph\na -> b":            `line 1: "graph" follows "My"`,
		"a -> b\n\nb ->":              "line 3: a name is missing",
		"a -> b, c -> d":              "between two arrows",
		"a; c -> d":                   "semicolon",
		"a : 2":                       "no edge",
		`"a -> b`:                     "not closed",
		"# nothing":                   "empty",
		"caf\xe9 -> b":                "not UTF-8",
	} {
		_, err := dag.Read(testkit.File(t, "g.dag", text))
		testkit.Fails(t, err, "g.dag", phrase)
	}
}

func TestLimits(t *testing.T) {
	list := func(prefix string, n int) string {
		names := make([]string, n)
		for i := range names {
			names[i] = fmt.Sprint(prefix, i)
		}
		return strings.Join(names, ",")
	}
	testkit.Must(dag.Parse(list("a", dag.MaxNodes)))
	_, err := dag.Parse(list("a", dag.MaxNodes) + "\nb")
	testkit.Fails(t, err, "limit of 100,000")
	_, err = dag.Parse(list("a", 40_000) + "->" + list("b", 40_000))
	testkit.Fails(t, err, "limit of 1,000,000")
	_, err = dag.Parse("[[" + strings.Repeat("0,", 10_000_001) + "]]")
	testkit.Fails(t, err, "limit of 10,000,000")
	path := testkit.File(t, "huge.dag", "")
	testkit.OK(t, os.Truncate(path, dag.MaxFileSize+1))
	_, err = dag.Read(path)
	testkit.Fails(t, err, "limit of 64 MiB")
}

func TestOrderOrCycleOfRandomEdges(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	cyclic := 0
	for range 500 {
		var edges []dag.Edge
		for range 1 + rng.IntN(9) {
			edges = append(edges, dag.Edge{From: fmt.Sprint(rng.IntN(8)), To: fmt.Sprint(rng.IntN(8)), Weight: 1})
		}
		g, err := dag.New(nil, edges)
		if e, ok := errors.AsType[*dag.CycleError](err); ok {
			cyclic++
			for i, from := range e.Cycle {
				if !slices.Contains(edges, dag.Edge{From: from, To: e.Cycle[(i+1)%len(e.Cycle)], Weight: 1}) {
					t.Fatalf("%v is no cycle of %v", e.Cycle, edges)
				}
			}
			continue
		}
		for _, g := range []*dag.Graph{g, testkit.Must(dag.Parse(g.String(), dag.Transpose))} {
			for _, e := range g.Edges() {
				cause := slices.Index(g.Order(), testkit.Must(g.Index(e.From)))
				effect := slices.Index(g.Order(), testkit.Must(g.Index(e.To)))
				if cause >= effect {
					t.Fatalf("%v is no order of %v", g.Order(), edges)
				}
			}
		}
	}
	if cyclic < 100 || cyclic > 400 {
		t.Errorf("%d of 500 graphs were cyclic: one side is hardly tested", cyclic)
	}
}

func TestOverMatchesNamesInAnyCase(t *testing.T) {
	g := testkit.Must(dag.Parse("Light -> shadow : 2"))
	got := testkit.Must(g.Over([]string{"shadow", "angle", "light"})).String()
	if got != "shadow, angle, light\nlight -> shadow : 2\n" {
		t.Errorf("got %q", got)
	}
	_, err := g.Over([]string{"light", "angle"})
	testkit.Fails(t, err, `"shadow"`, "light, angle")
}
