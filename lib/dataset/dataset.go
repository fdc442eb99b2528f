// Package dataset defines what cfrlab needs of labelled images, and what it derives from any such set.
// The sets themselves are under cfrlab/datasets.
//
// Labels are stored in raw units, such as degrees. Models and interventions use normalised units:
//
//	c = (raw − centre) / scale
//
// Start with dataset.go, which has the interface [Set]. split.go chooses the images of a split,
// and validate.go checks a set of your own.
package dataset

import (
	"fmt"
	"slices"

	"cfrlab/lib/dag"
	"cfrlab/lib/picture"
)

// Set is a collection of labelled images of one size. Its methods may be called concurrently.
type Set interface {
	Info() Info
	// Len is the number of images.
	Len() int
	// Item describes image i without reading it.
	Item(i int) Item
	// Image reads or renders image i.
	Image(i int) (*picture.Image, error)
}

// Simulator is a set whose true mechanisms are known.
type Simulator interface {
	Set
	// Counterfactual returns the labels that image i would have had if the
	// variables numbered in do had been set to those raw values.
	Counterfactual(i int, do map[int]float64) []float64
	// Render draws any labels, in raw units, with whatever else image i shows.
	Render(i int, labels []float64) *picture.Image
}

// Info describes a set.
type Info struct {
	Name string
	// Key must change whenever an image, a label or a split does: stored models are found by it.
	// [Validate] derives one from the content of a set that has none.
	Key string
	// ImagesKey is the digest of the images that [ContentKey] made Key from. It is empty if Key was made otherwise.
	ImagesKey string
	W, H      int
	Variables []Variable
	Graph     *dag.Graph // over Variables, in their order
	// RenderedOrder names the variables in the order of the rendered set that a folder was exported from.
	// It is nil for any other set. See [SortVariables].
	RenderedOrder []string
	// Free is how many latents it takes to hold what the images show beyond their labels, such as a face's identity.
	Free int
	// Grey says that every image has three equal channels. Models and corruptions then keep them equal.
	Grey bool
	// NoImages says that the set is only a table of labels. It serves to test a graph, and [Validate] refuses it.
	NoImages bool
	// Benchmark is "pendulum", "celeba-smile" or "celeba-beard" if the images and Graph are those that the
	// papers make claims about, and "celeba" for CelebA under another graph.
	Benchmark string
	// Validates says that each Item's Validation is set. Otherwise the validation images are chosen
	// by name, or by subject if the set has subjects.
	Validates bool
	// Frame, if set, crops an image file as the set's own are cropped.
	Frame func(*picture.Image) *picture.Image
	// Notes say how the set was read, and what was left out. Results record them.
	Notes []string
	// Dir is the absolute path of the folder that the set was read from. It is empty for a rendered set.
	Dir string
	// Files lists the absolute path of every file that the set reads: its tables, settings, graph and images.
	// It is nil for a rendered set.
	Files func() []string
}

// DefaultC is the value that a study sets each variable to. It is 0, unless some variable is binary.
// Then it is 0.8, as in paper 1, because 0 is neither of a binary variable's values. It does not apply to a category.
func (info Info) DefaultC() float64 {
	const binaryC = 0.8
	if slices.ContainsFunc(info.Variables, func(v Variable) bool { return v.Binary }) {
		return binaryC
	}
	return 0
}

// DefaultValue is a value that variable v can always be set to: [Info.DefaultC], or the first value of a category.
func (info Info) DefaultValue(v int) float64 {
	if info.Variables[v].IsCategory() {
		return 0
	}
	return info.DefaultC()
}

// Names lists the variables.
func (info Info) Names() []string {
	names := make([]string, len(info.Variables))
	for i, v := range info.Variables {
		names[i] = v.Name
	}
	return names
}

// Item is one image's entry.
type Item struct {
	Name   string    // its file name, from which its random draws follow
	Test   bool      // held out from training
	Labels []float64 // in raw units, one per variable
	// Validation marks a validation image. It is ignored unless the set's Info.Validates is true.
	Validation bool
	// Subject names the person or object that the image shows, or is empty. Images of one subject are not
	// independent: splits keep them together, intervals resample them together, and training pairs them.
	Subject string
}

// CheckNoise refuses a factor for a rendered set's noise that is not from 0 to 100.
func CheckNoise(noise float64) error {
	const maxNoise = 100
	if !(noise >= 0 && noise <= maxNoise) {
		return fmt.Errorf("the noise is %v: it must be from 0 to %d", noise, maxNoise)
	}
	return nil
}
