package main

import (
	"fmt"
	"slices"

	"cfrlab/lib/ers"
	"cfrlab/lib/explain"
	"cfrlab/lib/results"
)

// clearlyApart is the ratio beyond which two measured distances count as a pair to be ordered.
const clearlyApart = 1.25

// accuracy is how well some cells were predicted.
type accuracy struct {
	// factor is the median, over the cells with an intervention, of the larger distance over the smaller.
	factor float64
	// pairs counts the pairs of interventions, under one corruption and severity, that are clearly apart.
	// right counts those that the prediction orders rightly, and byERS those that ERS does. A tie counts as a half.
	pairs, right, byERS float64
}

func (a accuracy) percent(count float64) float64 { return 100 * count / a.pairs }

func (a accuracy) String() string {
	if a.pairs == 0 {
		return fmt.Sprintf("%.2f | 0 | | ", a.factor)
	}
	return fmt.Sprintf("%.2f | %.0f | %.0f%% | %.0f%%", a.factor, a.pairs, a.percent(a.right), a.percent(a.byERS))
}

// outcome is one case of an intervention in one cell.
type outcome struct {
	intervention             string
	predicted, measured, ers float64
}

func compare(cells []explain.Cell, s *results.Study, scores *ers.Scores) (a accuracy) {
	var factors []float64
	byCell := map[string][]outcome{}
	for _, c := range cells {
		if c.Intervention == results.None {
			continue
		}
		row := slices.IndexFunc(s.Rows, func(r results.Row) bool {
			return r.Intervention == c.Intervention && r.Value == c.Value &&
				r.Corruption == c.Corruption && r.Severity == c.Severity
		})
		o := outcome{intervention: c.Intervention, predicted: c.Predicted, measured: s.Rows[row].Distance}
		o.ers = must(scores.Variable(c.Intervention)).ERS
		factors = append(factors, max(o.predicted/o.measured, o.measured/o.predicted))
		cell := fmt.Sprint(c.Corruption, c.Severity)
		byCell[cell] = append(byCell[cell], o)
	}
	slices.Sort(factors)
	a.factor = factors[len(factors)/2]

	for _, outcomes := range byCell {
		for _, low := range outcomes {
			for _, high := range outcomes {
				if low.intervention != high.intervention && high.measured > clearlyApart*low.measured {
					a.pairs++
					a.right += credit(high.predicted - low.predicted)
					a.byERS += credit(low.ers - high.ers) // a higher score predicts a lower distance
				}
			}
		}
	}
	return a
}

// credit is 1 for a gap above 0, a half for a tie, and otherwise 0.
func credit(gap float64) float64 {
	const tie = 1e-9
	switch {
	case gap > tie:
		return 1
	case gap < -tie:
		return 0
	}
	return 0.5
}
