package chart

import (
	"math"
	"os"
	"strings"
	"testing"

	"cfrlab/findings"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
)

func score(t *testing.T, graph string) *ers.Scores {
	return testkit.Must(ers.Score(t.Context(), testkit.Must(dag.Parse(graph))))
}

var longName = strings.Repeat("a long name ", 9)

// gallery has a chart of every kind.
func gallery(t *testing.T) []*Chart {
	study := testkit.Must(findings.Open(t.Context(), "pendulum"))
	survey := testkit.Must(findings.Margins())
	scores := score(t, "a -> b -> c : 0.8\na -> c : -0.5")
	comparison := testkit.Must(hypothesis.Compare(t.Context(),
		testkit.Must(hypothesis.Parse("chain", "a -> b -> c")),
		testkit.Must(hypothesis.Parse("collider", "a, c -> b"))))
	loss := progress.Curve{
		Terms: []string{"pixels", "kl"}, Steps: []int{0, 1000, 2500},
		Losses: [][]float64{{3000, 1}, {200, 0}, {40, 3e-9}},
	}
	signed := Series{Name: longName + "1", Values: []float64{-1e6, math.NaN(), 2e6}, Spreads: []float64{1e5, 0, 1e6}}
	plain := Series{Name: longName + "2", Values: []float64{1e6, 3e5, 0}}
	marked := testkit.Must(results.Read(t.Context(), os.DirFS("../results/testdata/format2")))
	return []*Chart{
		Robustness(marked), Grid(marked, "deaf"),
		Bars(Axes{Title: "signed", X: "x", Y: "y"}, []string{"a", "b", "c"}, signed, plain, plain),
		Lines(Axes{Title: "lines", X: "x", Y: "y"}, []float64{-1, 0, 2}, signed, plain),
		Loss(loss),
		Robustness(study), ByCorruption(study, "scmvae").Scaled(), Twins(study).Charts[0], Grid(study, "scmvae"),
		Margins(survey.Report), MarginsOfModels(survey.ByModel...), MarginsAgainstLambda1(survey.Lambda1),
		Graph(scores, "c"), Structure("structure", scores.Graph()), Hypotheses(comparison).Charts[1],
		EdgeScores(scores),
		Sheet("images").Row("first", []*picture.Image{picture.New(300, 20), nil, picture.White(8, 8)}).Chart,
	}
}
