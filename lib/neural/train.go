package neural

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/train/optimizer"

	"cfrlab/internal/store"
	"cfrlab/lib/backend"
	"cfrlab/lib/progress"
)

// Trained is the result of a [Job].
type Trained struct {
	Key     string // the hash of all that went into it
	Backend backend.Name
	Weights Weights
	Curve   progress.Curve
	Title   string // the job's, for cfrlab store list
}

const (
	loopVersion     = 1
	checkpointEvery = 15 * time.Second
)

// StepLimit names the environment variable by which cfrlab check --reduced cuts all training short.
const StepLimit = "CFRLAB_STEP_LIMIT"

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
	if limit, _ := strconv.Atoi(os.Getenv(StepLimit)); limit > 0 {
		job.Steps = min(job.Steps, limit)
	}
	key, err := job.key()
	if err != nil {
		return nil, err
	}
	if Rehearsing(ctx) {
		return job.rehearse(ctx, key)
	}
	checkpointKey, fresh := store.Key{Kind: "checkpoint", Hash: key.Hash}, false
	trained, err := store.Get(ctx, key, func() (*Trained, error) {
		fresh = true
		last, err := job.run(ctx, checkpointKey)
		if err != nil {
			return nil, fmt.Errorf("training %s: %w", job.Title, err)
		}
		return &Trained{key.Hash, job.Backend, last.weights(), last.Curve, job.Title}, nil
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

func (job Job) key() (store.Key, error) {
	return store.NewKey(job.Kind, loopVersion, job.Version, job.Set.Info().Key, job.Seed, job.Backend, "float32", job.Schedule)
}

// trainer is a job under way.
type trainer struct {
	checkpoint
	job       Job
	feed      *feed
	variables *model.Store
	exec      *model.Exec
}

func (job Job) begin(ctx context.Context, at checkpoint) (t *trainer, err error) {
	if job.Start != nil {
		start, err := job.Start()
		if err != nil {
			return nil, err
		}
		if at.Step == 0 {
			at.State = start
		}
	}
	t = &trainer{checkpoint: at, job: job}
	if t.feed, err = newFeed(job); err != nil {
		return nil, err
	}
	background, err := t.feed.background(ctx)
	if err != nil {
		return nil, err
	}
	t.variables = at.restore()
	t.variables.SetParam("/"+seedParam, job.Seed)
	t.variables.VariableWithValue(backgroundPath, background)
	t.exec, err = job.compile(ctx, t.variables, &t.Curve.Terms)
	return t, err
}

func (t *trainer) end() {
	t.feed.stop()
	t.exec.Finalize()
	t.variables.Finalize()
}

// advance takes one step, which is never cut short.
func (t *trainer) advance(ctx context.Context) error {
	inputs, err := t.feed.next(context.WithoutCancel(ctx), t.Step)
	if err != nil {
		return err
	}
	inputs = append(inputs, tensors.FromScalar(float32(t.Step)), tensors.FromScalar(t.job.rate(t.Step)))
	results, err := step(t.exec, inputs)
	if err != nil {
		return err
	}
	losses := tensors.MustCopyFlatData[float32](results[0])
	Free(append(inputs, results...)...)
	return t.record(losses, t.job.Steps)
}

func (job Job) run(ctx context.Context, key store.Key) (at checkpoint, err error) {
	defer recoverAs(&err)
	if at, _, err = store.Load[checkpoint](ctx, key); err != nil {
		return at, err
	}
	t, err := job.begin(ctx, at)
	if err != nil {
		return at, err
	}
	defer t.end()

	title := fmt.Sprintf("training %s on the %s backend", job.Title, job.Backend)
	if t.Step > 0 {
		progress.Note(ctx, "%s: going on from step %d", title, t.Step)
	}
	task := progress.Start(ctx, title, t.Step, job.Steps)
	for due := time.Now().Add(checkpointEvery); t.Step < job.Steps; {
		if stop, now := ctx.Err(), time.Now(); stop != nil || now.After(due) {
			t.capture(t.variables)
			if err := store.Save(key, t.checkpoint); err != nil || stop != nil {
				return at, cmp.Or(err, stop)
			}
			// A large network takes long to save, and so saves less often.
			due, t.State = time.Now().Add(max(checkpointEvery, 20*time.Since(now))), nil
		}
		if err := t.advance(ctx); err != nil {
			return at, err
		}
		task.SetCurve(t.Curve)
		task.Step()
	}
	t.capture(t.variables)
	return t.checkpoint, nil
}

// weights leaves out the optimiser's state.
func (c *checkpoint) weights() Weights {
	weights := Weights{}
	for path, array := range c.State {
		if !strings.Contains(path, "/"+optimizer.AdamDefaultScope+"/") && !strings.Contains(path, "/"+optimizer.Scope+"/") {
			weights[path] = array
		}
	}
	return weights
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
	return model.NewExec(device, variables, func(root *model.Scope, inputs []*graph.Node) *graph.Node {
		s, rate := root.At(scopeName), inputs[4]
		s.SetTraining(rate.Graph(), true)
		batch := NewBatch(Unit(inputs[0]), inputs[1], inputs[2], inputs[3])
		var values []*graph.Node
		*names = nil
		for _, phase := range job.Phases {
			terms := phase.Loss(s, batch)
			for _, term := range terms {
				*names, values = append(*names, term.Name), append(values, term.Value)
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

func (o Optimiser) update(s *model.Scope, terms []Term, rate *graph.Node) {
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
	optimizer.Adam().Betas(o.Beta1, o.Beta2).Epsilon(1e-8).Done().UpdateGraph(s, rate.Graph(), graph.ReduceAllSum(graph.Stack(own, 0)))
	// A later phase takes these weights as they are, and not as a function of what trained them.
	for v := range s.IterVariables() {
		if v.ChangedInGraph(rate.Graph()) {
			v.SetNodeValue(graph.StopGradient(v.NodeValue(rate)))
		}
	}
}
