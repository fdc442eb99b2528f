package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/params"
	"cfrlab/internal/store"
	"cfrlab/lib/backend"
	"cfrlab/lib/progress"
)

// Trained is the result of a [Job].
type Trained struct {
	Key     string // the hash of all that went into it
	Backend backend.Name
	Weights params.Weights
	Curve   progress.Curve
	Title   string // the job's, for cfrlab store list
	// StepLimit is the value of [StepLimit] if that cut the job short, and otherwise 0.
	StepLimit int
	// StandIn says that this is a [Planner]'s untrained stand-in.
	StandIn bool
}

const (
	loopVersion     = 1
	checkpointEvery = 15 * time.Second
	// checkpointShare is the largest share of the time that goes to saving checkpoints: one in this many.
	checkpointShare = 20
)

// StepLimit names the environment variable by which cfrlab check --reduced cuts all training short.
const StepLimit = "CFRLAB_STEP_LIMIT"

// Limit is the value of [StepLimit], or 0 if it is not set.
func Limit() int {
	limit, _ := strconv.Atoi(os.Getenv(StepLimit))
	return limit
}

// Trainer gives the weights of a job. It is [Train], or else [Planner.Plan].
type Trainer func(ctx context.Context, job Job) (*Trained, error)

// Train returns the trained network from the store, or trains it. A run that
// is cancelled or killed goes on from its checkpoint, to the same weights.
func Train(ctx context.Context, job Job) (*Trained, error) {
	key, limit, err := job.resolve()
	if err != nil {
		return nil, err
	}
	checkpointKey := store.Key{Kind: "checkpoint", Hash: key.Hash}
	fresh := false
	trained, err := store.Get(ctx, key, func() (*Trained, error) {
		fresh = true
		last, err := job.finish(ctx, checkpointKey)
		if err != nil {
			return nil, fmt.Errorf("training %s: %w", job.Title, err)
		}
		return &Trained{
			Key: key.Hash, Backend: job.Backend, Weights: last.weights(), Curve: last.Curve, Title: job.Title,
		}, nil
	})
	if err != nil {
		return nil, err
	}
	trained.StepLimit = limit
	if !fresh {
		progress.Note(ctx, "loaded %s, trained on the %s backend", job.Title, job.Backend)
		return trained, nil
	}
	return trained, store.Remove(checkpointKey)
}

// resolve checks the job, fills in its backend and applies the step limit.
// It returns the job's key, and the limit if that cut the job short.
func (job *Job) resolve() (key store.Key, limit int, err error) {
	if job.Steps < 1 || job.Batch < 1 || !(job.Rate > 0) {
		return key, 0, fmt.Errorf("training needs steps, a batch size and a rate above 0, not %+v", job.Schedule)
	}
	if job.Backend, err = job.Backend.Resolve(); err != nil {
		return key, 0, err
	}
	if most := Limit(); most > 0 && most < job.Steps {
		job.Steps = most
		limit = most
	}
	key, err = job.key()
	return key, limit, err
}

func (job Job) key() (store.Key, error) {
	dataKey := job.Set.Info().Key
	return store.NewKey(job.Kind, loopVersion, job.Version, dataKey, job.Seed, job.Backend, "float32", job.Schedule)
}

// run is a job under way.
type run struct {
	checkpoint
	job       Job
	feed      *feed
	variables *model.Store
	exec      *model.Exec
}

func (job Job) begin(ctx context.Context, at checkpoint) (t *run, err error) {
	if job.Start != nil {
		start, err := job.Start()
		if err != nil {
			return nil, err
		}
		if at.Step == 0 {
			at.State = start
		}
	}
	t = &run{checkpoint: at, job: job}
	if t.feed, err = newFeed(job); err != nil {
		return nil, err
	}
	background, err := t.feed.background(ctx)
	if err != nil {
		return nil, err
	}
	t.variables = at.restore()
	t.variables.SetParam("/"+params.Seed, job.Seed)
	t.variables.VariableWithValue(params.Background, background)
	t.exec, err = job.compile(ctx, t.variables, &t.Curve.Terms)
	return t, err
}

func (t *run) end() {
	t.feed.stop()
	t.exec.Finalize()
	t.variables.Finalize()
}

// save writes a checkpoint.
func (t *run) save(key store.Key) error {
	t.capture(t.variables)
	err := store.Save(key, t.checkpoint)
	t.State = nil // the copy is no longer needed
	return err
}

// advance takes one step, which is never cut short.
func (t *run) advance(ctx context.Context) error {
	inputs, err := t.feed.next(context.WithoutCancel(ctx), t.Step)
	if err != nil {
		return err
	}
	inputs = slices.Insert(inputs, 0, tensors.FromScalar(float32(t.Step)), tensors.FromScalar(t.job.rate(t.Step)))
	results, err := step(t.exec, inputs)
	if err != nil {
		return err
	}
	losses := tensors.MustCopyFlatData[float32](results[0])
	Free(append(inputs, results...)...)
	return t.record(losses, t.job.Steps)
}

// finish trains from the checkpoint under key, or from the start if there is none.
func (job Job) finish(ctx context.Context, key store.Key) (at checkpoint, err error) {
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
	due := time.Now().Add(checkpointEvery)
	for t.Step < job.Steps {
		interrupted := ctx.Err()
		if interrupted != nil || time.Now().After(due) {
			start := time.Now()
			if err := cmp.Or(t.save(key), interrupted); err != nil {
				return at, err
			}
			// A large network takes long to save, and so saves less often.
			due = time.Now().Add(max(checkpointEvery, checkpointShare*time.Since(start)))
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
