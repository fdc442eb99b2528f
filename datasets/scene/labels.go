package scene

import (
	"fmt"

	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// maxLabelled is the size of the largest graph whose labels [OrLabels] simulates.
const maxLabelled = 120

// OrLabels returns the scene of g or, if g has more than [MaxVariables], its labels with no images.
// Those serve to test and to fit a graph, and not to train a model. Their images have a width of 0.
func OrLabels(g *dag.Graph, noise float64) (dataset.Set, error) {
	if g.Len() > maxLabelled {
		return nil, fmt.Errorf("the graph has %d variables: the limit for a scene's labels is %d", g.Len(), maxLabelled)
	}
	s, err := newSet(g, noise)
	if err != nil {
		return nil, err
	}
	if g.Len() <= MaxVariables {
		return s, nil
	}
	s.info.W = 0
	s.info.H = 0
	return labelsOnly{Set: s}, nil
}

// labelsOnly is a scene that is not rendered.
type labelsOnly struct{ dataset.Set }

// Image says why there is none.
func (labelsOnly) Image(int) (*picture.Image, error) {
	return nil, fmt.Errorf("a scene of more than %d variables has labels and no images", MaxVariables)
}
