package study

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/seed"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/results"
)

// Effectiveness, minimality and realism are those of Melistas et al., "Benchmarking Counterfactual Image Generation" (2024).

// effect measures the interventions on variable v.
func (e *exam) effect(ctx context.Context, v int, c float64) error {
	name := e.set.Info().Variables[v].Name
	effect, do := results.Effect{Variable: name, C: c}, dataset.Do{name: c}
	drawn, err := e.model.Counterfactual(ctx, e.inputs, do)
	if err != nil {
		return err
	}
	e.show(drawn)
	if simulator, ok := e.set.(dataset.Simulator); ok {
		truth, err := dataset.Truth(ctx, simulator, e.items, do)
		if err != nil {
			return err
		}
		if idle := difference(e.inputs, truth); idle > 0 {
			effect.Error = results.Known(difference(drawn, truth) / idle)
		}
	}

	bins := binsOf(dataset.Column(e.labels, v))
	donors, dos := make([]int, len(e.items)), make([]dataset.Do, len(e.items))
	for k, i := range e.items {
		order := seed.Rand(0, "donor", name, e.set.Item(i).Name).Perm(len(bins))
		donors[k] = order[max(0, slices.IndexFunc(order, func(other int) bool { return bins[other] != bins[k] }))]
		dos[k] = dataset.Do{name: e.labels[donors[k]][v]}
	}
	if drawn, err = e.model.Counterfactual(ctx, e.inputs, dos...); err != nil {
		return err
	}
	read, err := e.reader.Labels(ctx, drawn)
	if err != nil {
		return err
	}
	targets, err := e.targets(ctx, dos)
	if err != nil {
		return err
	}
	for u, variable := range e.set.Info().Variables {
		effect.Effectiveness = append(effect.Effectiveness, reading(variable, dataset.Column(read, u), dataset.Column(targets, u)))
	}
	made, err := features.Of(ctx, e.reader, drawn)
	if err != nil {
		return err
	}
	for k := v; k < len(made); k += len(e.labels[0]) { // the items are in random order
		e.made[k] = made[k]
	}
	effect.Minimality = minimality(e.features, made, bins, donors)
	e.Effects = append(e.Effects, effect)
	return nil
}

// binsOf puts values in ten even bins.
func binsOf(values []float64) []int {
	low, high, bins := floats.Min(values), floats.Max(values), make([]int, len(values))
	for k, value := range values {
		bins[k] = min(9, int(10*(value-low)/max(high-low, 1e-300)))
	}
	return bins
}

// targets returns the normalised labels that the counterfactuals should show: the
// true ones if they are known, and otherwise those that the model means to draw.
func (e *exam) targets(ctx context.Context, dos []dataset.Do) ([][]float64, error) {
	simulator, known := e.set.(dataset.Simulator)
	if !known {
		return e.model.Latents(ctx, e.inputs, dos...)
	}
	targets := make([][]float64, len(dos))
	for k, do := range dos {
		raw, err := dataset.TrueLabels(simulator, e.items[k], do)
		if err != nil {
			return nil, err
		}
		for v, variable := range e.set.Info().Variables {
			targets[k] = append(targets[k], variable.Normalise(raw[v]))
		}
	}
	return targets, nil
}

func reading(v dataset.Variable, read, targets []float64) results.Reading {
	if !v.Binary {
		return results.Reading{Variable: v.Name, Metric: "mae", Value: math.Abs(v.Scale) * floats.Distance(read, targets, 1) / float64(len(read))}
	}
	hits, misses := 0.0, 0.0
	for k, target := range targets {
		if (read[k] > 0) != (target > 0) {
			misses++
		} else if target > 0 {
			hits++
		}
	}
	return results.Reading{Variable: v.Name, Metric: "f1", Value: 1 - misses/max(1, 2*hits+misses)}
}

// minimality is the mean of ln(0.8·e^p₁ + 0.2·e^p₂). Of the real images in the target's bin,
// p₁ is the share that lie nearer to the input than its counterfactual does; of those in
// the input's own bin, p₂ is the share that lie farther.
func minimality(inputs, made [][]float64, bins, donors []int) results.Optional {
	sum, count := 0.0, 0.0
	for k, input := range inputs {
		moved := floats.Distance(input, made[k], 1)
		var nearer, targets, farther, fellows float64
		for other, bin := range bins {
			switch {
			case other == k:
			case bin == bins[k]:
				if fellows++; floats.Distance(input, inputs[other], 1) >= moved {
					farther++
				}
			case bin == bins[donors[k]]:
				if targets++; floats.Distance(input, inputs[other], 1) <= moved {
					nearer++
				}
			}
		}
		if targets > 0 && fellows > 0 {
			sum, count = sum+math.Log(0.8*math.Exp(nearer/targets)+0.2*math.Exp(farther/fellows)), count+1
		}
	}
	if count == 0 {
		return results.Optional{}
	}
	return results.Known(sum / count)
}
