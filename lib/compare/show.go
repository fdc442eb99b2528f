package compare

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/chart"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// Describe names what the distances are measured on.
func (s Setting) Describe() string {
	text := fmt.Sprintf("%s on %s, %s features, N = %d", s.Measure, s.Dataset, s.Features, s.N)
	text += verdict.OfSubjects(s.Subjects)
	if len(s.Values) > 0 {
		text += ", c = " + inWords(s.Values)
	}
	corruptions := results.Setting{Corruptions: s.Corruptions}.DescribeCorruptions()
	return fmt.Sprintf("%s, under %s at severities %s", text, corruptions, inWords(s.Severities))
}

// ratioName is "A / B", with the flaws of each.
func (c *Comparison) ratioName(p Pair) string {
	return c.model(p.First).Label() + " / " + c.model(p.Second).Label()
}

// flawsOf names each of a pair's models that has flaws, with them. A legend has no room for those.
func (c *Comparison) flawsOf(p Pair) []string {
	var labels []string
	for _, m := range []*Model{c.model(p.First), c.model(p.Second)} {
		if len(m.Flaws) > 0 {
			labels = append(labels, m.Label())
		}
	}
	return labels
}

func (c *Comparison) intervalNote() string {
	resampled := verdict.Resampled(c.Setting.Subjects)
	covered := resampled + " only, as there is one seed"
	if seeds := len(c.Models[0].Seeds); seeds > 1 {
		covered = fmt.Sprintf("%s and %d seeds", resampled, seeds)
	}
	return "Below 1, the first model has the lower distance. The 95% intervals cover " + covered + "."
}

// Table gives each pair's ratio over all cells: on counterfactuals, and then on reconstructions.
func (c *Comparison) Table() table.Table {
	t := table.Table{
		Title:  "Ratios of distances (" + c.Setting.Describe() + ")",
		Header: []string{"on", "models", "ratio (95%)", "more robust"},
		Notes:  slices.Concat([]string{c.intervalNote()}, c.Notes),
	}
	for _, k := range []kind{counterfactuals, reconstructions} {
		for _, p := range c.pairs(k) {
			r := k.of(p).Overall
			t.Rows = append(t.Rows, []string{string(k), c.ratioName(p), r.String(), c.outcome(p, r)})
			if unseen := k.of(p).Unseen; unseen != nil {
				on := string(k) + ", not " + results.TrainedOnMark
				t.Rows = append(t.Rows, []string{on, c.ratioName(p), unseen.String(), c.outcome(p, *unseen)})
			}
		}
	}
	return t
}

func (c *Comparison) outcome(p Pair, r Ratio) string {
	switch {
	case r.MoreRobust != "":
		return r.MoreRobust
	case r.lower(c.model(p.First), c.model(p.Second)) != nil:
		return "neither: the lower is flawed"
	}
	return "cannot tell"
}

// breakdown is the ratios of the first model against each other one, by intervention or by corruption.
type breakdown struct {
	title, by string
	rows      []string
	pairs     []Pair
	ratios    [][]Ratio // by pair
}

func (c *Comparison) newBreakdown(by string, ratiosOf func(*Ratios) []Ratio) breakdown {
	k := c.mainKind()
	b := breakdown{title: fmt.Sprintf("Ratios on %s, by %s", k, by), by: by}
	pairs := c.pairs(k)
	for _, p := range pairs {
		if p.First == pairs[0].First {
			b.pairs = append(b.pairs, p)
			b.ratios = append(b.ratios, ratiosOf(k.of(p)))
		}
	}
	for _, r := range b.ratios[0] {
		b.rows = append(b.rows, r.Name)
	}
	return b
}

func (c *Comparison) byIntervention() breakdown {
	b := c.newBreakdown("intervention", func(r *Ratios) []Ratio { return r.ByIntervention })
	for i, name := range b.rows {
		b.rows[i] = results.Do(name)
	}
	return b
}

func (c *Comparison) byCorruption() breakdown {
	return c.newBreakdown("corruption", func(r *Ratios) []Ratio { return r.ByCorruption })
}

// InterventionTable sets the first model against each other one, under each intervention.
// It is empty unless two models have do.
func (c *Comparison) InterventionTable() table.Table { return c.breakdownTable(c.byIntervention()) }

// CorruptionTable sets the first model against each other one, under each corruption.
func (c *Comparison) CorruptionTable() table.Table {
	b := c.byCorruption()
	t := c.breakdownTable(b)
	for k, ratios := range b.ratios {
		var values []float64
		for _, r := range ratios {
			values = append(values, r.Value.Value)
		}
		if len(values) > 1 && slices.Min(values) > 0 {
			mean := table.Number(stat.GeometricMean(values, nil))
			t.Notes = append(t.Notes, fmt.Sprintf("The geometric mean of %s is %s.", c.ratioName(b.pairs[k]), mean))
		}
	}
	return t
}

