package quality

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/seed"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
)

// Effectiveness, minimality and realism are those of Melistas et al., "Benchmarking Counterfactual Image
// Generation" (2024). For them, each image's variable is set to the value of another test image, its donor.

// effect measures the interventions on variable v.
func (s *sitting) effect(ctx context.Context, v int) error {
	variables := s.Data.Info().Variables
	name := variables[v].Name
	effect := results.Effect{Variable: name, C: s.C}
	var err error
	if effect.Error, err = s.counterfactualError(ctx, dataset.Do{name: s.C}); err != nil {
		return err
	}

	bins := binsOf(dataset.Column(s.labels, v))
	donors := s.donors(name, bins)
	dos := make([]dataset.Do, len(donors))
	for k, donor := range donors {
		dos[k] = dataset.Do{name: s.labels[donor][v]}
	}
	drawn, err := models.Counterfactual(ctx, s.model, s.inputs, dos...)
	if err != nil {
		return err
	}
	read, err := s.Reader.Labels(ctx, drawn)
	if err != nil {
		return err
	}
	targets, err := s.targets(ctx, v, dos)
	if err != nil {
		return err
	}
	for u, variable := range variables {
		if wanted := dataset.Column(targets, u); !floats.HasNaN(wanted) {
			effect.Effectiveness = append(effect.Effectiveness, reading(variable, dataset.Column(read, u), wanted))
		}
	}

	generated, err := features.Of(ctx, s.Reader, drawn)
	if err != nil {
		return err
	}
	// For realism, the variables take turns. The items are in random order.
	for k := v; k < len(generated); k += len(variables) {
		s.generated[k] = generated[k]
	}
	effect.Minimality = minimality(s.features, generated, bins, donors)
	s.card.Effects = append(s.card.Effects, effect)
	return nil
}

// counterfactualError is the model's distance from the true counterfactuals, over the inputs' distance from them.
// It is known only for a data set that can render the truth.
func (s *sitting) counterfactualError(ctx context.Context, do dataset.Do) (unknown results.Optional, err error) {
	drawn, err := models.Counterfactual(ctx, s.model, s.inputs, do)
	if err != nil {
		return unknown, err
	}
	s.keepExamples(drawn)
	simulator, renders := s.Data.(dataset.Simulator)
	if !renders {
		return unknown, nil
	}
	truth, err := dataset.ExtrapolatedTruth(ctx, simulator, s.Items, do)
	if err != nil {
		return unknown, err
	}
	doingNothing := Difference(s.inputs, truth...)
	if doingNothing == 0 {
		return unknown, nil
	}
	return results.Known(Difference(drawn, truth...) / doingNothing), nil
}

// binsOf puts values in ten even bins.
func binsOf(values []float64) []int {
	const count, leastWidth = 10, 1e-300
	low, high := floats.Min(values), floats.Max(values)
	bins := make([]int, len(values))
	for k, value := range values {
		bins[k] = min(count-1, int(count*(value-low)/max(high-low, leastWidth)))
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

// targets returns the normalised labels that the counterfactuals of variable v should show. They are the true
// ones if those are known, or else those that the model means to draw. For a model that does not say, the
// descendants of v have no target, which is NaN.
func (s *sitting) targets(ctx context.Context, v int, dos []dataset.Do) ([][]float64, error) {
	if simulator, renders := s.Data.(dataset.Simulator); renders {
		return s.trueTargets(simulator, dos)
	}
	if model, shows := s.model.(models.Latents); shows {
		return model.Latents(ctx, s.inputs, dos...)
	}
	name := s.Data.Info().Variables[v].Name
	targets := make([][]float64, len(dos))
	for k, do := range dos {
		targets[k] = slices.Clone(s.labels[k])
		targets[k][v] = do[name]
		for _, u := range descendants(s.Graph, v) {
			targets[k][u] = math.NaN()
		}
	}
	return targets, nil
}

func (s *sitting) trueTargets(simulator dataset.Simulator, dos []dataset.Do) ([][]float64, error) {
	targets := make([][]float64, len(dos))
	for k, do := range dos {
		raw, err := dataset.TrueLabels(simulator, s.Items[k], do)
		if err != nil {
			return nil, err
		}
		for v, variable := range s.Data.Info().Variables {
			targets[k] = append(targets[k], variable.Normalise(raw[v]))
		}
	}
	return targets, nil
}

func descendants(g *dag.Graph, v int) (found []int) {
	reached := func(link dag.Link) bool { return link.Parent == v || slices.Contains(found, link.Parent) }
	for _, u := range g.Order() {
		if slices.ContainsFunc(g.Parents(u), reached) {
			found = append(found, u)
		}
	}
	return found
}

// reading scores the values that were read off counterfactuals: by F1 for a binary variable, and otherwise by
// the mean absolute error in raw units.
func reading(v dataset.Variable, read, targets []float64) results.Reading {
	if v.Binary {
		return results.F1Reading(v.Name, read, targets)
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
