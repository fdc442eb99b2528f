package neural

import (
	"context"
	"runtime"
	"time"

	"cfrlab/internal/parallel"
	"cfrlab/internal/store"
)

// Cost is what a piece of work is expected to take.
type Cost struct {
	What  string
	Time  time.Duration
	Bytes int64 // in the store
}

type rehearsalKey struct{}

type rehearsal struct {
	charge func(Cost)
	// timed holds each job that has been, for its other seeds.
	timed map[store.Key]rehearsed
}

type rehearsed struct {
	weights Weights
	time    time.Duration
}

// Rehearse returns a context under which [Train] stores nothing. It times a few steps of any
// network that the store lacks, tells charge what all would cost, and returns the untrained weights.
func Rehearse(ctx context.Context, charge func(Cost)) context.Context {
	return context.WithValue(ctx, rehearsalKey{}, rehearsal{charge, map[store.Key]rehearsed{}})
}

// Peek is [Rehearse] with no timing, and so no backend: a network that the store lacks has its key and no weights.
func Peek(ctx context.Context, lacks func(Cost)) context.Context {
	return context.WithValue(ctx, rehearsalKey{}, rehearsal{charge: lacks})
}

// Rehearsing reports whether ctx is from [Rehearse] or [Peek].
func Rehearsing(ctx context.Context) bool { return ctx.Value(rehearsalKey{}) != nil }

// Charge reports a cost to the rehearsal of ctx.
func Charge(ctx context.Context, c Cost) { ctx.Value(rehearsalKey{}).(rehearsal).charge(c) }

// Throughput is the time of each of the items in a piece of work, while every core does such work.
func Throughput(ctx context.Context, items int, work func() error) (time.Duration, error) {
	cores := runtime.GOMAXPROCS(0)
	all, err := timed(func() error { return parallel.For(ctx, cores, func(int) error { return work() }) })
	return all / time.Duration(cores*items), err
}

// timed returns how long work takes once it is warm. It repeats quick work for a steady figure.
func timed(work func() error) (time.Duration, error) {
	if err := work(); err != nil {
		return 0, err
	}
	start := time.Now()
	for calls := time.Duration(1); ; calls++ {
		if err := work(); err != nil || time.Since(start) > 250*time.Millisecond {
			return time.Since(start) / calls, err
		}
	}
}

func (job Job) rehearse(ctx context.Context, key store.Key) (*Trained, error) {
	if trained, found, err := store.Load[*Trained](ctx, key); found || err != nil {
		return trained, err
	}
	job.Seed = 0
	unseeded, _ := job.key() // the same settings have made key
	all := ctx.Value(rehearsalKey{}).(rehearsal).timed
	if _, known := all[unseeded]; !known && all != nil {
		r, err := job.time(ctx)
		if err != nil {
			return nil, err
		}
		all[unseeded] = r
	}
	r := all[unseeded]
	Charge(ctx, Cost{"train " + job.Title, r.time, 4 * int64(r.weights.Count(""))})
	return &Trained{Key: key.Hash, Backend: job.Backend, Weights: r.weights}, nil
}

func (job Job) time(ctx context.Context) (r rehearsed, err error) {
	defer recoverAs(&err)
	images := job.Steps * job.Batch
	if job.Heavy {
		job.Batch = min(job.Batch, 2)
	}
	t, err := job.begin(ctx, checkpoint{})
	if err != nil {
		return r, err
	}
	defer t.end()
	each, err := timed(func() error { return t.advance(ctx) })
	if err != nil {
		return r, err
	}
	t.capture(t.variables)
	return rehearsed{t.weights(), each * time.Duration(images/job.Batch)}, nil
}
