package results

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/names"
	"cfrlab/lib/verdict"
)

// Filter chooses rows. An empty field chooses all. Letter case in a name matters only where it tells two apart.
type Filter struct {
	Model        string
	Intervention string
	Corruptions  []string
	Severity     int
	Scaled       bool     // take Scaled, and not Distance
	C            *float64 // by default the study's first
	// Value is a word of the category that Intervention sets, or those of several joined by +. By default the
	// values are pooled: together they weigh as much as one variable that is not a category.
	Value string
}

// Mean returns the mean of the chosen rows, and the standard deviation over severities of that mean,
// as the papers report. It fails if the filter names what the study lacks, or chooses no row.
func (s *Study) Mean(f Filter) (mean, deviation float64, err error) {
	f, err = s.resolve(f)
	if err != nil {
		return 0, 0, err
	}
	mean, deviation = s.spread(f)
	if math.IsNaN(mean) {
		return 0, 0, errors.New("the filter chooses no row: a plain twin, for one, has no intervention but " + None)
	}
	return mean, deviation, nil
}

// Spread is [Study.Mean] for a notebook cell or a chart. The mean is NaN if no row is chosen, as with do on
// a plain twin. If the filter names what the study lacks, it also prints the error on standard error.
func (s *Study) Spread(f Filter) (mean, deviation float64) {
	f, err := s.resolve(f)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return math.NaN(), 0
	}
	return s.spread(f)
}

// resolve returns the filter with its names spelt as the study spells them.
func (s *Study) resolve(f Filter) (Filter, error) {
	var problems []error
	find := func(what, name string, known []string) string {
		if name == "" {
			return ""
		}
		i, err := names.Find(what, name, known)
		if err != nil {
			problems = append(problems, err)
			return name
		}
		return known[i]
	}
	f.Model = find("model", f.Model, s.Models)
	f.Intervention = find("intervention", f.Intervention, s.Interventions)
	if f.Value != "" && s.Combinations(f.Intervention) == 1 {
		problems = append(problems, fmt.Errorf("the value %q needs an Intervention that sets a category", f.Value))
	} else if f.Value != "" {
		f.Value = find("value", f.Value, s.valuesOf(f.Intervention))
	}
	f.Corruptions = slices.Clone(f.Corruptions)
	for k, name := range f.Corruptions {
		f.Corruptions[k] = find("corruption", name, s.Corruptions)
	}
	if f.Severity != 0 && !slices.Contains(s.Severities, f.Severity) {
		problems = append(problems, fmt.Errorf("the study has no severity %d, only %v", f.Severity, s.Severities))
	}
	if f.C != nil && *f.C != s.C && !slices.Contains(s.Values, *f.C) {
		problems = append(problems, fmt.Errorf("the study has no c = %v, only %v", *f.C, s.Values))
	}
	return f, errors.Join(problems...)
}

func (s *Study) spread(f Filter) (mean, deviation float64) {
	bySeverity := map[int][]float64{}
	weights := map[int]float64{}
	for r, weight := range s.chosen(f) {
		bySeverity[r.Severity] = append(bySeverity[r.Severity], weight*s.scale(f, r)*r.Distance)
		weights[r.Severity] += weight
	}
	var means []float64
	for _, severity := range s.Severities {
		if values := bySeverity[severity]; values != nil {
			means = append(means, floats.Sum(values)/weights[severity])
		}
	}
	if len(means) == 0 {
		return math.NaN(), 0
	}
	overSeverities := meanAndSD(means)
	return overSeverities.Mean, overSeverities.SD
}

// chosen yields the rows of a filter, each with its weight in their mean.
func (s *Study) chosen(f Filter) iter.Seq2[*Row, float64] {
	if f.C == nil {
		f.C = &s.C
	}
	return func(yield func(*Row, float64) bool) {
		for i := range s.Rows {
			r := &s.Rows[i]
			if !f.matches(r) || *f.C != r.C && s.SetsC(r.Intervention) {
				continue
			}
			weight := 1.0
			if r.Value != f.Value {
				weight /= float64(s.Combinations(r.Intervention))
			}
			if !yield(r, weight) {
				return
			}
		}
	}
}

// scale is the factor that a filter multiplies a row's distance by.
func (s *Study) scale(f Filter, r *Row) float64 {
	if f.Scaled {
		return s.Importance[r.Intervention]
	}
	return 1
}

// matches looks at all but c.
func (f *Filter) matches(r *Row) bool {
	return (f.Model == "" || f.Model == r.Model) &&
		(f.Intervention == "" || f.Intervention == r.Intervention) &&
		(f.Value == "" || f.Value == r.Value) &&
		(f.Corruptions == nil || slices.Contains(f.Corruptions, r.Corruption)) &&
		(f.Severity == 0 || f.Severity == r.Severity)
}

// Sample returns, for each seed, the mean of the rows that the filters choose, with each image's influence on it.
// The filters must spell names as the study does.
func (s *Study) Sample(filters ...Filter) verdict.Sample {
	sample := make(verdict.Sample, len(s.Seeds))
	for k := range sample {
		sample[k].Influence = make([]float32, s.N)
	}
	total := 0.0
	for _, f := range filters {
		for r, weight := range s.chosen(f) {
			factor := weight * s.scale(f, r)
			sum := &sample[slices.Index(s.Seeds, r.Seed)]
			sum.Value += factor * r.Distance
			sum.Reach += factor * r.Reach()
			for i, influence := range r.Influence {
				sum.Influence[i] += float32(factor) * influence
			}
			total += weight
		}
	}
	weight := float64(len(s.Seeds)) / cmp.Or(total, 1) // every seed has as many rows
	for k := range sample {
		sample[k].Value *= weight
		sample[k].Reach *= weight
		for i := range sample[k].Influence {
			sample[k].Influence[i] *= float32(weight)
		}
	}
	return sample
}
