package results

import (
	"cmp"
	"fmt"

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
	// LabelMeanImage is the error of answering with the mean image for the input's labels.
	// It and Identity are measured for a data set with free latents.
	LabelMeanImage Optional `json:"label_mean_image_error,omitzero"`
	// Identity is that of the reconstructions.
	Identity Identity `json:"identity,omitzero"`
	// NoComposition says that the model could not be given its own outputs, so the second of those is unknown.
	NoComposition bool `json:"no_composition,omitempty"`
	// Floor is known for a model that answers differently each time. It is the largest distance between
	// two runs on the same clean images, and no distance near it says anything of a corruption.
	Floor Optional `json:"floor,omitzero"`
	// Collapsed says that reconstructions vary less than a quarter as much as the images do.
	Collapsed bool `json:"collapsed"`
	// Realism is the Fréchet distance between training images and
	// counterfactuals of random variables; for a plain twin, its reconstructions.
	Realism           float64    `json:"realism"`
	RealismReferences References `json:"realism_references,omitzero"`
	// RealismFeatures names the extractor of Realism. Older files do not say, and used the tuned features.
	RealismFeatures string `json:"realism_features,omitempty"`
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
//
// The values of a category have no order, so its Correlation is Cohen's κ of the value that was read and the label.
// For a plain twin it is the largest correlation ratio of any latent. Both are 1 at best, and 0 by chance.
type Tracking struct {
	Variable    string  `json:"variable"`
	Correlation float64 `json:"correlation"`
	Category    bool    `json:"category,omitempty"`
}

// Effect is the quality of the counterfactuals of one variable.
type Effect struct {
	Variable string  `json:"variable"`
	C        float64 `json:"c"`
	// Word is the word for C, if it has one. For a category, C is its first value.
	Word string `json:"word,omitempty"`
	// Error is the distance to the true counterfactual over the input's distance to it: 0 is perfect and 1 is
	// doing nothing. A renderer gives it at C. With subjects it is that of Truth. Otherwise it is unknown.
	Error Optional `json:"counterfactual_error"`
	// Photographed says that the true counterfactuals are other photographs of the subjects, and not renderings.
	Photographed bool `json:"photographed,omitempty"`

	// Truth is the mean absolute difference from the true counterfactuals, in levels. It and Identity are measured
	// with the variable set to values that have a true counterfactual.
	// A rendered set with no free latents has neither.
	Truth Figure `json:"truth,omitzero"`
	// Reconstruction is the difference of the model's reconstructions from the same true counterfactuals.
	// It is measured for a data set with free latents.
	Reconstruction Optional `json:"reconstruction_from_truth,omitzero"`
	Identity       Identity `json:"identity,omitzero"`

	// The rest is measured with each image set to another test image's value.

	// Response is how far the variable, as it is read off the image, moves for each unit that it was asked to move.
	// For a category it is the rise in the share of images that are read as the asked value.
	Response Figure `json:"response,omitzero"`
	// Change is the mean absolute difference of the counterfactuals from the reconstructions, in levels.
	Change        Optional  `json:"change,omitzero"`
	Effectiveness []Reading `json:"effectiveness"` // by variable
	// Minimality is the counterfactual latent divergence, from 0 to 1; lower is better. A constant variable has none.
	Minimality Optional `json:"minimality"`
}

// Label is the model's name, with its own marks, and with a warning if it is random.
func (c Card) Label() string { return label(c.Model, c) }

// Do writes the intervention of the effect's examples, such as do(angle = 0) or do(pose = left).
func (e Effect) Do() string {
	value := cmp.Or(e.Word, fmt.Sprint(e.C))
	return fmt.Sprintf("do(%s = %s)", table.Isolate(e.Variable), table.Isolate(value))
}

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

// hasIdentity reports whether the card was measured on a data set with free latents.
func (c Card) hasIdentity() bool { return c.LabelMeanImage.Known }

// ownReading returns the effectiveness of the variable that was set.
func (e Effect) ownReading() (reading Reading, found bool) {
	for _, reading := range e.Effectiveness {
		if reading.Variable == e.Variable {
			return reading, true
		}
	}
	return Reading{}, false
}
