package neural

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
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
	// Heavy says that a step takes seconds, so that a rehearsal times a smaller batch.
	Heavy bool
	// Start returns weights to fine-tune, and Version must cover them. It is called only if training begins.
	Start func() (Weights, error)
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
	return float32(s.Rate * min(1, 20*done) * (1 + math.Cos(math.Pi*done)) / 2)
}

// Phase is a loss, and who lowers it.
type Phase struct {
	Loss func(s *model.Scope, batch Batch) []Term
	// Optimisers have scopes that do not overlap. By default one trains all weights.
	Optimisers []Optimiser
}

// Optimiser is Adam on the weights under one scope.
type Optimiser struct {
	Scope        string  // "" for all
	Rate         float64 // as a multiple of the schedule's
	Beta1, Beta2 float64
}

// Adam is the default optimiser.
var Adam = Optimiser{Rate: 1, Beta1: 0.9, Beta2: 0.99}

// Term is one named part of a loss, with its weight applied.
type Term struct {
	Name  string
	Value *graph.Node
	// Trains lists the scopes whose optimisers lower it; by default, all in the phase.
	Trains []string
}

// Batch is what a loss is computed from.
type Batch struct {
	Images *graph.Node // [batch, H, W, 3], from 0 to 1
	Labels *graph.Node // [batch, variables], normalised
	Step   *graph.Node // the number of steps taken, as a float

	draws *graph.Node
	taken *int
}

// NewBatch returns a batch whose random numbers are the columns of draws.
func NewBatch(images, labels, draws, step *graph.Node) Batch {
	return Batch{images, labels, step, draws, new(int)}
}

// Normal returns n fresh standard normal draws for each image. They come from
// the host, so every backend and every resumed run has the same ones.
func (b Batch) Normal(n int) *graph.Node {
	*b.taken += n
	return Columns(b.draws, *b.taken-n, n)
}

// Uniform is [Batch.Normal] for draws between 0 and 1.
func (b Batch) Uniform(n int) *graph.Node {
	return graph.MulScalar(graph.OnePlus(graph.Erf(graph.MulScalar(b.Normal(n), 1/math.Sqrt2))), 0.5)
}
