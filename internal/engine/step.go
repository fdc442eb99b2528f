package engine

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/train/optimizer"

	"cfrlab/internal/params"
	"cfrlab/lib/neural"
)

// adamEpsilon is PyTorch's. GoMLX's default is ten times larger.
const adamEpsilon = 1e-8

var stepping sync.Mutex

// step runs alone in the process, so that its bits do not depend on other training.
func step(exec *model.Exec, inputs []*tensors.Tensor) ([]*tensors.Tensor, error) {
	stepping.Lock()
	defer stepping.Unlock()
	return call(exec, inputs)
}

// compile returns one step of training, which fills in names when it first runs.
func (job Job) compile(ctx context.Context, variables *model.Store, names *[]string) (*model.Exec, error) {
	device, err := job.Backend.Open(ctx)
	if err != nil {
		return nil, err
	}
	return model.NewExec(device, variables, func(root *model.Scope, inputs []*graph.Node) *graph.Node {
		stepsTaken, rate, draws, images, labels := inputs[0], inputs[1], inputs[2], inputs[3], inputs[4]
		s := root.At(params.Scope)
		s.SetTraining(rate.Graph(), true)
		batch := neural.NewBatch(Unit(images), labels, draws, stepsTaken)
		if job.Pairs {
			batch.Partners = Unit(inputs[5])
			batch.PartnerLabels = inputs[6]
		}
		if job.Distortion.Active() {
			batch.Distorted = inputs[len(inputs)-1]
		}
		var values []*graph.Node
		*names = nil
		for _, phase := range job.Phases {
			terms := phase.Loss(s, batch)
			for _, term := range terms {
				*names = append(*names, term.Name)
				values = append(values, term.Value)
			}
			if phase.Optimisers == nil {
				phase.Optimisers = []Optimiser{Adam}
			}
			for _, o := range phase.Optimisers {
				o.update(s, terms, rate)
			}
		}
		return graph.Stack(values, 0)
	})
}

// update adds one step of Adam to the graph, on the terms that the optimiser trains.
func (o Optimiser) update(s *model.Scope, terms []neural.Term, rate *graph.Node) {
	var own []*graph.Node
	for _, term := range terms {
		if term.Trains == nil || slices.Contains(term.Trains, o.Scope) {
			own = append(own, term.Value)
		}
	}
	for name := range strings.FieldsFuncSeq(o.Scope, func(r rune) bool { return r == '/' }) {
		s = s.At("%s", name)
	}
	if s.NumVariables() == 0 { // such as the edges of a graph that has none
		return
	}
	optimizer.LearningRateVar(s, dtypes.Float32, 0).SetNodeValue(graph.MulScalar(rate, o.Rate))
	adam := optimizer.Adam().Betas(o.Beta1, o.Beta2).Epsilon(adamEpsilon).Done()
	adam.UpdateGraph(s, rate.Graph(), graph.ReduceAllSum(graph.Stack(own, 0)))
	// A later phase takes these weights as they are, and not as a function of what trained them.
	for v := range s.IterVariables() {
		if v.ChangedInGraph(rate.Graph()) {
			v.SetNodeValue(graph.StopGradient(v.NodeValue(rate)))
		}
	}
}
