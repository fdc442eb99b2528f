// Package explain says why a model's counterfactuals drift under a corruption. study.Explain makes an [Explanation].
//
// A distance has three factors. The encoder misreads the latents by e = z(corrupted) − z(clean). Under do(j) the graph
// removes that error from j, and passes it on to j's effects, whose noise was abducted from the misread j. To first
// order the counterfactual's latents then move by
//
//	Δz = e − Tⱼ · eⱼ
//
// where Tⱼ is the total effect of j at that image. Here Δz comes from the causal layer itself, so it is exact.
// What shows of it is read off curves fₖ: the features of a clean image's counterfactual as latent k alone varies.
//
//	shift of the features ≈ Σₖ fₖ(zₖ + Δzₖ) − fₖ(zₖ)        paired distance = mean ‖shift‖²
//
// No corrupted image is decoded. With straight curves the distance is Δzᵀ V Δz.
//
// Read explain.go first, which has the results, and then split.go, which computes them. response.go has the curves.
package explain

import (
	"slices"

	"cfrlab/internal/names"
	"cfrlab/lib/results"
)

// Explanation is the predicted distances of a study's cells, each with its parts.
type Explanation struct {
	results.Setting
	Cards []results.Card
	Cells []Cell
	// Readings is what was read of each model on each seed.
	Readings []*Readings
}

// Cell is the predicted distance of one case of an intervention, under one corruption at one severity.
type Cell struct {
	Model        string  `json:"model"`
	Seed         int64   `json:"seed"`
	Intervention string  `json:"intervention"`
	C            float64 `json:"c"`
	Value        string  `json:"value,omitempty"` // the word that a category is set to
	Corruption   string  `json:"corruption"`
	Severity     int     `json:"severity"`
	// Marks are the failures of the model, and of the variables that are set.
	Marks []results.Mark `json:"marks,omitempty"`
	// TrainedOn says that the model saw the corruption in training, so the cell is no test of it.
	TrainedOn bool `json:"trained_on,omitempty"`
	Split
	// Images is the predicted paired distance of each test image.
	Images []float32 `json:"-"`

	from   *Readings
	ofCase int // the position of the case in from.Cases
	// misread has the latents of the first corrupted images, with no intervention.
	misread [][]float64
}

// Split is a predicted distance and its parts.
//
// The shares are of the paired distance. Those of the variables, the edges, the free latents and Around add up to 1.
// A share is negative if that part moves the features against the others, and so lowers the distance.
type Split struct {
	Predicted float64 `json:"predicted"` // in the study's metric
	Paired    float64 `json:"paired"`
	// Variables is in the data set's order. A plain twin has none: all of its latents are free.
	Variables []Variable `json:"variables"`
	Edges     []Edge     `json:"edges"`
	// Free is the share of the free latents.
	Free float64 `json:"free"`
	// Around is the share of the corruption that reaches the decoder around the latents.
	Around float64 `json:"around"`
}

// Variable is how one variable is misread, and what that adds to a distance.
type Variable struct {
	Name string `json:"name"`
	// Misread is the root mean square of e, in normalised units, and Bias is its mean.
	// If the variable is Discrete, Misread is the share of images that are read as another value, and Bias is 0.
	Misread  float64 `json:"misread"`
	Bias     float64 `json:"bias"`
	Discrete bool    `json:"discrete,omitempty"`
	// Moved is the same as Misread for Δz, which is what the intervention and the graph make of e.
	Moved float64 `json:"moved"`
	// Alone is the paired distance if only this variable moved. Divided by Moved², it is how much the variable shows.
	Alone float64 `json:"alone"`
	// Share is that of the variable's own misreading. What its causes pass on to it counts for the edges.
	Share float64 `json:"share"`
	Set   bool    `json:"set,omitempty"` // the intervention overwrites it
}

// Edge is the share of a distance that flows along an edge of the model's graph.
type Edge struct {
	From  string  `json:"from"`
	To    string  `json:"to"`
	Share float64 `json:"share"`
}

// Of returns the part of the explanation that is about one model.
// [Explanation.Why], [Explanation.Worst] and [Explanation.UnderGraph] are about the first.
func (e *Explanation) Of(model string) (*Explanation, error) {
	i, err := names.Find("model", model, e.Models)
	if err != nil {
		return nil, err
	}
	return e.only(e.Models[i]), nil
}

// ByModel returns [Explanation.Of] each model.
func (e *Explanation) ByModel() (all []*Explanation) {
	for _, model := range e.Models {
		all = append(all, e.only(model))
	}
	return all
}

func (e *Explanation) only(model string) *Explanation {
	part := &Explanation{Setting: e.Setting}
	part.Models = []string{model}
	part.Cards = matching(e.Cards, func(c results.Card) bool { return c.Model == model })
	part.Cells = matching(e.Cells, func(c Cell) bool { return c.Model == model })
	part.Readings = matching(e.Readings, func(r *Readings) bool { return r.Model == model })
	return part
}

func matching[T any](all []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// study is the explanation's setting and cards as a study with no rows, which knows the marks.
func (e *Explanation) study() *results.Study {
	return &results.Study{Setting: e.Setting, Cards: e.Cards}
}

// Add records the cells of one model on one seed. Its card must be in e.Cards.
func (e *Explanation) Add(r *Readings, cells []Cell) {
	e.Readings = append(e.Readings, r)
	e.Cells = append(e.Cells, cells...)
	for i, c := range e.Cells { // a mark on any seed is a mark on all
		e.Cells[i].Marks = e.study().Marks(c.Model, c.Intervention)
		e.Cells[i].TrainedOn = e.Trained(c.Model, c.Corruption)
	}
}

// Explained lists the interventions that the first model has cells for. A plain twin has only [results.None].
func (e *Explanation) Explained() []string {
	return matching(e.Interventions, func(name string) bool { return len(e.cells(name)) > 0 })
}

// cells returns those of the first model under an intervention and some corruptions, or all if none is named.
func (e *Explanation) cells(intervention string, corruptions ...string) []Cell {
	return matching(e.Cells, func(c Cell) bool {
		asked := len(corruptions) == 0 || slices.Contains(corruptions, c.Corruption)
		return asked && c.Model == e.Models[0] && c.Intervention == intervention
	})
}

// find checks the names of an intervention and some corruptions, and returns their cells.
func (e *Explanation) find(intervention string, corruptions []string) ([]Cell, error) {
	known := e.Explained()
	i, err := names.Find("intervention", intervention, known)
	if err != nil {
		return nil, err
	}
	var spelled []string
	for _, corruption := range corruptions {
		k, err := names.Find("corruption", corruption, e.Corruptions)
		if err != nil {
			return nil, err
		}
		spelled = append(spelled, e.Corruptions[k])
	}
	return e.cells(known[i], spelled...), nil
}
