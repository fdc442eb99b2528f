// Package engine trains networks and runs them. It is the one training loop, with its checkpoints and its
// keys in the store. Start with job.go, which describes a network to train, then train.go and function.go.
package engine

import (
	"math"

	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/params"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

// Job is a network to train.
type Job struct {
	Title   string // for progress
	Kind    string // its folder in the store
	Version any    // must change whenever the phases do
	Set     dataset.Set
	Seed    int64
	Backend backend.Name
	Schedule
	Draws      int  // the normal draws that the phases take for each image
	LabelsOnly bool // the batches need no images
	Pairs      bool // the batches need a partner for each image: see [neural.Batch]
	// Distortion makes distorted copies of the images of a batch. Version must cover it.
	Distortion Distortion
	// Heavy says that a step takes seconds, so that a [Planner] times a smaller batch.
	Heavy bool
	// Start returns weights to fine-tune, and Version must cover them. It is called only if training begins.
	Start func() (params.Weights, error)
	// Phases make up a step. Each sees the weights that the one before has updated.
	Phases []Phase
}

// Schedule is how long and how fast a network trains. Unless it is constant, the
// rate rises over the first twentieth of the steps, and falls to 0 on a cosine.
type Schedule struct {
	Steps    int
	Batch    int
	Rate     float64
	Constant bool `json:",omitempty"`
}

func (s Schedule) rate(step int) float32 {
	if s.Constant {
		return float32(s.Rate)
	}
	done := (float64(step) + 0.5) / float64(s.Steps)
	warmUp := min(1, 20*done)
	return float32(s.Rate * warmUp * (1 + math.Cos(math.Pi*done)) / 2)
}

// Phase is a loss, and the optimisers that lower it.
type Phase struct {
	Loss func(s *model.Scope, batch neural.Batch) []neural.Term
	// Optimisers have scopes that do not overlap. By default one trains all weights.
	Optimisers []Optimiser
}

// Optimiser is Adam on the weights under one scope.
type Optimiser struct {
	Scope        string  // "" for all
	Rate         float64 // as a multiple of the schedule's
	Beta1, Beta2 float64
}

// On returns the optimiser for another scope.
func (o Optimiser) On(scope string) Optimiser {
	o.Scope = scope
	return o
}

// Adam is the default optimiser.
var Adam = Optimiser{Rate: 1, Beta1: 0.9, Beta2: 0.99}
