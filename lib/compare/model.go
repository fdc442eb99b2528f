package compare

import (
	"fmt"

	"cfrlab/lib/results"
	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// Model is one of the compared models.
type Model struct {
	Name string `json:"name"`
	// Seeds lists those that are compared. It is paired, by position, with those of the other models.
	Seeds []int64 `json:"seeds"`
	// Flaws lists why a low distance of this model would not mean robustness. With any, it is never the more robust.
	Flaws []string `json:"flaws"`
	// TrainedOn lists the compared corruptions that it saw in training.
	TrainedOn []string `json:"trained_on,omitempty"`
	// Counterfactuals and Reconstructions are its mean distances. The first is unknown if none were compared.
	Counterfactuals results.Optional `json:"counterfactual_distance"`
	Reconstructions float64          `json:"reconstruction_distance"`
	// Quality has a card for each seed, with the model's key.
	Quality []results.Card `json:"quality"`

	entry     Entry
	rows      map[cell]*results.Row
	valuesOfC int // how many are compared
}

// cell is the place of a row among those of one model.
type cell struct {
	seed         int64
	intervention string
	c            float64
	value        string // of a category
	corruption   string
	severity     int
}

// Label is the model's name, with its flaws.
func (m *Model) Label() string {
	return table.Marked(table.Isolate(m.Name), m.Flaws...)
}

func (c *Comparison) newModel(e Entry, seeds []int64) (Model, error) {
	m := Model{Name: e.Name, Seeds: seeds, Flaws: []string{}, entry: e, rows: map[cell]*results.Row{}}
	m.TrainedOn = e.Study.TrainedAmong(e.Model, c.Setting.Corruptions)
	if len(m.TrainedOn) > 0 {
		c.note("%s", results.TrainedOnNote(m.Name, m.TrainedOn))
	}
	m.valuesOfC = len(c.Setting.Values)
	for i := range e.Study.Rows {
		r := &e.Study.Rows[i]
		at := cell{
			seed: r.Seed, intervention: r.Intervention, c: r.C, value: r.Value,
			corruption: r.Corruption, severity: r.Severity,
		}
		if r.Model == e.Model {
			m.rows[at] = r
		}
	}
	needed := c.reconstructions()
	if c.hasDo(&m) {
		needed = append(needed, c.counterfactuals()...)
	}
	for _, seed := range seeds {
		for _, at := range needed {
			at.seed = seed
			if m.rows[at] == nil {
				return m, fmt.Errorf("the results of %s are incomplete: they lack %s under %s at severity %d, seed %d",
					m.Name, results.Do(c.interventionName(at)), at.corruption, at.severity, seed)
			}
		}
		card := e.Study.Card(e.Model, seed)
		card.Model = m.Name
		m.Quality = append(m.Quality, card)
	}
	m.Flaws = append(m.Flaws, results.Flaws(m.Quality...)...)
	m.markVariables()
	m.Reconstructions = m.meanDistance(c.reconstructions())
	if c.hasDo(&m) {
		m.Counterfactuals = results.Known(m.meanDistance(c.counterfactuals()))
	}
	for _, warning := range e.Study.Warnings() {
		c.note("%s", warning)
	}
	return m, nil
}

// hasDo reports whether the model's counterfactuals are compared.
func (c *Comparison) hasDo(m *Model) bool {
	return len(c.Setting.Interventions) > 0 && len(m.entry.interventions()) > 0
}

// markVariables adds the marks of the variables that the model was measured under.
func (m *Model) markVariables() {
	var variables []string
	for _, intervention := range m.entry.interventions() {
		variables = append(variables, m.entry.Study.Variables(intervention)...)
	}
	m.Flaws = append(m.Flaws, results.VariableMarks(m.Quality, variables...)...)
}

// markResizing marks the models that resize their images, unless all do so alike.
func (c *Comparison) markResizing() {
	var cards []results.Card
	for _, m := range c.Models {
		cards = append(cards, m.Quality[0])
	}
	for k, card := range cards {
		c.Models[k].Flaws = append(c.Models[k].Flaws, card.ResizingFlaw(cards)...)
	}
}

// counterfactuals lists the compared cells that have an intervention. Their seed is not set.
func (c *Comparison) counterfactuals() []cell {
	var cells []cell
	for _, intervention := range c.Setting.Interventions {
		for _, one := range c.cases(intervention) {
			for _, at := range c.reconstructions() {
				at.intervention = intervention
				at.c = one.C
				at.value = one.Value
				cells = append(cells, at)
			}
		}
	}
	return cells
}

// cases lists those of a compared intervention. The studies share their data, and so their categories.
func (c *Comparison) cases(intervention string) []results.Case {
	return c.withDo.Cases(intervention, c.Setting.Values...)
}

// reconstructions lists the compared cells that have none.
func (c *Comparison) reconstructions() []cell {
	var cells []cell
	for _, corruption := range c.Setting.Corruptions {
		for _, severity := range c.Setting.Severities {
			cells = append(cells, cell{intervention: results.None, corruption: corruption, severity: severity})
		}
	}
	return cells
}

func (m *Model) meanDistance(cells []cell) (mean float64) {
	for _, onSeed := range m.sample(cells) {
		mean += onSeed.Value / float64(len(m.Seeds))
	}
	return mean
}

// weight is a cell's in a mean. Every intervention weighs the same, however many cases it has.
func (m *Model) weight(at cell) float64 {
	s := m.entry.Study
	weight := 1 / float64(s.Combinations(at.intervention))
	if at.value != "" && !s.SetsC(at.intervention) {
		weight *= float64(m.valuesOfC) // as it is measured once, and not at each
	}
	return weight
}

// sample is the model's mean distance over the cells, on each of its seeds.
func (m *Model) sample(cells []cell) verdict.Sample {
	sample := make(verdict.Sample, len(m.Seeds))
	total := 0.0
	for _, at := range cells {
		total += m.weight(at)
	}
	for k, seed := range m.Seeds {
		mean := &sample[k]
		mean.Influence = make([]float32, m.entry.Study.N)
		for _, at := range cells {
			at.seed = seed
			r := m.rows[at]
			share := m.weight(at) / total
			mean.Value += share * r.Distance
			mean.Reach += share * r.Reach()
			for i, influence := range r.Influence {
				mean.Influence[i] += float32(share) * influence
			}
		}
	}
	return sample
}