func (c *Comparison) breakdownTable(b breakdown) table.Table {
	t := table.Table{
		Title:  b.title,
		Header: []string{b.by},
		Notes:  []string{"Each interval stands alone: of twenty, one is expected to miss its ratio."},
	}
	for _, p := range b.pairs {
		t.Header = append(t.Header, c.ratioName(p))
	}
	for i, name := range b.rows {
		row := []string{name}
		for _, ratios := range b.ratios {
			row = append(row, ratios[i].marked())
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// QualityTable gives each model's distances beside its quality. Each figure is a mean over the compared seeds.
func (c *Comparison) QualityTable() table.Table {
	t := table.Table{
		Title: "The models, lower is better",
		Header: []string{
			"model", "distance", "on reconstructions", "reconstruction error", "counterfactual error", "realism", "key",
		},
		Notes: []string{
			"A model that ignores its input is perfectly robust, so a marked one is never called the more robust.",
			fmt.Sprintf("Reconstruction errors are in levels of 255; the mean image's is %s. "+
				"Counterfactual error: 0 is the truth, and 1 is doing nothing.",
				table.Number(c.Models[0].Quality[0].MeanImage)),
			"The key is the end of the first seed's. The key of the features is " + c.Setting.FeaturesKey + ".",
		},
	}
	for _, m := range c.Models {
		var reconstruction, counterfactual, realism, distance []float64
		for _, card := range m.Quality {
			reconstruction = append(reconstruction, card.Reconstruction)
			realism = append(realism, card.Realism)
			for _, effect := range card.Effects {
				if effect.Error.Known {
					counterfactual = append(counterfactual, effect.Error.Value)
				}
			}
		}
		if m.Counterfactuals.Known {
			distance = append(distance, m.Counterfactuals.Value)
		}
		first := m.Quality[0]
		t.Rows = append(t.Rows, []string{
			m.Label(), meanCell(distance), table.Number(m.Reconstructions),
			meanCell(reconstruction), meanCell(counterfactual), meanCell(realism), shortKey(first.Key),
		})
		if first.Settings != "" {
			t.Notes = append(t.Notes, m.Name+": "+first.Settings+".")
		}
	}
	return t
}

func meanCell(values []float64) string {
	if len(values) == 0 {
		return "none"
	}
	return table.Number(stat.Mean(values, nil))
}

// shortKey is the end of a key, which is enough to tell it from another.
func shortKey(key string) string {
	const letters = 8
	if len(key) <= letters {
		return key
	}
	return strings.ToValidUTF8(key[len(key)-letters:], "")
}

// InterventionChart draws [Comparison.InterventionTable].
func (c *Comparison) InterventionChart() *chart.Chart { return c.breakdownChart(c.byIntervention()) }

// CorruptionChart draws [Comparison.CorruptionTable].
func (c *Comparison) CorruptionChart() *chart.Chart { return c.breakdownChart(c.byCorruption()) }

// breakdownChart draws logarithms, so that half and twice are equally far from no difference.
func (c *Comparison) breakdownChart(b breakdown) *chart.Chart {
	var all []chart.Series
	for k, p := range b.pairs {
		series := chart.Series{Name: table.Isolate(p.First) + " / " + table.Isolate(p.Second)}
		for _, r := range b.ratios[k] {
			ends := [2]float64{math.NaN(), math.NaN()}
			if r.Interval != nil {
				ends = [2]float64{math.Log2(r.Interval[0]), math.Log2(r.Interval[1])}
			}
			series.Add(math.Log2(r.Value.Value)) // an unknown ratio is 0, whose logarithm is not drawn
			series.Intervals = append(series.Intervals, ends)
			series.Marks = append(series.Marks, append(c.flawsOf(p), r.marks()...))
		}
		all = append(all, series)
	}
	drawn := chart.Bars(chart.Axes{Title: b.title, X: b.by, Y: "log₂ of the ratio"}, b.rows, all...)
	drawn.Caption = "Below 0, the first model has the lower distance: −1 is half, and 1 is twice. " +
		"Whiskers are 95% intervals. Setting: " + c.Setting.Describe() + "."
	return drawn
}

// Tables lists the comparison's tables that have rows.
func (c *Comparison) Tables() []table.Table {
	tables := []table.Table{c.Table(), c.QualityTable(), c.InterventionTable(), c.CorruptionTable()}
	return slices.DeleteFunc(tables, table.Table.Empty)
}

// String lays out the conclusion and then the tables, for a terminal.
func (c *Comparison) String() string {
	text := table.Printable(c.Conclusion) + "\n"
	for _, t := range c.Tables() {
		text += "\n" + t.String()
	}
	return text
}

// HTML lays out the conclusion, the tables and a chart, for a notebook.
func (c *Comparison) HTML() string {
	page := `<p class="tex2jax_ignore mathjax_ignore"><b>` + html.EscapeString(c.Conclusion) + "</b></p>"
	for _, t := range c.Tables() {
		page += t.HTML()
	}
	return page + c.CorruptionChart().HTML()
}
