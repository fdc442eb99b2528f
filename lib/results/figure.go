package results

// References are what a figure of a model would be for three things that are no model.
// One that was not measured is unknown.
type References struct {
	// Real is the figure of real held-out images.
	Real Optional `json:"real,omitzero"`
	// MeanImage is that of the mean of the training images at or near the asked labels, which shows nobody.
	MeanImage Optional `json:"mean_image,omitzero"`
	// DoingNothing is that of returning the input.
	DoingNothing Optional `json:"doing_nothing,omitzero"`
}

// Figure is a measure of a model's images, beside its references.
type Figure struct {
	// Images is the number that it was measured on. It is 0 for a figure that was not measured.
	Images int     `json:"images"`
	Model  float64 `json:"model"`
	References
}

// ofModel is unknown if the figure was not measured.
func (f Figure) ofModel() Optional { return Optional{Value: f.Model, Known: f.Images > 0} }

// OverMeanImage is the model's figure over the mean image's. For an error, below 1 is better than ignoring the input.
func (f Figure) OverMeanImage() Optional { return f.over(f.MeanImage) }

// OverDoingNothing is the model's figure over that of returning the input.
func (f Figure) OverDoingNothing() Optional { return f.over(f.DoingNothing) }

func (f Figure) over(reference Optional) Optional {
	if !reference.Known || reference.Value == 0 {
		return Optional{}
	}
	return Known(f.Model / reference.Value)
}

// Gallery says which images a counterfactual is compared with, to tell whom it shows.
type Gallery string

// The kinds of gallery.
const (
	// Photographs is every subject's photograph under the asked values.
	Photographs Gallery = "photographs"
	// Renderings is several subjects, each rendered with the labels of the true counterfactual.
	Renderings Gallery = "renderings"
	// Inputs is the input and others with similar labels. It serves where no true counterfactual is known.
	Inputs Gallery = "inputs"
)

// Identity is the share of a model's images whose nearest image in a gallery shows the subject of their input.
type Identity struct {
	Figure
	Gallery Gallery `json:"gallery"`
}
