package quality

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/seed"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
	"cfrlab/lib/truth"
)

// Effectiveness, minimality and realism are those of Melistas et al., "Benchmarking Counterfactual Image
// Generation" (2024). For them, each image's variable is set to the value of another test image, its donor.

// swap is the counterfactuals of all the inputs, with one variable set to its donor's value.
type swap struct {
	variable int
	donors   []int // positions among the inputs
	dos      []dataset.Do
	drawn    []*picture.Image
	read     [][]float64 // the labels that the reader reads off drawn
}

// effect measures the interventions on variable v.
func (s *sitting) effect(ctx context.Context, v int) error {
	variables := s.Data.Info().Variables
	effect, err := s.effectAtC(ctx, variables[v])
	if err != nil {
		return err
	}
	bins := binsOf(variables[v], dataset.Column(s.labels, v))
	swapped, err := s.swap(ctx, v, s.donors(effect.Variable, bins))
	if err != nil {
		return err
	}
	if effect.Effectiveness, err = s.effectiveness(ctx, swapped); err != nil {
		return err
	}
	s.response(&effect, swapped)
	if err := s.againstTruth(ctx, &effect, swapped); err != nil {
		return err
	}

	// For realism, the variables take turns. The items are in random order.
	for k := v; k < len(s.generated); k += len(variables) {
		s.generated[k] = swapped.drawn[k]
	}
	generated, err := features.Of(ctx, s.Reader, swapped.drawn)
	if err != nil {
		return err
	}
	effect.Minimality = minimality(s.features, generated, bins, swapped.donors)
	s.card.Effects = append(s.card.Effects, effect)
	return nil
}

// effectAtC sets a variable to the exam's C, or a category to its first value, and keeps some examples.
// If the data set can render the truth, the effect has the model's distance from it over the inputs' distance.
func (s *sitting) effectAtC(ctx context.Context, variable dataset.Variable) (results.Effect, error) {
	effect := results.Effect{Variable: variable.Name, C: s.C}
	if variable.IsCategory() {
		effect.C = variable.Values()[0]
	}
	effect.Word, _ = variable.Word(effect.C)
	do := dataset.Do{variable.Name: effect.C}
	simulator, renders := s.Data.(dataset.Simulator)
	inputs := s.inputs
	if !renders {
		inputs = inputs[:min(examples, len(inputs))]
	}
	drawn, err := models.Counterfactual(ctx, s.model, inputs, do)
	if err != nil {
		return effect, err
	}
	s.keepExamples(drawn)
	if !renders {
		return effect, nil
	}
	truths, err := dataset.ExtrapolatedTruth(ctx, simulator, s.Items, do)
	if err != nil {
		return effect, err
	}
	if doingNothing := truth.Difference(inputs, truths...); doingNothing > 0 {
		effect.Error = results.Known(truth.Difference(drawn, truths...) / doingNothing)
	}
	return effect, nil
}

func (s *sitting) swap(ctx context.Context, v int, donors []int) (swapped swap, err error) {
	swapped = swap{variable: v, donors: donors}
	name := s.Data.Info().Variables[v].Name
	for _, donor := range donors {
		swapped.dos = append(swapped.dos, dataset.Do{name: s.labels[donor][v]})
	}
	if swapped.drawn, err = draw(ctx, s.model, s.inputs, swapped.dos); err != nil {
		return swapped, err
	}
	swapped.read, err = s.Reader.Labels(ctx, swapped.drawn)
	return swapped, err
}

// effectiveness scores every variable that has a target.
func (s *sitting) effectiveness(ctx context.Context, swapped swap) (readings []results.Reading, err error) {
	targets, err := s.targets(ctx, swapped.dos)
	if err != nil {
		return nil, err
	}
	for u, variable := range s.Data.Info().Variables {
		wanted := dataset.Column(targets, u)
		if floats.HasNaN(wanted) {
			continue
		}
		ofInputs := dataset.Column(s.readInputs, u)
		r := reading(variable, dataset.Column(swapped.read, u), wanted)
		r.Real = valueOf(reading(variable, ofInputs, dataset.Column(s.labels, u)))
		r.DoingNothing = valueOf(reading(variable, ofInputs, wanted))
		readings = append(readings, r)
	}
	return readings, nil
}

