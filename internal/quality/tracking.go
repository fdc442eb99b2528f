package quality

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
)

// tracking measures how well the model reads each variable, if it shows its latents.
func (s *sitting) tracking(ctx context.Context) error {
	model, shows := s.model.(models.Latents)
	if !shows {
		return nil
	}
	latents, err := model.Latents(ctx, s.inputs)
	if err != nil {
		return err
	}
	for v, variable := range s.Data.Info().Variables {
		track := results.Tracking{Variable: variable.Name, Category: variable.IsCategory()}
		labels := dataset.Column(s.labels, v)
		switch {
		case s.model.Info().NoDo:
			track.Correlation = bestLatent(variable, latents, labels)
		case v >= len(latents[0]):
		case variable.IsCategory():
			track.Correlation = results.KappaReading(variable.Name, dataset.Column(latents, v), labels).Value
		default:
			track.Correlation = correlation(dataset.Column(latents, v), labels)
		}
		s.card.Tracks = append(s.card.Tracks, track)
	}
	return nil
}

// bestLatent is the tracking of a model in which no latent stands for the variable, so the best one counts.
func bestLatent(variable dataset.Variable, latents [][]float64, labels []float64) (best float64) {
	measure := correlation
	if variable.IsCategory() {
		measure = correlationRatio
	}
	for k := range latents[0] {
		best = max(best, math.Abs(measure(dataset.Column(latents, k), labels)))
	}
	return best
}

// correlation is Pearson's, or 0 if either side is constant.
func correlation(a, b []float64) float64 {
	if r := stat.Correlation(a, b, nil); !math.IsNaN(r) {
		return r
	}
	return 0
}

// correlationRatio is how well the positions of a category predict some values, from 0 to 1.
// It is Kelley's ε = √(1 − variance within a category / variance of all), which is corrected for chance.
func correlationRatio(values, positions []float64) float64 {
	sums, counts := map[float64]float64{}, map[float64]float64{}
	for k, position := range positions {
		sums[position] += values[k]
		counts[position]++
	}
	within := 0.0
	for k, position := range positions {
		deviation := values[k] - sums[position]/counts[position]
		within += deviation * deviation
	}
	within /= float64(len(values) - len(counts))
	if explained := 1 - within/stat.Variance(values, nil); explained > 0 {
		return math.Sqrt(explained)
	}
	return 0
}
