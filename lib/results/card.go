package results

import (
	"cfrlab/lib/picture"
	"cfrlab/lib/table"
)

// Card is the quality of one trained model. A model that ignores its input is
// perfectly robust, so a robustness figure means nothing without its card.
type Card struct {
	Model string `json:"model"`
	Seed  int64  `json:"seed"`
	// Key identifies the model's weights.
	Key string `json:"key,omitempty"`
	// Settings lists how the model differs from the default one of its name, such as "steps 500".
	Settings string `json:"settings,omitempty"`
	// Images is the number of test images that the card was measured on. Older files do not say.
	Images int `json:"images,omitempty"`
	// StepLimit is the value of CFRLAB_STEP_LIMIT if that cut the model's training short, and otherwise 0.
	StepLimit int `json:"step_limit,omitempty"`
	// Side is the side of the square that the model resizes images to, or 0 if it keeps their size.
	Side int `json:"resizes_to,omitempty"`

	// Reconstruction and MeanImage are the mean absolute errors of the model and of
	// always answering with the mean image. Composition is the error after one and after
	// ten reconstructions in a row, on 100 images. All are in levels of 0 to 255.
	Reconstruction float64    `json:"reconstruction_error"`
	MeanImage      float64    `json:"mean_image_error"`
	Composition    [2]float64 `json:"composition"`
	// NoComposition says that the model could not be given its own outputs, so the second of those is unknown.
	NoComposition bool `json:"no_composition,omitempty"`
	// Floor is known for a model that answers differently each time. It is the largest distance between
	// two runs on the same clean images, and no distance near it says anything of a corruption.
	Floor Optional `json:"floor,omitzero"`
	// Collapsed says that reconstructions vary less than a quarter as much as the images do.
	Collapsed bool `json:"collapsed"`
	// Realism is the Fréchet distance, on tuned features, between training images and
	// counterfactuals of random variables; for a plain twin, its reconstructions.
	Realism float64 `json:"realism"`
	// Tracks is empty for a model that does not show its latents.
	Tracks []Tracking `json:"tracking"`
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
	// Undefined marks an F1 whose targets are all yes or all no. Value is then 0.
	Undefined bool `json:"undefined,omitempty"`
}

// f1Metric is the [Reading.Metric] of a binary variable.
const f1Metric = "f1"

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
	case r.Undefined:
		return "no F1: its targets never vary"
	case r.Metric == f1Metric:
		return "F1 " + table.Number(r.Value)
	}
	return table.Number(r.Value)
}

// Label is the model's name, with a warning if it collapsed or is random.
func (c Card) Label() string { return label(c.Model, c.Collapsed, c.Floor.Known) }

// effect returns nil if the card has no intervention on the variable.
func (c Card) effect(variable string) *Effect {
	for k := range c.Effects {
		if c.Effects[k].Variable == variable {
			return &c.Effects[k]
		}
	}
	return nil
}

// track returns nil if the card has no tracking of the variable.
func (c Card) track(variable string) *Tracking {
	for k := range c.Tracks {
		if c.Tracks[k].Variable == variable {
			return &c.Tracks[k]
		}
	}
	return nil
}
