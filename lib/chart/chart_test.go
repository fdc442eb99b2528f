package chart

import (
	"encoding/xml"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
)

const hostile = "</script><b>__f__&x"

func TestUsersTextStaysText(t *testing.T) {
	scores := testkit.Must(ers.Score(t.Context(), testkit.Must(dag.New(nil, []dag.Edge{{From: hostile, To: "b", Weight: 1}}))))
	study := &results.Study{
		Setting: results.Setting{Dataset: hostile, Models: []string{hostile}, Interventions: []string{hostile}, Corruptions: []string{hostile}, Severities: []int{1}},
		Rows:    []results.Row{{Model: hostile, Intervention: hostile, Corruption: hostile, Severity: 1}},
	}
	series := Series{Name: hostile, Values: []float64{1, math.NaN()}, Spreads: []float64{2, 2}}
	for _, c := range []*Chart{
		Graph(scores), Grid(study, hostile), Robustness(study),
		Images(hostile, []string{hostile}, Row{hostile, []*picture.Image{picture.New(300, 2)}}),
		Bars(Axes{hostile, hostile, hostile}, []string{hostile, "b"}, series, series),
		Lines(Axes{hostile, hostile, hostile}, []float64{1, 2}, series),
		Loss(progress.Curve{Terms: []string{hostile, "zero"}, Steps: []int{1}, Losses: [][]float64{{1, 0}}}),
	} {
		testkit.OK(t, c.Err())
		if page := c.HTML(); strings.Count(page, "</script>") != 1 || strings.Contains(page, "<b>") || !strings.Contains(page, `__f__\u0026x`) {
			t.Errorf("%v lets markup through, or loses text", c)
		}
		if picture := c.SVG(); xml.Unmarshal([]byte(picture), new(struct{})) != nil || strings.Contains(picture, "<b>") || strings.Contains(picture, "NaN") {
			t.Errorf("%v has a spoilt picture: %s", c, picture)
		}
	}
	table := scores.Table()
	if table.Rows[0][0] = "\x1b[2J"; strings.Contains(table.HTML(), "<b>_") || strings.Contains(table.String(), "\x1b") {
		t.Error("the table lets markup or a control character through")
	}
}

func TestBadInputIsAnError(t *testing.T) {
	testkit.Fails(t, Bars(Axes{}, []string{"a"}, Series{Values: []float64{1, 2}}).Err(), "2 values for 1")
	testkit.Fails(t, Lines(Axes{}, nil).Err(), "finite values")
	testkit.Fails(t, Images("", nil).Err(), "not 0")
	testkit.Fails(t, Grid(&results.Study{Setting: results.Setting{Models: []string{"scmvae"}}}, "gan").Err(), "scmvae")
}

func TestScalesCoverTheirValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		low := math.Exp(10 * rng.NormFloat64())
		high := low * (1 + math.Exp(3*rng.NormFloat64()))
		for _, s := range []scale{linearScale(low, high), linearScale(-high, low), logScale(low, high)} {
			if n := len(s.ticks()); s.share(low) < -1e-9 || s.share(low) > 1+1e-9 || n < 2 || n > 9 {
				t.Fatalf("%+v for %v to %v", s, low, high)
			}
		}
	}
}

func TestLayoutsRunLeftToRightAndKeepApart(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		var edges []dag.Edge
		for range 60 {
			to := 1 + rng.IntN(39)
			edges = append(edges, dag.Edge{From: fmt.Sprint(rng.IntN(to)), To: fmt.Sprint(to), Weight: 1})
		}
		l := newLayout(testkit.Must(dag.New(nil, edges)))
		for _, route := range l.routes {
			for k, to := range route[1:] {
				if l.vertices[to].column != l.vertices[route[k]].column+1 {
					t.Fatalf("the route %v skips or turns back", route)
				}
			}
		}
		for i, a := range l.vertices {
			for _, b := range l.vertices[:i] {
				if a.column == b.column && math.Abs(a.y-b.y) < (a.height+b.height)/2-1e-9 {
					t.Fatalf("%+v overlaps %+v", a, b)
				}
			}
		}
	}
	if n := newLayout(testkit.Must(dag.Parse("a, b, c, x, y, z\na -> z\nb -> y\nc -> x"))).crossings(); n != 0 {
		t.Errorf("%d needless crossings", n)
	}
}
