package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// run runs one of Slurm's programs, and returns what it prints and what it logs.
func run(ctx context.Context, stdin, program string, args ...string) (output, log string, err error) {
	var printed, logged strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &printed
	cmd.Stderr = &logged
	// A user's own defaults for these two programs would hide some of our jobs, or ask before each is cancelled.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "SQUEUE_") || strings.HasPrefix(setting, "SCANCEL_")
	})
	err = cmd.Run()
	log = strings.TrimSpace(logged.String())
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return "", log, fmt.Errorf("%s failed: %s", program, log)
	}
	if err != nil {
		return "", "", fmt.Errorf("%w: run this on a machine that can submit Slurm jobs", err)
	}
	return strings.TrimSpace(printed.String()), log, nil
}

// onCluster returns a copy of args that ends by naming the clusters, if there are any. The last such option counts.
func onCluster(clusters string, args []string) []string {
	if clusters == "" {
		return slices.Clone(args)
	}
	return append(slices.Clone(args), "--clusters="+clusters)
}
