package hypothesis_test

import (
	"math"
	"testing"
)

// heldOut are kinds of label that played no part in choosing the test's design or its constants.
var heldOut = []scenario{
	{
		name: "yes in 1%, three binary parents", n: 5000, parents: codes(2, 2, 2), push: linear(0.12),
		child: func(s source, z []float64, push float64) float64 { return s.yes(0.004 + 0.024*z[0]*z[1] + push) },
	}, {
		name: "yes in 3%, a code and a number as parents", n: 1500, push: linear(3),
		parents: func(s source) []float64 { return []float64{s.code(38), s.normal()} },
		child: func(s source, z []float64, push float64) float64 {
			return s.yes(logistic(s.effect(z[0]) + z[1] - 4.3 + push))
		},
	}, {
		name: "38-level codes with a 38-level parent", n: 1500, parents: codes(38), push: linear(1),
		child: func(s source, z []float64, push float64) float64 {
			if push > 0 && s.yes(0.3) == 1 {
				return math.Mod(7*push, 38)
			}
			return math.Mod(11*z[0]+s.code(6), 38)
		},
	}, {
		name: "a code with a long tail as parent", n: 800, push: linear(0.25),
		parents: func(s source) []float64 { return []float64{math.Floor(math.Exp(5 * s.Float64()))} },
		child: func(s source, z []float64, push float64) float64 {
			return s.effect(z[0]) + math.Exp(s.effect(z[0], 1)/2)*s.normal() + push
		},
	}, {
		name: "amounts that are 0 in 80%", n: 1000, parents: normals(1), push: bounded(1.5),
		child: func(s source, z []float64, push float64) float64 {
			return s.yes(logistic(z[0]-1.6+push)) * math.Exp(z[0]+s.normal())
		},
	}, {
		name: "log-normal labels, two parents", n: 800, push: bounded(0.8),
		parents: func(s source) []float64 { return []float64{math.Exp(s.normal()), math.Exp(2 * s.normal())} },
		child: func(s source, z []float64, push float64) float64 {
			return z[0] * math.Sqrt(z[1]) * math.Exp(s.normal()+push)
		},
	}, {
		name: "overdispersed counts, mixed parents", n: 800, push: bounded(0.8),
		parents: func(s source) []float64 { return []float64{s.yes(0.1), s.count(3), s.Float64()} },
		child: func(s source, z []float64, push float64) float64 {
			return s.count(s.ExpFloat64() * math.Exp(z[0]+0.3*z[1]-2*z[2]+push))
		},
	}, {
		name: "the length of four parents", n: 1000, parents: normals(4), push: linear(0.2),
		child: func(s source, z []float64, push float64) float64 {
			return math.Hypot(math.Hypot(z[0], z[1]), math.Hypot(z[2], z[3])) + 0.5*s.normal() + push
		},
	}, {
		name: "the larger of two parents, capped", n: 1500, parents: normals(2), push: linear(0.15),
		child: func(s source, z []float64, push float64) float64 {
			return min(1, max(z[0], z[1])) + 0.5*s.normal() + push
		},
	}, {
		name: "a staircase in one of three parents", n: 1200, parents: normals(3), push: linear(0.2),
		child: func(s source, z []float64, push float64) float64 {
			return math.Floor(z[0]) + z[1]*logistic(z[2]) + s.normal() + push
		},
	}, {
		name: "a binary parent that switches the mechanism", n: 1000, push: linear(0.2),
		parents: func(s source) []float64 { return []float64{s.yes(0.3), 4*s.Float64() - 2} },
		child: func(s source, z []float64, push float64) float64 {
			return z[0]*math.Exp(z[1]) + (1-z[0])*math.Sin(3*z[1]) + 0.5*s.normal() + push
		},
	}, {
		name: "a U-shaped edge", n: 500, parents: normals(1),
		push:  func(_ source, x float64) float64 { return 0.3 * x * x },
		child: func(s source, z []float64, push float64) float64 { return 0.5*z[0] + s.normal() + push },
	}, {
		name: "ratings from 1 to 5", n: 120, parents: codes(5), push: linear(0.7),
		child: func(s source, z []float64, push float64) float64 {
			if push != 0 {
				push -= 2
			}
			return min(5, max(1, math.Round(2+z[0]/2+s.normal()+push)))
		},
	},
}

func TestLevelAndPowerOnHeldOutLabels(t *testing.T) { checkLevelAndPower(t, heldOut) }
