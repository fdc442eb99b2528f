package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

// errStretchOver ends a command whose time is up before its work is done.
var errStretchOver = errors.New("the time of --for is up: finished work is kept, and the same command goes on from it")

// addStretchFlag adds --for to a command that has its RunE. When the time is up, it stops as on an interrupt.
func addStretchFlag(cmd *cobra.Command) {
	var stretch time.Duration
	cmd.Flags().DurationVar(&stretch, "for", 0,
		"stop after this long, as in 9m, and exit with 75; the same command goes on from there")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if stretch < 0 {
			return fmt.Errorf("--for takes a time above 0, not %v", stretch)
		}
		if stretch == 0 {
			return run(cmd, args)
		}
		ctx, stop := context.WithCancelCause(cmd.Context())
		defer stop(nil)
		timer := time.AfterFunc(stretch, func() { stop(errStretchOver) })
		defer timer.Stop()
		cmd.SetContext(ctx)
		err := run(cmd, args)
		if errors.Is(err, context.Canceled) {
			return context.Cause(ctx)
		}
		return err
	}
}
