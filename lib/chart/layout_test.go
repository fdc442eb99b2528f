package chart

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
)

func TestScalesCoverTheirValues(t *testing.T) {
	const rounding = 1e-9
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		low := math.Exp(10 * rng.NormFloat64())
		high := low * (1 + math.Exp(10*rng.NormFloat64()))
		for _, s := range []scale{linearScale(low, high), linearScale(-low, high), logScale(low, high)} {
			ticks := s.ticks()
			if s.share(low) < -rounding || s.share(high) > 1+rounding || len(ticks) < 2 || len(ticks) > 9 {
				t.Fatalf("%+v for %v to %v", s, low, high)
			}
			if ticks[0].Label == ticks[1].Label {
				t.Fatalf("two ticks of %+v are both %s", s, ticks[0].Label)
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
	crossed := testkit.Must(dag.Parse("a, b, c, x, y, z\na -> z\nb -> y\nc -> x"))
	if n := newLayout(crossed).crossings(); n != 0 {
		t.Errorf("%d needless crossings", n)
	}
}