func valueOf(r results.Reading) results.Optional {
	return results.Optional{Value: r.Value, Known: !r.Undefined}
}

// binsOf puts a variable's values in ten even bins. Each value of a category has a bin of its own.
func binsOf(variable dataset.Variable, values []float64) []int {
	const count, leastWidth = 10, 1e-300
	low, high := floats.Min(values), floats.Max(values)
	bins := make([]int, len(values))
	for k, value := range values {
		bins[k] = min(count-1, int(count*(value-low)/max(high-low, leastWidth)))
		if variable.IsCategory() {
			bins[k] = int(value)
		}
	}
	return bins
}

// donors picks for each image another at random, from a different bin if there is one.
func (s *sitting) donors(variable string, bins []int) []int {
	donors := make([]int, len(s.Items))
	for k, i := range s.Items {
		order := seed.Rand(0, "donor", variable, s.Data.Item(i).Name).Perm(len(bins))
		first := slices.IndexFunc(order, func(other int) bool { return bins[other] != bins[k] })
		donors[k] = order[max(0, first)]
	}
	return donors
}

// targets returns the normalised labels that counterfactuals should show. They are the true ones if those are
// known, or else those that the model means to draw. For a model that does not say, the descendants of the
// variable that is set have no target, which is NaN.
func (s *sitting) targets(ctx context.Context, dos []dataset.Do) ([][]float64, error) {
	_, renders := s.Data.(dataset.Simulator)
	if model, shows := s.model.(models.Latents); shows && !renders {
		return model.Latents(ctx, s.inputs, dos...)
	}
	return truth.Labels(s.Data, s.Graph, s.Items, dos...)
}

// reading scores the values that were read off counterfactuals: by F1 for a binary variable, by Cohen's κ for
// a category, and otherwise by the mean absolute error in raw units.
func reading(v dataset.Variable, read, targets []float64) results.Reading {
	switch {
	case v.Binary:
		return results.F1Reading(v.Name, read, targets)
	case v.IsCategory():
		return results.KappaReading(v.Name, read, targets)
	}
	total := math.Abs(v.Scale) * floats.Distance(read, targets, 1)
	return results.Reading{Variable: v.Name, Metric: "mae", Value: total / float64(len(read))}
}

// minimality is the mean of ln(0.8·e^p₁ + 0.2·e^p₂). Of the real images in the donor's bin, p₁ is the share that
// lie nearer to the input than its counterfactual does. Of those in the input's own bin, p₂ is the share that
// lie farther.
func minimality(inputs, generated [][]float64, bins, donors []int) results.Optional {
	const nearerWeight, fartherWeight = 0.8, 0.2
	sum, count := 0.0, 0.0
	for k, input := range inputs {
		moved := floats.Distance(input, generated[k], 1)
		var nearer, inDonorBin, farther, inOwnBin float64
		for other, bin := range bins {
			switch {
			case other == k:
			case bin == bins[k]:
				inOwnBin++
				if floats.Distance(input, inputs[other], 1) >= moved {
					farther++
				}
			case bin == bins[donors[k]]:
				inDonorBin++
				if floats.Distance(input, inputs[other], 1) <= moved {
					nearer++
				}
			}
		}
		if inDonorBin > 0 && inOwnBin > 0 {
			sum += math.Log(nearerWeight*math.Exp(nearer/inDonorBin) + fartherWeight*math.Exp(farther/inOwnBin))
			count++
		}
	}
	if count == 0 {
		return results.Optional{}
	}
	return results.Known(sum / count)
}
