package results_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/results"
)

func figure(model, onReal, meanImage, doingNothing float64) results.Figure {
	return results.Figure{Images: 100, Model: model, References: results.References{
		Real: results.Known(onReal), MeanImage: results.Known(meanImage), DoingNothing: results.Known(doingNothing),
	}}
}

// soundCard is that of a good model of photographs, with one variable.
func soundCard() results.Card {
	return results.Card{
		Model: "m", MeanImage: 40, LabelMeanImage: results.Known(20), RealismFeatures: "resnet18-early",
		Identity: results.Identity{Figure: figure(0.95, 1, 0.2, 1), Gallery: results.Inputs},
		Tracks:   []results.Tracking{{Variable: "pose", Correlation: 0.9, Category: true}},
		Effects: []results.Effect{{
			Variable: "pose", Error: results.Known(0.5), Photographed: true,
			Truth: figure(15, 22, 21, 30), Reconstruction: results.Known(31),
			Identity: results.Identity{Figure: figure(0.7, 0.98, 0.03, 0.86), Gallery: results.Photographs},
			Response: figure(0.8, 0.9, 0, 0), Change: results.Known(25),
			Effectiveness: []results.Reading{{Variable: "pose", Metric: "kappa", Value: 0.75}},
		}},
	}
}

func TestMarksOfACard(t *testing.T) {
	cases := map[string]struct {
		change func(*results.Card, *results.Effect)
		want   results.Mark
	}{
		"sound": {change: func(*results.Card, *results.Effect) {}},
		"a stranger under do": {
			change: func(_ *results.Card, e *results.Effect) { e.Identity.Model = 0.2 },
			want:   results.LosesIdentity,
		},
		"a stranger in its reconstructions": {
			change: func(c *results.Card, _ *results.Effect) { c.Identity.Model = 0.5 },
			want:   results.LosesIdentity,
		},
		"a change that defeats the input too": {
			change: func(_ *results.Card, e *results.Effect) { e.Identity.Figure = figure(0.2, 0.9, 0.03, 0.3) },
		},
		"a change that nobody is recognised under": {
			change: func(_ *results.Card, e *results.Effect) { e.Identity.Figure = figure(0.02, 0.9, 0.03, 0.08) },
		},
		"as often among the inputs as a real photograph": {
			change: func(_ *results.Card, e *results.Effect) {
				e.Identity = results.Identity{Figure: figure(0.3, 0, 0.05, 1), Gallery: results.Inputs}
			},
		},
		"tracking below 0": {
			change: func(c *results.Card, _ *results.Effect) { c.Tracks[0].Correlation = -0.24 },
			want:   results.NotLearned,
		},
		"the image changes, and the variable does not": {
			change: func(_ *results.Card, e *results.Effect) { e.Response.Model = 0.02 },
			want:   results.NoEffect,
		},
		"a variable that the reader cannot see": {
			change: func(_ *results.Card, e *results.Effect) { e.Response = figure(0, 0.05, 0, 0) },
		},
		"the same, and the image stays": {
			change: func(_ *results.Card, e *results.Effect) {
				e.Response = figure(0, 0.05, 0, 0)
				e.Change = results.Known(0.1)
			},
			want: results.NoEffect,
		},
		"further from the truth than before": {
			change: func(_ *results.Card, e *results.Effect) { e.Truth.Model = 32 },
			want:   results.FailsAtDo,
		},
		"a small change, made well": {
			change: func(_ *results.Card, e *results.Effect) {
				e.Truth = figure(3, 0, 30, 1.5)
				e.Error = results.Known(2)
				e.Reconstruction = results.Known(4)
			},
		},
	}
	for name, c := range cases {
		card := soundCard()
		c.change(&card, &card.Effects[0])
		var saved results.Card
		testkit.OK(t, json.Unmarshal(testkit.Must(json.Marshal(card)), &saved))
		var want []results.Mark
		if c.want != "" {
			want = []results.Mark{c.want}
		}
		if got := saved.Marks("pose", "pose"); !slices.Equal(got, want) {
			t.Errorf("%s: the marks are %q, want %q", name, got, want)
		}
		if ofModel := saved.Marks(); len(ofModel) > 0 != (c.want == results.LosesIdentity) {
			t.Errorf("%s: with no intervention the marks are %q", name, ofModel)
		}
	}
}

func TestAnOlderCardHasTheMarksThatItsFiguresAllow(t *testing.T) {
	const saved = `{"model": "m", "collapsed": true, "mean_image_error": 12,
		"tracking": [{"variable": "a", "correlation": -0.24}, {"variable": "b", "correlation": 0.9},
			{"variable": "c", "correlation": 0.9}],
		"interventions": [{"variable": "a", "counterfactual_error": null}, {"variable": "b", "counterfactual_error": 1},
			{"variable": "c", "counterfactual_error": null}]}`
	var card results.Card
	testkit.OK(t, json.Unmarshal([]byte(saved), &card))
	want := []results.Mark{results.Collapsed, results.NotLearned, results.FailsAtDo}
	if got := card.Marks("a", "b", "c"); !slices.Equal(got, want) {
		t.Errorf("the marks are %q, want %q", got, want)
	}
	card.Effects = nil // a plain twin is not meant to learn the variables
	if got := card.Marks("a"); !slices.Equal(got, want[:1]) {
		t.Errorf("a plain twin has the marks %q", got)
	}
}

func TestCardTablesGiveEachReferenceOnce(t *testing.T) {
	flawed := soundCard()
	flawed.Seed = 1
	flawed.Tracks[0].Correlation = 0.01
	var rows []string
	for _, row := range results.QualityTable(soundCard(), flawed).Rows {
		rows = append(rows, strings.Join(row, "|"))
	}
	want := []string{
		"m|0|pose|0.900|0.500|κ 0.75|unknown|15|0.70",
		"m|1|pose (not learned)|0.010|0.500|κ 0.75|unknown|15|0.70",
		"reference: real images||pose|||||22|0.98",
		"reference: the labels' mean image||pose|||||21|0.03",
		"reference: doing nothing||pose|||||30|0.86",
	}
	if !slices.Equal(rows, want) {
		t.Errorf("the rows are\n%s", strings.Join(rows, "\n"))
	}
	models := results.ModelTable(soundCard(), flawed)
	testkit.Holds(t, models.String(), "on resnet18-early features", "0.95")
	if len(models.Rows) != 5 || len(models.Rows[4]) != len(models.Header) {
		t.Errorf("the table of models is\n%s", models)
	}
}

func TestKappaByHand(t *testing.T) {
	// Four of six match, and chance is (2·3 + 2·2 + 2·1) / 36 = 1/3.
	targets := []float64{0, 0, 1, 1, 2, 2}
	testkit.Near(t, "κ", results.KappaReading("v", []float64{0, 0, 0, 1, 2, 1}, targets).Value, 0.5, 1e-12)
	testkit.Near(t, "one answer", results.KappaReading("v", make([]float64, 6), targets).Value, 0, 1e-12)
	// These positions correlate well with the targets, and are never right.
	testkit.Near(t, "shifted", results.KappaReading("v", []float64{1, 1, 2, 2, 3, 3}, targets).Value, -2.0/7, 1e-12)
	testkit.Holds(t, results.KappaReading("v", targets, make([]float64, 6)).String(), "no κ")
}
