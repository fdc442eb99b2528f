package slurm

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Request is what jobs would ask of Slurm, as sbatch itself reads the options and its SBATCH_ variables.
type Request struct {
	options []string
	defined map[string]string // the value of each option, by its long name
}

// definedOption matches a line of the list that sbatch --verbose starts with.
var definedOption = regexp.MustCompile(`(?m)^sbatch: ([a-z-]+) +: (.*)$`)

// try asks whether a job with these options would be taken. It submits nothing.
func try(ctx context.Context, options []string, more ...string) (log string, err error) {
	_, log, err = run(ctx, "", "sbatch", slices.Concat(options, more, []string{"--test-only", "--wrap=true"})...)
	return log, err
}

// Read has sbatch read the options.
func Read(ctx context.Context, options []string) (Request, error) {
	log, err := try(ctx, options, "--verbose")
	r := Request{options: options, defined: map[string]string{}}
	for _, match := range definedOption.FindAllStringSubmatch(log, -1) {
		r.defined[match[1]] = strings.TrimSpace(match[2])
	}
	// Slurm may refuse one more job, and still list those that it has. Submitting will report the refusal.
	if len(r.defined) > 0 {
		return r, nil
	}
	return r, err
}

func (r Request) has(options ...string) bool {
	return slices.ContainsFunc(options, func(name string) bool { return r.defined[name] != "" })
}

// GPU reports whether the jobs ask for one. Only a job can tell what it has been given: see [GaveGPU].
func (r Request) GPU() bool {
	resources := r.defined["gres"] + r.defined["tres-per-task"]
	return r.has("gpus", "gpus-per-node", "gpus-per-socket", "gpus-per-task", "ntasks-per-gpu") ||
		strings.Contains(resources, "gpu") || strings.Contains(resources, "shard")
}

// GaveGPU reports whether this process is in a job to which Slurm has given a GPU, or a share of one.
func GaveGPU() bool {
	return os.Getenv("SLURM_JOB_GPUS")+os.Getenv("SLURM_GPUS_ON_NODE")+os.Getenv("SLURM_SHARDS_ON_NODE") != ""
}

// WithResources returns the options, and adds cores and memory unless they ask for their own.
// It halves each until some node has that much, and leaves out one that no amount suits.
func (r Request) WithResources(ctx context.Context, cores, gibibytes int) []string {
	options := r.options
	if !r.has("cpus-per-task", "cpus-per-gpu", "exclusive") && !strings.Contains(r.defined["tres-per-task"], "cpu") {
		options = withMost(ctx, options, "--cpus-per-task=%d", cores)
	}
	if !r.has("mem", "mem-per-cpu", "mem-per-gpu") {
		options = withMost(ctx, options, "--mem=%dG", gibibytes)
	}
	return options
}

func withMost(ctx context.Context, options []string, format string, wanted int) []string {
	for amount := wanted; amount > 0; amount /= 2 {
		option := fmt.Sprintf(format, amount)
		if _, err := try(ctx, options, option); err == nil {
			return append(slices.Clone(options), option)
		}
	}
	return options
}
