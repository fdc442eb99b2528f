package results

import "cfrlab/lib/table"

// Reading is how well a variable, as the tuned network reads it off counterfactuals, matches what it should be.
type Reading struct {
	Variable string  `json:"variable"`
	Metric   string  `json:"metric"` // "mae" in raw units, "f1" if binary, or "kappa" for a category
	Value    float64 `json:"value"`
	// Undefined marks an F1 or a κ whose targets never vary. Value is then 0.
	Undefined bool `json:"undefined,omitempty"`
	// References are the reader's own score on real images, and those of the mean images and of the inputs.
	References
}

// The [Reading.Metric] of a binary variable, and that of a category.
const f1Metric, kappaMetric = "f1", "kappa"

// KappaReading scores how well a category, as it was read, matches its targets. Both are positions of its values.
//
// The score is Cohen's κ = (p − e) / (1 − e), where p is the share that match, and e is the share that would
// match by chance. Like F1, it is undefined if the targets never vary.
func KappaReading(variable string, read, targets []float64) Reading {
	timesRead, timesWanted := map[float64]float64{}, map[float64]float64{}
	var matches, matchingPairs float64
	for k, target := range targets {
		timesRead[read[k]]++
		timesWanted[target]++
		if read[k] == target {
			matches++
		}
	}
	if len(timesWanted) < 2 {
		return Reading{Variable: variable, Metric: kappaMetric, Undefined: true}
	}
	for value, times := range timesWanted {
		matchingPairs += times * timesRead[value]
	}
	n := float64(len(targets))
	chance := matchingPairs / (n * n)
	return Reading{Variable: variable, Metric: kappaMetric, Value: (matches/n - chance) / (1 - chance)}
}

// F1Reading scores how well a binary variable, as it was read, matches its targets. A value above 0 is a yes.
//
// The score is undefined unless the targets hold both a yes and a no. A model that never learned the
// label gives one answer for all images, and would otherwise match its own targets perfectly.
func F1Reading(variable string, read, targets []float64) Reading {
	var yeses, truePositives, mistakes float64
	for k, target := range targets {
		if target > 0 {
			yeses++
		}
		switch {
		case (read[k] > 0) != (target > 0):
			mistakes++
		case target > 0:
			truePositives++
		}
	}
	if yeses == 0 || yeses == float64(len(targets)) {
		return Reading{Variable: variable, Metric: f1Metric, Undefined: true}
	}
	return Reading{Variable: variable, Metric: f1Metric, Value: 1 - mistakes/(2*truePositives+mistakes)}
}

func (r Reading) String() string {
	switch {
	case r.Undefined && r.Metric == kappaMetric:
		return "no κ: its targets never vary"
	case r.Metric == kappaMetric:
		return "κ " + table.Number(r.Value)
	case r.Undefined:
		return "no F1: its targets never vary"
	case r.Metric == f1Metric:
		return "F1 " + table.Number(r.Value)
	}
	return table.Number(r.Value)
}
