// Package portraits draws colour faces of 800 invented people, with true counterfactuals.
// They have the variables of both CelebA graphs, and a category, hair. They are not CelebA's images or labels.
//
// Every variable follows a Gumbel-max mechanism (Oberst and Sontag 2019):
//
//	value = the k with the greatest logit[k](parents) + noise·gumbel[k]
//
// A picture is a function of its person and its labels, and of nothing else.
//
// Start with portraits.go. mechanisms.go has the causal model, and person.go has what tells people apart.
// face.go and hair.go draw them, with the shapes of pen.go.
package portraits

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/internal/seed"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// The size of the set. Image i shows person i / PicturesEach.
const (
	People       = 800
	PicturesEach = 6
)

// DefaultNoise gives the probabilities that the mechanisms' logits state.
const DefaultNoise = 1.0

const (
	freeLatents = 16
	// These count people, so that nobody is in two splits.
	testOneIn, validationOneIn = 5, 10
)

// Set is 4,800 pictures, labelled with some or all of the variables.
type Set struct {
	info  dataset.Info
	noise float64
	// labelled[v] is the number, among the mechanisms, of the set's variable v.
	labelled []int
}

// Default is the set with all eight variables and [DefaultNoise].
func Default() *Set {
	s, err := New(DefaultNoise)
	if err != nil {
		panic(err)
	}
	return s
}

// New returns the set with the effects' own noise scaled by noise. Its variables are those that the graphs name,
// or all eight if there is no graph. The graphs' edges are ignored: the set's own graph has the true ones.
//
// A variable that is left out is still drawn, and still follows its causes. Its noise then belongs to the person
// and not to the picture, so it is part of that person's identity.
func New(noise float64, graphs ...*dag.Graph) (*Set, error) {
	if err := dataset.CheckNoise(noise); err != nil {
		return nil, err
	}
	labelled, err := chooseVariables(graphs)
	if err != nil {
		return nil, err
	}
	info := dataset.Info{Name: "portraits", W: side, H: side, Free: freeLatents, Validates: true}
	for _, m := range labelled {
		info.Variables = append(info.Variables, mechanisms[m].variable)
	}
	info.Key = fmt.Sprintf("portraits 1, noise %v, variables %s", noise, strings.Join(info.Names(), " "))
	if info.Graph, err = trueGraph(labelled); err != nil {
		return nil, err
	}
	return &Set{info: info, noise: noise, labelled: labelled}, nil
}

// chooseVariables returns the numbers of the mechanisms that the graphs name, in ascending order.
func chooseVariables(graphs []*dag.Graph) ([]int, error) {
	var known, wanted []string
	for _, m := range mechanisms {
		known = append(known, m.variable.Name)
	}
	for _, g := range graphs {
		wanted = append(wanted, g.Names()...)
	}
	if len(wanted) == 0 {
		wanted = known
	}
	var chosen []int
	for _, name := range wanted {
		m, err := names.Find("variable", name, known)
		if err != nil {
			return nil, fmt.Errorf("the graph does not fit portraits: %w", err)
		}
		chosen = append(chosen, m)
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}

// Info describes the set. Its graph has the true edges between its variables.
func (s *Set) Info() dataset.Info { return s.info }

// Len is the number of images.
func (s *Set) Len() int { return People * PicturesEach }

// Item returns the labels and the subject of image i. A raw label is the position of its word.
func (s *Set) Item(i int) dataset.Item {
	person := i / PicturesEach
	subject := fmt.Sprintf("p%03d", person)
	return dataset.Item{
		Name:       fmt.Sprintf("%s_%d.png", subject, i%PicturesEach),
		Subject:    subject,
		Test:       person%testOneIn == testOneIn-1,
		Validation: person%validationOneIn == 0,
		Labels:     s.Counterfactual(i, nil),
	}
}

// Image draws image i.
func (s *Set) Image(i int) (*picture.Image, error) { return s.Render(i, s.Counterfactual(i, nil)), nil }

// Counterfactual solves the structural equations of image i with its own noise.
// A value in do that is none of its variable's is taken as the nearest one.
func (s *Set) Counterfactual(i int, do map[int]float64) []float64 {
	solved := s.solve(i, do)
	labels := make([]float64, len(s.labelled))
	for v, m := range s.labelled {
		labels[v] = float64(solved[m])
	}
	return labels
}

// Render draws the person of image i with any labels, each taken as the nearest of its variable's values.
// The variables that the set leaves out follow from these labels by their mechanisms.
func (s *Set) Render(i int, labels []float64) *picture.Image {
	do := make(map[int]float64, len(labels))
	for v, label := range labels {
		do[v] = label
	}
	return draw(newPerson(i/PicturesEach), s.solve(i, do))
}

// solve returns the values of all eight variables for image i, under an intervention on the set's own variables.
func (s *Set) solve(i int, do map[int]float64) (x values) {
	ofPicture := drawNoise(seed.Rand(0, "portraits", "picture's noise", i))
	ofPerson := drawNoise(seed.Rand(0, "portraits", "person's noise", i/PicturesEach))
	for m, mechanism := range mechanisms {
		v := slices.Index(s.labelled, m)
		isLabelled := v >= 0
		forced, isForced := do[v]
		switch {
		case !isLabelled:
			x[m] = mechanism.choose(x, ofPerson[m], s.noise)
		case isForced:
			x[m] = nearestValue(mechanism.variable, forced)
		default:
			x[m] = mechanism.choose(x, ofPicture[m], s.noise)
		}
	}
	return x
}

// nearestValue rounds a raw label to the position of one of the variable's words.
func nearestValue(variable dataset.Variable, raw float64) int {
	if !(raw > 0) { // also if it is NaN
		return 0
	}
	last := float64(len(variable.Words) - 1)
	return int(math.Round(min(raw, last)))
}
