package explain_test

import (
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/linearmodel"
	"cfrlab/lib/dag"
	"cfrlab/lib/explain"
	"cfrlab/lib/metric"
	"cfrlab/lib/results"
)

// diamond misreads a by 1, d by 0.5 and its free latent by 0.25. b shows twice as much as the others.
var diamond = linearmodel.Model{
	Graph:   "a -> b : 0.8\na -> c : 0.5\nb -> d : 0.5\nc -> d : -0.4",
	Misread: []float64{1, 0, 0, 0.5, 0.25}, Gains: []float64{1, 2, 1, 1, 1}, Joint: []string{"a", "d"},
}

const exact = 1e-4

// shares lists the parts of a split by name.
func shares(s explain.Split) map[string]float64 {
	all := map[string]float64{"free": s.Free, "around": s.Around}
	for _, v := range s.Variables {
		all[v.Name] = v.Share
	}
	for _, e := range s.Edges {
		all[e.From+e.To] = e.Share
	}
	return all
}

// By hand, do(a) gives Δz = e − T·1 = (0, −0.8, −0.5, 0.5 − 0.4 + 0.2), and d's parts are each times its Δz of 0.3.
func TestALinearModelIsSplitAsByHand(t *testing.T) {
	e := linearmodel.Explain(t, diamond)
	for intervention, parts := range map[string]map[string]float64{
		"none": {"a": 1, "d": 0.25, "free": 0.0625},
		"d":    {"a": 1, "free": 0.0625},
		"a":    {"ab": 2.56, "ac": 0.25, "d": 0.15, "bd": -0.12, "cd": 0.06, "free": 0.0625},
		"a+d":  {"ab": 2.56, "ac": 0.25, "free": 0.0625},
	} {
		total := 0.0
		for _, part := range parts {
			total += part
		}
		reason := testkit.Must(e.Why(intervention))
		testkit.Near(t, intervention, reason.Predicted, total, exact)
		for name, share := range shares(reason.Split) {
			testkit.Near(t, intervention+": "+name, share, parts[name]/total, exact)
		}
	}
	b := testkit.Must(e.Why("a", "FOG")).Variables[1]
	testkit.Near(t, "moved", b.Moved, 0.8, exact)
	testkit.Near(t, "shows", b.Alone/(b.Moved*b.Moved), 4, exact)
}

func TestSentences(t *testing.T) {
	e := linearmodel.Explain(t, diamond)
	testkit.Holds(t, testkit.Must(e.Why("a")).String(), "Under fog, linear misreads a by 1; do(a) overwrites that, "+
		"but the error stays in the noise of its effects.", "2.96, 86% comes along a → b.")
	testkit.Holds(t, testkit.Must(e.Why("d")).String(), "do(d) does not overwrite that", "94% comes from misreading a")

	leaf := linearmodel.Explain(t, linearmodel.Model{Graph: "a -> b", Misread: []float64{0, -0.5}})
	doB := testkit.Must(leaf.Why("b"))
	testkit.Holds(t, doB.String(), "misreads b by 0.5, and do(b) overwrites that. Nothing is left")
	testkit.Near(t, "bias", doB.Variables[1].Bias, -0.5, exact)

	_, err := e.Why("a", "frost")
	testkit.Fails(t, err, "frost", "fog")
	_, err = e.Why("z")
	testkit.Fails(t, err, "intervention", "a+d")
}

// A shift that is the same for every image moves only the mean, so the Fréchet distance is the paired one.
func TestTheFrechetDistanceOfPredictedFeatures(t *testing.T) {
	m := diamond
	m.Metric = metric.Frechet
	testkit.Near(t, "do(a)", testkit.Must(linearmodel.Explain(t, m).Why("a")).Predicted, 2.9625, 1e-3)
}

// The input's features move by (1, 2), of which the latents account for (1, 0). do(a) then leaves (0, 2 − 0.5).
func TestWhatGoesAroundTheLatents(t *testing.T) {
	m := linearmodel.Model{Graph: "a -> b : 0.5", Misread: []float64{1, 0}, InputShift: []float64{1, 2}}
	e := linearmodel.Explain(t, m)
	testkit.Near(t, "reconstruction", testkit.Must(e.Why("none")).Predicted, 5, exact)
	reason := testkit.Must(e.Why("a"))
	testkit.Near(t, "do(a)", reason.Predicted, 2.25, exact)
	testkit.Near(t, "around", reason.Around, 2*1.5/2.25, exact)
}

func TestUnderAnotherGraph(t *testing.T) {
	e := linearmodel.Explain(t, diamond)
	own := testkit.Must(e.UnderGraph(t.Context(), testkit.Must(dag.Parse("a -> b, c\nb, c -> d")), "c", "a"))
	testkit.Near(t, "its own graph, with other weights", own.Distance("a"), 2.9625, 1e-3)
	testkit.Near(t, "one more joint intervention", own.Distance("a+c"), 2.56+0.01+0.0625, 1e-3)
	testkit.Holds(t, own.Table().String(), "do(a+c)", "ERS", "without training")

	fewer := testkit.Must(e.UnderGraph(t.Context(), testkit.Must(dag.Parse("a -> c"))))
	testkit.Near(t, "one edge", fewer.Distance("a"), 0.25+0.25+0.0625, 1e-3)
	testkit.Near(t, "the explanation itself", testkit.Must(e.Why("a")).Predicted, 2.9625, exact)

	_, err := e.UnderGraph(t.Context(), testkit.Must(dag.Parse("a -> z")))
	testkit.Fails(t, err, "z")
}

func TestAMarkedInterventionIsShownSoAndRankedLast(t *testing.T) {
	m := linearmodel.Model{Graph: "a -> b : 0.5", Misread: []float64{0, 1}, TrainedOn: []string{"fog"}}
	m.Card.Effects = []results.Effect{{Variable: "b", Error: results.Known(2)}}
	e := linearmodel.Explain(t, m)
	const marked = "do(b) (fails at do)"
	testkit.Holds(t, e.Table().String(), marked, "A mark is", "linear trained on fog")
	testkit.Holds(t, testkit.Must(e.Why("b")).String(), marked, "fog (trained on)")
	rows := testkit.Must(e.UnderGraph(t.Context(), testkit.Must(dag.Parse("a -> b")))).Table().Rows
	if got := strings.Join(rows[1], " | "); !strings.HasPrefix(got, marked) || !strings.HasSuffix(got, "| 0 | 2") {
		t.Errorf("the intervention with the lowest distance has the row %s", got)
	}

	lines := strings.Split(strings.TrimSpace(string(e.ImagesCSV())), "\n")
	if len(lines) != 1+3*linearmodel.Images {
		t.Fatalf("%d lines", len(lines))
	}
	testkit.Holds(t, lines[1], "linear,0,a,0,,fog,3,", "true,'=image.png,1")
	testkit.Holds(t, lines[1+linearmodel.Images], "fails at do")
}
