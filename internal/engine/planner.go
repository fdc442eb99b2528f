package engine

import (
	"context"
	"runtime"
	"time"

	"cfrlab/internal/parallel"
	"cfrlab/internal/params"
	"cfrlab/internal/store"
)

// Cost is what a piece of work is expected to take.
type Cost struct {
	What  string
	Time  time.Duration
	Bytes int64 // in the store
}

// Planner lists the training that the store lacks, without doing it. Its zero value is ready for use.
type Planner struct {
	// Timed also runs a few steps of each missing network, to estimate its time and size.
	// Without it, no backend is loaded.
	Timed bool
	// Missing has a cost for each piece of work that is left to do.
	Missing []Cost

	// trials holds the result of each job that was timed, which serves for its other seeds too.
	trials map[store.Key]trial
}

// trial is the outcome of timing a few steps of a job.
type trial struct {
	weights params.Weights
	time    time.Duration // of the whole job
}

// Plan is a [Trainer] that never trains and stores nothing. If the store lacks the job, Plan adds it to Missing
// and returns a stand-in. A stand-in has the job's key, and if the planner is timed, barely trained weights.
func (p *Planner) Plan(ctx context.Context, job Job) (*Trained, error) {
	key, limit, err := job.resolve()
	if err != nil {
		return nil, err
	}
	trained, found, err := store.Load[*Trained](ctx, key)
	if err != nil {
		return nil, err
	}
	if found {
		trained.StepLimit = limit
		return trained, nil
	}
	t, err := p.try(ctx, job)
	if err != nil {
		return nil, err
	}
	const bytesPerWeight = 4
	size := bytesPerWeight * int64(t.weights.Count(""))
	p.Missing = append(p.Missing, Cost{What: "train " + job.Title, Time: t.time, Bytes: size})
	return &Trained{Key: key.Hash, Backend: job.Backend, Weights: t.weights, StepLimit: limit, StandIn: true}, nil
}

// try times a job once for all of its seeds.
func (p *Planner) try(ctx context.Context, job Job) (trial, error) {
	if !p.Timed {
		return trial{}, nil
	}
	job.Seed = 0
	key, err := job.key()
	if err != nil {
		return trial{}, err
	}
	if t, known := p.trials[key]; known {
		return t, nil
	}
	t, err := job.time(ctx)
	if err != nil {
		return trial{}, err
	}
	if p.trials == nil {
		p.trials = map[store.Key]trial{}
	}
	p.trials[key] = t
	return t, nil
}

func (job Job) time(ctx context.Context) (t trial, err error) {
	defer recoverAs(&err)
	images := job.Steps * job.Batch
	if job.Heavy {
		job.Batch = min(job.Batch, 2)
	}
	run, err := job.begin(ctx, checkpoint{})
	if err != nil {
		return t, err
	}
	defer run.end()
	each, err := timed(func() error { return run.advance(ctx) })
	if err != nil {
		return t, err
	}
	run.capture(run.variables)
	return trial{weights: run.weights(), time: each * time.Duration(images/job.Batch)}, nil
}

// Throughput is the time of each of the items in a piece of work, while every core does such work.
func Throughput(ctx context.Context, items int, work func() error) (time.Duration, error) {
	cores := runtime.GOMAXPROCS(0)
	all, err := timed(func() error {
		return parallel.For(ctx, cores, func(int) error { return work() })
	})
	return all / time.Duration(cores*items), err
}

// timed returns how long work takes once it is warm. It repeats quick work for a steady figure.
func timed(work func() error) (time.Duration, error) {
	const atLeast = 250 * time.Millisecond
	if err := work(); err != nil {
		return 0, err
	}
	start := time.Now()
	for calls := time.Duration(1); ; calls++ {
		if err := work(); err != nil || time.Since(start) > atLeast {
			return time.Since(start) / calls, err
		}
	}
}
