package chart

import (
	"os"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/margin"
	"cfrlab/lib/results"
)

// smallStudy measures do(b) under fog. The k-th model's distance is k at c = 0, and 10 k at c = 0.5.
func smallStudy(t *testing.T, models ...string) *results.Study {
	s := &results.Study{
		Setting: results.Setting{
			Models: models, Values: []float64{0, 0.5}, Seeds: []int64{0},
			Interventions: []string{"b"}, Corruptions: []string{"fog"}, Severities: []int{1},
		},
		Scores:     score(t, "a -> b"),
		Importance: map[string]float64{"b": 3},
	}
	for k, model := range models {
		row := results.Row{Model: model, Intervention: "b", Corruption: "fog", Severity: 1, Distance: float64(k + 1)}
		s.Rows = append(s.Rows, row)
		row.C = 0.5
		row.Distance *= 10
		s.Rows = append(s.Rows, row)
	}
	return s
}

func TestAChartShowsEachC(t *testing.T) {
	s := smallStudy(t, "mine")
	for start, c := range map[string]*Chart{
		"\nfog,": ByCorruption(s, "MINE"), "\ndo(b),": Robustness(s), "\nb,fog,1,": Grid(s, "mine"),
	} {
		shows := func(c *Chart, distance string) {
			t.Helper()
			_, rest, _ := strings.Cut(c.CSV(), start)
			first, _, _ := strings.Cut(strings.TrimSpace(rest), ",")
			same(t, c.String(), first, distance)
		}
		shows(c.AtC(0.5), "10")
		shows(c.AtC(0.5).Scaled(), "30")
		shows(c.Scaled().AtC(0.5), "30")
		shows(c, "1")
		testkit.Holds(t, c.AtC(0.5).String(), "c = 0.5")
		testkit.Holds(t, c.AtC(0.5).Caption, "c = 0.5")
		testkit.Fails(t, c.AtC(1).Scaled().Err(), "it measured c = 0, 0.5")
	}
	same(t, "Interventions", Interventions(s, "mine", true).SVG(), ByCorruption(s, "mine").Scaled().SVG())
}

func TestAVariableKeepsItsColourWhenOthersAreNotMeasured(t *testing.T) {
	live := parseLive(t, ByCorruption(smallStudy(t, "mine"), "mine"))
	same(t, "colour of b", live.Option.Series[0].ItemStyle.Color, Colour(1))
}

func TestAUsersModelHasItsOwnColour(t *testing.T) {
	s := smallStudy(t, "mine", "scmvae", "vae")
	s.Own = []string{"mine", "vae"}
	var colours []string
	for _, series := range parseLive(t, Robustness(s)).Option.Series {
		colours = append(colours, series.ItemStyle.Color)
	}
	same(t, "colours", distinct(colours), 3)
	same(t, "colour of scmvae", colours[1], ModelColour("scmvae"))
	testkit.Fails(t, Grid(s, "gan").Err(), "scmvae")
	testkit.Fails(t, Robustness(s, s.Noises()...).Err(), "the study has fog")
}

func TestTwinsNeedReconstructionsOfBuiltInModels(t *testing.T) {
	s := smallStudy(t, "scmvae", "vae")
	testkit.Fails(t, Twins(s).Err(), "its twin")
	s.Interventions = []string{results.None}
	for i := range s.Rows {
		s.Rows[i].Intervention = results.None
	}
	testkit.OK(t, Twins(s).Err())
	s.Own = []string{"vae"}
	testkit.Fails(t, Twins(s).Err(), "its twin")
}

func report(certified float64, measured ...float64) *margin.Report {
	entry := margin.Intervened{Name: "reconstruction", Measured: measured}
	if certified > 0 {
		entry.Certificate = &margin.Certificate{Margin: certified}
	}
	return &margin.Report{Model: "m", Interventions: []margin.Intervened{entry}}
}

func TestAMeasuredMarginNeverLooksCertified(t *testing.T) {
	both := parseLive(t, Margins(report(1, 5))).Option.Series
	alone := parseLive(t, Margins(report(0, 5))).Option.Series
	same(t, "colours", distinct([]string{both[0].ItemStyle.Color, both[1].ItemStyle.Color}), 2)
	same(t, "colour of measured alone", alone[0].ItemStyle.Color, both[1].ItemStyle.Color)
}

func TestTheTwoCertificatesStandSideBySideAndAMarginOfZeroIsDrawn(t *testing.T) {
	r := report(0.1, 5)
	r.Smoothing = &margin.Smoothing{Sigma: 1, Pairs: 500, Confidence: 0.999}
	r.Interventions[0].Sampled = &margin.Sampled{Median: 2}
	testkit.Holds(t, Margins(r).CSV(), "papers' bound,certified by sampling,measured", "0.1,2,5")
	testkit.Holds(t, Margins(r).Caption, "99.9% confidence", "Reconstruction errors")
	testkit.OK(t, MarginsAgainst(R, report(0, 0)).Err())
}

func TestPooledReportsShowTheCertificateThatHoldsForAll(t *testing.T) {
	c := MarginsAgainst(R, report(2, 5), report(1, 6, 7))
	same(t, "data", c.CSV(), "r,certified,measured\n0,1,6\n")
}

func TestEvidenceNamesWhatWasMeasured(t *testing.T) {
	trial := results.Trial{Name: "true", Variables: []results.VariableResult{{Name: "a"}}}
	evidence := &results.Evidence{Setting: smallStudy(t, "mine").Setting, Hypotheses: []results.Trial{trial}}
	same(t, "charts", Evidence(evidence).String(), "chart: How far the counterfactuals move under fog")
	same(t, "chart", Robustness(smallStudy(t, "mine")).String(), "chart: Robustness to fog, c = 0")
}

func TestChartsShowWordsAndMarks(t *testing.T) {
	s := testkit.Must(results.Read(t.Context(), os.DirFS("../results/testdata/format2")))
	for _, c := range []*Chart{Robustness(s), Grid(s, "deaf")} {
		live := string(testkit.Must(c.MarshalJSON()))
		for _, text := range []string{c.SVG(), live} {
			testkit.Holds(t, text, "do(pose = left)", "do(smile) †", "smile: not learned")
		}
		testkit.Holds(t, strings.Join(slices.Concat(parseLive(t, c).Tips...), ""), "\n† ", "not learned")
		testkit.Holds(t, c.CSV(), "left", "not learned")
		testkit.Holds(t, c.Caption, results.MarkNote)
	}
	testkit.Holds(t, Robustness(s).CSV(), "\ndo(pose = right),2,1,\n",
		"\ndo(smile),4,0.25,smile: not learned\n")
	testkit.Holds(t, ByCorruption(s, "deaf").SVG(), "do(smile) (not learned)", "do(pose), mean of 3")
	if strings.Contains(Grid(s, "sound").SVG(), dagger) {
		t.Error("a sound model has a mark")
	}

	s.Models = []string{"deaf"}
	s.Cards[1].Collapsed = true
	testkit.Holds(t, Robustness(s).Scaled().SVG(), "† collapsed; smile: not learned<")

	r := report(1, 5)
	r.Refusal = "it has no bounds"
	r.Marks = []string{"loses identity"}
	r.Interventions[0].Marks = []string{"smile: no effect"}
	for _, text := range []string{
		Margins(r).SVG(), MarginsOfModels(report(1, 2), r).SVG(), MarginsAgainst(R, r).SVG(), r.Table().String(),
	} {
		testkit.Holds(t, text, "loses identity", "smile: no effect")
	}
}
