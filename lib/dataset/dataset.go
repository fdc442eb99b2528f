// Package dataset defines what cfrlab needs of labelled images, and what it
// derives from any such set. The sets themselves are under cfrlab/datasets.
package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cfrlab/internal/parallel"
	"cfrlab/internal/seed"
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
	// Free is how many latents it takes to hold what the images show beyond their labels, such as a face's identity.
	Free int
	// Benchmark is "pendulum", "celeba-smile" or "celeba-beard" if the images and Graph are those that the
	// papers make claims about, and "celeba" for CelebA under another graph.
	Benchmark string
	// Validates says that the items mark their own validation split.
	Validates bool
	// Frame, if set, crops an image file as the set's own are cropped.
	Frame func(*picture.Image) *picture.Image
	// Notes say what was assumed or left out in reading the set. Results record them.
	Notes []string
	// Dir is the absolute path of the folder that the set was read from. It is empty for a rendered set.
	Dir string
	// Files lists the absolute path of every file that the set reads: its tables, settings, graph and images.
	// It is nil for a rendered set.
	Files func() []string
}

// DefaultC is what a study sets each variable to: 0, or as in paper 1, 0.8 if a variable is yes or no, for which 0 is neither.
func (info Info) DefaultC() float64 {
	if slices.ContainsFunc(info.Variables, func(v Variable) bool { return v.Binary }) {
		return 0.8
	}
	return 0
}

// Names lists the variables.
func (info Info) Names() []string {
	names := make([]string, len(info.Variables))
	for i, v := range info.Variables {
		names[i] = v.Name
	}
	return names
}

// Variable is one labelled cause or effect.
type Variable struct {
	Name   string  `json:"name"`
	Centre float64 `json:"centre"`
	Scale  float64 `json:"scale"`
	// Binary says that the label is yes or no, which normalise to 1 and -1.
	Binary bool `json:"binary,omitempty"`
	// Words name the two values of a binary variable, such as Female and Male: first the one that normalises
	// to -1, then the one that normalises to 1. They are empty if the labels are numbers, or yes and no.
	Words [2]string `json:"words,omitzero"`
}

// Normalise converts a raw label to the units of an intervention's c.
func (v Variable) Normalise(raw float64) float64 { return (raw - v.Centre) / v.Scale }

// Raw undoes [Variable.Normalise].
func (v Variable) Raw(c float64) float64 { return v.Centre + c*v.Scale }

// Item is one image's entry.
type Item struct {
	Name   string    // its file name, from which its random draws follow
	Test   bool      // held out from training
	Labels []float64 // in raw units, one per variable
	// Validation counts only in a set that [Info] says Validates.
	Validation bool
}

// Split is a part of a set.
type Split string

// Unless a set marks its own, Validation is a tenth of the images that are not Test. Train is the rest.
const (
	Train      Split = "train"
	Validation Split = "validation"
	Test       Split = "test"
)

// Select returns the numbers of n images of a split, or of all if n is 0 or
// too many. They are shuffled by name alone, so any n is a fair sample and
// contains every smaller one.
func Select(set Set, split Split, n int) []int {
	var chosen []int
	rank, marked := make([]uint64, set.Len()), set.Info().Validates
	for i := range rank {
		item := set.Item(i)
		source := seed.Source(0, "select", item.Name)
		rank[i] = source.Uint64()
		its := Train
		if item.Test {
			its = Test
		} else if marked && item.Validation || !marked && source.Uint64()%10 == 0 {
			its = Validation
		}
		if its == split {
			chosen = append(chosen, i)
		}
	}
	slices.SortFunc(chosen, func(a, b int) int { return cmp.Compare(rank[a], rank[b]) })
	if n > 0 && n < len(chosen) {
		chosen = chosen[:n]
	}
	return chosen
}

// Images reads the numbered images.
func Images(ctx context.Context, set Set, items []int) ([]*picture.Image, error) {
	return parallel.Map(ctx, len(items), func(k int) (*picture.Image, error) { return set.Image(items[k]) })
}

// MeanImage is the mean of up to 512 training images.
func MeanImage(ctx context.Context, set Set) (*picture.Image, error) {
	items := Select(set, Train, 512)
	if len(items) == 0 {
		return nil, fmt.Errorf("%s has no training images", set.Info().Name)
	}
	images, err := Images(ctx, set, items)
	if err != nil {
		return nil, err
	}
	return picture.Mean(images), nil
}

// Sample returns the first n test images, in the order of [Select].
func Sample(ctx context.Context, set Set, n int) ([]*picture.Image, error) {
	return Images(ctx, set, Select(set, Test, n))
}

// Labels returns the normalised labels of the numbered images, a row each.
func Labels(set Set, items []int) [][]float64 {
	variables, rows := set.Info().Variables, make([][]float64, len(items))
	for k, i := range items {
		for v, raw := range set.Item(i).Labels {
			rows[k] = append(rows[k], variables[v].Normalise(raw))
		}
	}
	return rows
}

// Column returns the k-th value of each row.
func Column(rows [][]float64, k int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = row[k]
	}
	return values
}

// CheckNoise returns the error for a scale of a rendered set's own noise, if there is one.
func CheckNoise(noise float64) error {
	if !(noise >= 0 && noise <= 100) {
		return fmt.Errorf("the noise is %v: it must be from 0 to 100", noise)
	}
	return nil
}
