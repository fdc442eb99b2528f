package neural

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/train/optimizer"
	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/store"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/progress"
)

// Schedule is how long and how fast a network trains, with Adam. The rate rises
// over the first twentieth of the steps, and falls to 0 on a cosine.
type Schedule struct {
	Steps int
	Batch int
	Rate  float64
}

func (s Schedule) rate(step int) float32 {
	done := (float64(step) + 0.5) / float64(s.Steps)
	return float32(s.Rate * min(1, 20*done) * (1 + math.Cos(math.Pi*done)) / 2)
}

// Batch is what a loss is computed from.
type Batch struct {
	Images *graph.Node // [batch, H, W, 3], from 0 to 1
	Labels *graph.Node // [batch, variables], normalised
	Draws  *graph.Node // [batch, Job.Draws], standard normal
}

// Term is one named part of a loss, with its weight applied.
type Term struct {
	Name  string
	Value *graph.Node
}

// Job is a network to train.
type Job struct {
	Title   string // for progress
	Kind    string // its folder in the store
	Version any    // must change whenever Loss does
	Set     dataset.Set
	Seed    int64
	Backend backend.Name
	Schedule
	Draws int // the normal draws that Loss needs for each image
	Loss  func(s *model.Scope, batch Batch) []Term
}

// Trained is the result of a [Job].
type Trained struct {
	Key     string // the hash of all that went into it
	Backend backend.Name
	Weights Weights
	Curve   progress.Curve
}

// checkpoint is a run in progress: its weights and the optimiser's state.
type checkpoint struct {
	Step     int
	State    Weights
	Counters map[string]int64
	Curve    progress.Curve
	Sums     []float64 // of each term since the curve's last record
}

const (
	loopVersion     = 1
	checkpointEvery = 15 * time.Second
	curveRecords    = 100
)

// Train returns the trained network from the store, or trains it. A run that
// is cancelled or killed goes on from its checkpoint, to the same weights.
func Train(ctx context.Context, job Job) (*Trained, error) {
	if job.Steps < 1 || job.Batch < 1 || !(job.Rate > 0) {
		return nil, fmt.Errorf("training needs steps, a batch size and a rate above 0, not %+v", job.Schedule)
	}
	var err error
	if job.Backend, err = job.Backend.Resolve(); err != nil {
		return nil, err
	}
	key, err := store.NewKey(job.Kind, loopVersion, job.Version, job.Set.Info().Key, job.Seed, job.Backend, "float32", job.Schedule)
	if err != nil {
		return nil, err
	}
	checkpointKey, fresh := store.Key{Kind: "checkpoint", Hash: key.Hash}, false
	trained, err := store.Get(ctx, key, func() (*Trained, error) {
		fresh = true
		last, err := job.run(ctx, checkpointKey)
		if err != nil {
			return nil, fmt.Errorf("training %s: %w", job.Title, err)
		}
		weights := Weights{}
		for path, array := range last.State {
			if !strings.Contains(path, "/"+optimizer.AdamDefaultScope+"/") && !strings.Contains(path, "/"+optimizer.Scope+"/") {
				weights[path] = array
			}
		}
		return &Trained{key.Hash, job.Backend, weights, last.Curve}, nil
	})
	if err != nil {
		return nil, err
	}
	if !fresh {
		progress.Note(ctx, "loaded %s, trained on the %s backend", job.Title, job.Backend)
		return trained, nil
	}
	return trained, store.Remove(checkpointKey)
}

