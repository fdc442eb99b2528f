// Package parallel spreads independent work over the cores.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// For calls work(0) to work(n-1). It stops at the first error, or when ctx ends.
func For(ctx context.Context, n int, work func(i int) error) error { return AtMost(ctx, n, n, work) }

// AtMost is [For] with no more than the given number of calls at once.
func AtMost(ctx context.Context, calls, n int, work func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(n, max(calls, 1), runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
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
