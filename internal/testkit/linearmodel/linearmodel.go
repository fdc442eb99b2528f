// Package linearmodel explains a model that is linear throughout, so that a test can work its distances by hand.
package linearmodel

import (
	"slices"
	"testing"

	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/explain"
	"cfrlab/lib/metric"
	"cfrlab/lib/results"
)

// Model has the mechanisms of a weighted graph. Its features are its latents, each times a gain.
// Its one corruption, "fog", adds the same error to the latents of every image.
type Model struct {
	Graph string
	// Misread has the error of each variable, and then of any free latents.
	Misread []float64
	Gains   []float64 // by default 1
	// InputShift, if set, makes it a model whose decoder sees the input.
	InputShift []float64
	Joint      []string // one more intervention
	Metric     metric.Metric
	Card       results.Card
	TrainedOn  []string
}

// Images is the number of test images.
const Images = 40

// Explain returns the model's explanation, with every variable set to 0 in turn.
func Explain(t testing.TB, m Model) *explain.Explanation {
	g := testkit.Must(dag.Parse(m.Graph))
	m.Card.Model = "linear"
	e := &explain.Explanation{Cards: []results.Card{m.Card}}
	e.Setting = results.Setting{
		Models: []string{"linear"}, Corruptions: []string{"fog"}, Values: []float64{0}, Metric: m.Metric,
		TestImages: slices.Repeat([]string{"=image.png"}, Images),
		TrainedOn:  map[string][]string{"linear": m.TrainedOn},
	}
	r := &explain.Readings{Model: "linear", Graph: g, Metric: m.Metric, Labels: m.sample(g, 500)}
	for _, name := range g.Names() {
		r.Variables = append(r.Variables, dataset.Variable{Name: name, Scale: 1})
		e.AddIntervention(name)
	}
	if m.Joint != nil {
		e.AddIntervention(m.Joint...)
	}
	e.Interventions = append(e.Interventions, results.None)

	fog := explain.Corrupted{Corruption: "fog", Severity: 3}
	for _, intervention := range e.Interventions {
		one := e.Cases(intervention, 0)[0]
		var clean, corrupted, features [][]float64
		for _, z := range r.Labels[:Images] {
			misread := slices.Clone(z)
			for k := range z {
				misread[k] += m.Misread[k]
			}
			clean = append(clean, counterfactual(g, z, one.Do))
			corrupted = append(corrupted, counterfactual(g, misread, one.Do))
			features = append(features, m.features(clean[len(clean)-1]))
		}
		r.Cases = append(r.Cases, one)
		r.Clean = append(r.Clean, clean)
		fog.Latents = append(fog.Latents, corrupted)
		if m.Metric != "" {
			r.Features = append(r.Features, features)
		}
	}
	if m.InputShift != nil {
		fog.InputShift = slices.Repeat([][]float64{m.InputShift}, Images)
	}
	testkit.OK(t, r.Prepare(t.Context(), func(probes []explain.Probe) (rows [][]float64, err error) {
		for _, p := range probes {
			rows = append(rows, m.features(p.Latents))
		}
		return rows, nil
	}))
	e.Add(r, testkit.Must(r.Explain(fog)))
	return e
}

// sample draws latents. Each noise comes with both signs, so that a fit to them finds the weights exactly.
func (m Model) sample(g *dag.Graph, n int) (rows [][]float64) {
	rng := seed.Rand(0, "linear model")
	width := len(m.Misread)
	for len(rows) < n {
		noise := make([]float64, width)
		for k := range noise {
			noise[k] = 2 * rng.Float64()
		}
		for signs := range 1 << width {
			z := slices.Clone(noise)
			for k := range z {
				z[k] *= float64(1 - 2*(signs>>k&1))
			}
			for _, k := range g.Order() {
				for _, link := range g.Parents(k) {
					z[k] += link.Weight * z[link.Parent]
				}
			}
			rows = append(rows, z)
		}
	}
	rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

func counterfactual(g *dag.Graph, z []float64, do dataset.Do) []float64 {
	solved := slices.Clone(z)
	for _, k := range g.Order() {
		for _, link := range g.Parents(k) {
			solved[k] += link.Weight * (solved[link.Parent] - z[link.Parent])
		}
		if c, set := do[g.Names()[k]]; set {
			solved[k] = c
		}
	}
	return solved
}

func (m Model) features(z []float64) []float64 {
	features := slices.Clone(z)
	for k, gain := range m.Gains {
		features[k] *= gain
	}
	return features
}
