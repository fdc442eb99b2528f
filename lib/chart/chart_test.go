package chart

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/guard"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

const markup = "</script><b>__f__&x\uffff"

func TestUsersTextStaysText(t *testing.T) {
	g := testkit.Must(dag.New(nil, []dag.Edge{{From: markup, To: "b", Weight: 1}}))
	scores := testkit.Must(ers.Score(t.Context(), g))
	study := smallStudy(t, markup)
	axes := Axes{Title: markup, X: markup, Y: markup}
	series := Series{Name: markup, Values: []float64{1, math.NaN()}, Spreads: []float64{2, 2}}
	for _, c := range []*Chart{
		Graph(scores), EdgeScores(scores), Grid(study, markup), Robustness(study), ByCorruption(study, markup),
		Images(markup, []string{markup}, Row{Label: markup, Images: []*picture.Image{picture.New(300, 2)}}),
		Bars(axes, []string{markup, "b"}, series, series),
		Lines(axes, []float64{1, 2}, series),
		Loss(progress.Curve{Terms: []string{markup, "zero"}, Steps: []int{1}, Losses: [][]float64{{1, 0}}}),
	} {
		testkit.OK(t, c.Err())
		page := c.HTML()
		testkit.Holds(t, page, `__f__\u0026x`)
		if strings.Count(page, "</script>") != 1 || strings.Contains(page, "<b>") {
			t.Errorf("%v lets markup through", c)
		}
		if static := parseSVG(t, c.SVG()); static.all("b") != nil || strings.Contains(c.SVG(), "NaN") {
			t.Errorf("%v has a spoilt picture: %s", c, c.SVG())
		}
	}
	table := scores.Table()
	table.Rows[0][0] = "\x1b[2J"
	if strings.Contains(table.HTML(), "<b>_") || strings.Contains(table.String(), "\x1b") {
		t.Error("the table lets markup or a control character through")
	}
}

func TestBadInputIsAnError(t *testing.T) {
	two := Series{Values: []float64{1, 2}}
	huge := Series{Values: []float64{-math.MaxFloat64, math.MaxFloat64}}
	testkit.Fails(t, Bars(Axes{}, []string{"a"}, two).Err(), "2 values for 1")
	testkit.Fails(t, Bars(Axes{}, []string{"a", "b"}, huge).Err(), "too large")
	testkit.Fails(t, Bars(Axes{}, []string{"a", "b"}, two).Scaled().Err(), "applies only to")
	testkit.Fails(t, Lines(Axes{}, nil).Err(), "finite values")
	testkit.Fails(t, Images("", nil).Err(), "not 0")
	testkit.Fails(t, MarginsOfModels().Err(), "no reports")
	testkit.Fails(t, Graph(score(t, "a -> b"), "c").Err(), `"c"`)
}

func distinct(values []string) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }

func TestEverySeriesHasItsOwnLegendEntryAndColour(t *testing.T) {
	names := []string{longName + "1", longName + "2", longName + "1" + longName, longName + "2" + longName, "", ""}
	names = append(names, slices.Repeat([]string{"same"}, 20)...)
	var all []Series
	for _, name := range names {
		all = append(all, Series{Name: name, Values: []float64{1}})
	}
	all[3].Colour = ModelColour("scmvae")
	c := Bars(Axes{}, []string{"a"}, all...)
	live := parseLive(t, c)
	var colours []string
	for _, s := range live.Option.Series {
		colours = append(colours, s.ItemStyle.Color)
	}
	same(t, "legend entries", distinct(live.Option.Legend.Data), len(names))
	same(t, "colours", distinct(colours), len(names))
	for _, entry := range c.figure.legend {
		if entry.at.x+textWidth(entry.name) > c.figure.width || entry.at.y+swatchHeight > c.figure.area.top {
			t.Errorf("%+v lies outside the legend's room", entry)
		}
	}
}

func TestAnEdgeBetweenRightToLeftNamesKeepsItsDirection(t *testing.T) {
	scores := score(t, "אב -> גד")
	for _, c := range []*Chart{Graph(scores), Structure("", scores.Graph()), EdgeScores(scores)} {
		tips := strings.Join(slices.Concat(parseLive(t, c).Tips...), "\n")
		testkit.Holds(t, tips, "\u2068אב\u2069 → \u2068גד\u2069")
	}
}

func TestScoreChartsSaveTheScoresOfVariablesToo(t *testing.T) {
	// Each edge of a -> c <- b scores the same, and do(c) cuts both.
	scores := score(t, "a, b -> c")
	for _, c := range []*Chart{Graph(scores), EdgeScores(scores)} {
		rows := testkit.Records(testkit.File(t, "scores.csv", c.CSV()))
		same(t, "rows", len(rows), 2+3)
		same(t, "the best variable", rows[2]["kind"]+" "+rows[2]["to"], "variable c")
		// P = I + Aᵀ has the singular value λ = (√2 + √6)/2.
		// Its slope in a weight that both edges share is √2 λ²/(λ² + 1).
		lambda := (math.Sqrt2 + math.Sqrt(6)) / 2
		want := math.Sqrt2 * lambda * lambda / (lambda*lambda + 1)
		testkit.Near(t, "its score", rows[2].Number("ers"), want, 1e-9)
		testkit.Near(t, "an edge's score", rows[0].Number("ers"), want/2, 1e-9)
	}
}

func TestNamesAreSafeAndDistinct(t *testing.T) {
	named := func(title string) string { return Strip(title, picture.New(1, 1)).Name() }
	same(t, "name", named("Margin against λ₁: do(c = -0.5)"), "margin-against-lambda1-do-c-minus-0.5")
	names := []string{named(""), named("../../x"), named("NUL"), named(longName + "1"), named(longName + "2")}
	for _, model := range []string{"my-vae", "my vae", "my/vae", "My-VAE", "?", strings.Repeat("模", 200)} {
		names = append(names, Grid(smallStudy(t, model), model).Name())
	}
	grid := Grid(smallStudy(t, "m"), "m")
	names = append(names, grid.Name(), grid.Scaled().Name(), grid.AtC(0.5).Name())
	for _, c := range gallery(t) {
		names = append(names, c.Name())
	}
	same(t, "distinct names", distinct(names), len(names))
	safe := regexp.MustCompile(`^[\p{Ll}\p{Lo}\d]+([-.][\p{Ll}\p{Lo}\d]+)*$`)
	for _, name := range names {
		if !safe.MatchString(name) || len(name) > 120 || name == "nul" {
			t.Errorf("%q is not safe as a file name", name)
		}
	}
}

func TestSaveReplacesOnlyItsOwnFiles(t *testing.T) {
	ctx := t.Context()
	c := Graph(score(t, "a -> b"))
	path := filepath.Join(t.TempDir(), "graph.svg")
	testkit.OK(t, Graph(score(t, "x -> y")).Save(ctx, path))
	testkit.OK(t, c.Save(ctx, path))
	same(t, "the file", string(testkit.Must(os.ReadFile(path))), c.SVG())

	mine := testkit.File(t, "mine.csv", "my notes")
	testkit.Fails(t, c.Save(ctx, mine), "mine.csv", "guard.Force")
	testkit.OK(t, c.Save(guard.Force(ctx), mine))
	same(t, "the file", string(testkit.Must(os.ReadFile(mine))), c.CSV())
	testkit.Fails(t, c.Save(ctx, path+".png"), "must end in .svg")
}
