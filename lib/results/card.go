package results

import (
	"fmt"
	"strconv"

	"cfrlab/lib/picture"
	"cfrlab/lib/table"
)

// Card says whether a model is any good. One that ignores its input is
// perfectly robust, so no robustness figure means anything without this.
type Card struct {
	Model string `json:"model"`
	Seed  int64  `json:"seed"`
	// Key identifies the model's weights.
	Key string `json:"key,omitempty"`
	// Images is the number of test images that the card was measured on. Older files do not say.
	Images int `json:"images,omitempty"`
	// StepLimit is the value of CFRLAB_STEP_LIMIT if that cut the model's training short, and otherwise 0.
	StepLimit int `json:"step_limit,omitempty"`
	// Side is that of the square that the model resizes images to, if it does.
	Side int `json:"resizes_to,omitempty"`

	// Reconstruction and MeanImage are the mean absolute errors of the model and of
	// always answering with the mean image. Composition is the error after one and after
	// ten reconstructions in a row, on 100 images. All are in levels of 0 to 255.
	Reconstruction float64    `json:"reconstruction_error"`
	MeanImage      float64    `json:"mean_image_error"`
	Composition    [2]float64 `json:"composition"`
	// Collapsed says that reconstructions vary less than a quarter as much as the images do.
	Collapsed bool `json:"collapsed"`
	// Realism is the Fréchet distance, on tuned features, between training images and
	// counterfactuals of random variables; for a plain twin, its reconstructions.
	Realism float64    `json:"realism"`
	Tracks  []Tracking `json:"tracking"`
	// Effects is empty for a plain twin, which has no do.
	Effects []Effect `json:"interventions"`
	// Learned is the graph with the weights that the model learned, if it has mechanisms.
	Learned string `json:"learned_graph,omitempty"`
	// Examples holds a few inputs, their reconstructions, and then their counterfactuals by variable.
	Examples [][]*picture.Image `json:"-"`
}

// Tracking is the correlation of a variable's latent with its label. A plain
// twin has no such latent, and gets the largest correlation, in size, of any.
type Tracking struct {
	Variable    string  `json:"variable"`
	Correlation float64 `json:"correlation"`
}

// Effect is the quality of the counterfactuals of one variable.
type Effect struct {
	Variable string  `json:"variable"`
	C        float64 `json:"c"`
	// Error is the distance to the true counterfactual at C over the input's distance
	// to it: 0 is perfect and 1 is doing nothing. It needs a renderer that knows the truth.
	Error Optional `json:"counterfactual_error"`
	// The rest is measured with each image set to another test image's value.
	Effectiveness []Reading `json:"effectiveness"` // by variable
	// Minimality is the counterfactual latent divergence, from 0 to 1; lower is better. A constant variable has none.
	Minimality Optional `json:"minimality"`
}

// Reading is how well a variable, as the tuned network reads it off counterfactuals, matches what it should be.
type Reading struct {
	Variable string  `json:"variable"`
	Metric   string  `json:"metric"` // "mae" in raw units, or "f1" for a binary variable
	Value    float64 `json:"value"`
}

// Label is the model's name, with a warning if it collapsed.
func (c Card) Label() string { return label(c.Model, c.Collapsed) }

func (r Reading) String() string {
	if r.Metric == "f1" {
		return "F1 " + table.Number(r.Value)
	}
	return table.Number(r.Value)
}

// ModelTable lays out what cards say of each model as a whole.
func ModelTable(cards ...Card) table.Table {
	t := table.Table{
		Title:  "Models on held-out images, lower is better",
		Header: []string{"model", "seed", "reconstruction", "the mean image's", "after 10 in a row", "realism"},
		Notes:  []string{"Errors are in levels of 255. Realism is a Fréchet distance from the training images, on tuned features."},
	}
	for _, c := range cards {
		t.Rows = append(t.Rows, []string{c.Label(), strconv.FormatInt(c.Seed, 10), table.Number(c.Reconstruction), table.Number(c.MeanImage), table.Number(c.Composition[1]), table.Number(c.Realism)})
	}
	t.Notes = append(t.Notes, sizeWarnings(cards)...)
	return t
}

// sizeWarnings flags the models that work at another size than the rest.
func sizeWarnings(cards []Card) (notes []string) {
	seen := map[string]bool{}
	for _, c := range cards {
		if c.Side != 0 && !seen[c.Model] {
			seen[c.Model] = true
			notes = append(notes, fmt.Sprintf("%s resizes images to %d×%[2]d. Shrinking removes noise, so it is not comparable with models of another size.", c.Model, c.Side))
		}
	}
	return notes
}

// QualityTable lays out what cards say of each variable.
func QualityTable(cards ...Card) table.Table {
	t := table.Table{
		Title:  "Variables on held-out images",
		Header: []string{"model", "seed", "variable", "tracking", "counterfactual error", "effectiveness", "minimality"},
		Notes: []string{
			"Tracking: the correlation of latent and label. Counterfactual error: 0 is the true counterfactual, and 1 is doing nothing.",
			"Effectiveness: how far the drawn variable is from its target, in raw units. Minimality: from 0 to 1, and lower is better.",
		},
	}
	for _, c := range cards {
		for v, track := range c.Tracks {
			row := []string{c.Label(), strconv.FormatInt(c.Seed, 10), track.Variable, fmt.Sprintf("%.3f", track.Correlation), "no do", "", ""}
			if v < len(c.Effects) {
				e := c.Effects[v]
				row[4], row[5], row[6] = fmt.Sprintf("%s at c = %v", e.Error, e.C), e.Effectiveness[v].String(), e.Minimality.String()
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}