func (job Job) run(ctx context.Context, key store.Key) (at checkpoint, err error) {
	defer recoverAs(&err)
	if at, _, err = store.Load[checkpoint](ctx, key); err != nil {
		return at, err
	}
	feed, err := newFeed(job)
	if err != nil {
		return at, err
	}
	background, err := feed.background(ctx)
	if err != nil {
		return at, err
	}
	variables := at.restore()
	variables.SetParam("/"+seedParam, job.Seed)
	variables.VariableWithValue(backgroundPath, background)
	exec, err := job.compile(ctx, variables, &at.Curve.Terms)
	if err != nil {
		return at, err
	}
	defer variables.Finalize()
	defer exec.Finalize()

	title := fmt.Sprintf("training %s on the %s backend", job.Title, job.Backend)
	if at.Step > 0 {
		progress.Note(ctx, "%s: going on from step %d", title, at.Step)
	}
	task := progress.Start(ctx, title, at.Step, job.Steps)
	for saved := time.Now(); at.Step < job.Steps; {
		if stop := ctx.Err(); stop != nil || time.Since(saved) > checkpointEvery {
			at.capture(variables)
			if err := store.Save(key, at); err != nil || stop != nil {
				return at, cmp.Or(err, stop)
			}
			saved = time.Now()
		}
		inputs, err := feed.batch(at.Step)
		if err != nil {
			return at, err
		}
		inputs = append(inputs, tensors.FromScalar(job.rate(at.Step)))
		results, err := step(exec, inputs)
		if err != nil {
			return at, err
		}
		losses := tensors.MustCopyFlatData[float32](results[0])
		Free(append(inputs, results...)...)
		if err := at.record(losses, job.Steps); err != nil {
			return at, err
		}
		task.SetCurve(at.Curve)
		task.Step()
	}
	at.capture(variables)
	return at, nil
}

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
	adam := optimizer.Adam().Betas(0.9, 0.99).Epsilon(1e-8).Done()
	return model.NewExec(device, variables, func(root *model.Scope, inputs []*graph.Node) *graph.Node {
		s, g := root.At(scopeName), inputs[0].Graph()
		s.SetTraining(g, true)
		var values []*graph.Node
		*names = nil
		for _, term := range job.Loss(s, Batch{Unit(inputs[0]), inputs[1], inputs[2]}) {
			*names, values = append(*names, term.Name), append(values, term.Value)
		}
		losses := graph.Stack(values, 0)
		optimizer.LearningRateVar(s, dtypes.Float32, 0).SetTrainable(false).SetNodeValue(inputs[3])
		adam.UpdateGraph(s, g, graph.ReduceAllSum(losses))
		return losses
	})
}

// record counts a step with the given losses.
func (c *checkpoint) record(losses []float32, steps int) error {
	c.Step++
	if len(c.Sums) == 0 {
		c.Sums = make([]float64, len(losses))
	}
	for i, loss := range losses {
		if c.Sums[i] += float64(loss); loss-loss != 0 {
			return fmt.Errorf("it diverged at step %d, where the %s loss is %v: lower the rate", c.Step, c.Curve.Terms[i], loss)
		}
	}
	since := c.Step
	if n := len(c.Curve.Steps); n > 0 {
		since -= c.Curve.Steps[n-1]
	}
	if since*curveRecords >= steps || c.Step == steps {
		floats.Scale(1/float64(since), c.Sums)
		c.Curve.Steps, c.Curve.Losses, c.Sums = append(c.Curve.Steps, c.Step), append(c.Curve.Losses, c.Sums), nil
	}
	return nil
}

func (c *checkpoint) capture(variables *model.Store) {
	c.State, c.Counters = Weights{}, map[string]int64{}
	for v := range variables.IterVariables() {
		switch value := v.MustValue(); {
		case v.DType() == dtypes.Float32:
			c.State[v.Path()] = Array{v.Shape().Dimensions, tensors.MustCopyFlatData[float32](value)}
		case v.DType() == dtypes.Int64 && value.IsScalar():
			c.Counters[v.Path()] = tensors.ToScalar[int64](value)
		}
	}
}

func (c *checkpoint) restore() *model.Store {
	variables := c.State.store()
	for path, count := range c.Counters {
		variables.VariableWithValue(path, count).SetTrainable(false)
	}
	return variables
}
