package tasks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"cfrlab/internal/cuda"
	"cfrlab/internal/safefile"
	"cfrlab/internal/slurm"
	"cfrlab/lib/backend"
)

// Choice is the backend of a study's tasks. The backend is part of every key, so all tasks must have the same,
// and only a job can see its node's card. The first task to run therefore chooses, and writes its choice in a file.
type Choice struct {
	Backend backend.Name
	// Reason says why the job cannot use the GPU that it was given. It is empty if there is no such GPU.
	Reason string
}

// ReadChoice returns the choice in a file. Its backend is empty if no task has run yet.
func ReadChoice(path string) (Choice, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Choice{}, nil
	}
	name, reason, _ := strings.Cut(string(text), "\n")
	return Choice{Backend: backend.Name(name), Reason: strings.TrimSpace(reason)}, err
}

// Choose returns the choice in a file, or else makes it from what this job has been given.
func Choose(ctx context.Context, path string) (Choice, error) {
	unlock, err := safefile.Lock(ctx, path, "choice of a backend")
	if err != nil {
		return Choice{}, err
	}
	defer unlock()
	choice, err := ReadChoice(path)
	if err != nil || choice.Backend != "" {
		return choice, err
	}
	choice.Backend = backend.OnCPU() // a node may show cards that belong to other jobs
	if slurm.GaveGPU() {
		choice = chooseWithGPU()
	}
	return choice, safefile.Write(path, fmt.Appendln(nil, string(choice.Backend)+"\n"+choice.Reason))
}

func chooseWithGPU() Choice {
	if _, err := cuda.Find(); err != nil {
		return Choice{Backend: backend.OnCPU(), Reason: err.Error()}
	}
	return Choice{Backend: backend.CUDA}
}

// String says which backend the tasks have, and why.
func (c Choice) String() string {
	if c.Reason == "" {
		return fmt.Sprintf("The jobs run on the %s backend.", c.Backend)
	}
	return fmt.Sprintf("The jobs run on the %s backend, though they were given a GPU: %s.", c.Backend, c.Reason)
}
