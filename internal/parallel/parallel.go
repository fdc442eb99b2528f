// Package parallel spreads independent pieces of work over the cores. Start with [For].
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// For calls work(0) to work(n-1), as many at once as there are cores. After the first error, or when ctx ends,
// it starts no more calls, waits for those that are running, and returns that error.
func For(ctx context.Context, n int, work func(i int) error) error { return AtMost(ctx, n, n, work) }

// AtMost is [For] with no more than the given number of calls at once.
func AtMost(ctx context.Context, calls, n int, work func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	takeNext := func() int { return int(taken.Add(1)) - 1 }
	workers := min(n, max(calls, 1), runtime.GOMAXPROCS(0))
	for range workers {
		group.Go(func() error {
			for i := takeNext(); i < n; i = takeNext() {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := work(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Map is [For] with the results collected in order.
func Map[T any](ctx context.Context, n int, work func(i int) (T, error)) ([]T, error) {
	results := make([]T, n)
	err := For(ctx, n, func(i int) (err error) {
		results[i], err = work(i)
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}
