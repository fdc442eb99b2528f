package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/posed"
)

// inNewProcess returns all that a line prints. A process asks NVIDIA's driver only once.
func inNewProcess(t *testing.T, settings []string, line string) (output string, err error) {
	cmd := exec.CommandContext(t.Context(), testkit.Must(os.Executable()), strings.Fields(line)...)
	cmd.Env = append(os.Environ(), settings...)
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}

func TestACardThatCannotRunCUDAIsPassedOverWithTheReason(t *testing.T) {
	home := t.TempDir()
	testkit.EmptyStore(t)
	machine := []string{
		posed.Driver(t), "CFRLAB_HOME=" + home, "CFRLAB_BACKEND=", "CUDA_VISIBLE_DEVICES=0", "CFRLAB_STEP_LIMIT=1",
	}
	for setting, reason := range map[string]string{
		"POSED_VERSION=12040":   "driver runs CUDA 12.4, and cfrlab needs 13.0",
		"POSED_CAPABILITY=70":   "compute capability 7.0",
		"POSED_STATUS=803":      "error 803: the posed reason",
		"CUDA_VISIBLE_DEVICES=": "no CUDA-capable device is detected",
	} {
		output, err := inNewProcess(t, append(machine, setting), "doctor --self-test cuda")
		testkit.Fails(t, err, "exit status 1")
		testkit.Holds(t, output, "the cuda backend does not start", reason)
	}
	if _, err := os.Stat(filepath.Join(home, "tools")); err == nil {
		t.Error("something was installed for a card that cannot run it")
	}

	output, err := inNewProcess(t, append(machine, "POSED_VERSION=12040"), "train --dataset scene")
	testkit.OK(t, err)
	if strings.Count(output, "The GPU is not used: NVIDIA's driver runs CUDA 12.4") != 1 {
		t.Error(output)
	}
}

func TestAPosedCardCompilesEachProgramOnce(t *testing.T) {
	store := testkit.EmptyStore(t)
	dumps := filepath.Join(t.TempDir(), "dumps")
	card := append(posed.Card(t), "XLA_FLAGS=--xla_dump_to="+dumps)
	// compiled runs the self-test, and returns the programs that reached XLA's compiler.
	compiled := func(backend string) (programs string) {
		testkit.OK(t, os.RemoveAll(dumps))
		output, err := inNewProcess(t, card, "doctor --self-test "+backend)
		testkit.Holds(t, output, "trains correctly")
		testkit.OK(t, err)
		for _, path := range testkit.Must(filepath.Glob(filepath.Join(dumps, "*before_optimizations.txt"))) {
			programs += read(path)
		}
		return programs
	}
	inFloat32 := func(programs string) (all, exact int) {
		for line := range strings.Lines(programs) {
			if strings.Contains(line, " convolution(") || strings.Contains(line, " dot(") {
				all++
				exact += strings.Count(line, "operand_precision={highest,highest}")
			}
		}
		return all, exact
	}

	first := compiled("cuda")
	testkit.Holds(t, first, " convolution(")
	if all, exact := inFloat32(first); exact != all {
		t.Errorf("only %d of %d products are in full float32", exact, all)
	}
	if compiled("cuda") != "" {
		t.Error("a second process compiled again")
	}
	if all, exact := inFloat32(compiled("cuda-tf32")); all == 0 || exact != 0 {
		t.Errorf("under TF32, %d of %d products are in full float32", exact, all)
	}
	for _, path := range testkit.Must(filepath.Glob(filepath.Join(store, "compiled", "*"))) {
		testkit.OK(t, os.Truncate(path, 100))
	}
	if compiled("cuda") == "" {
		t.Error("damaged programs were not compiled again")
	}
}

func TestTrainingInStretchesGivesTheSameModel(t *testing.T) {
	const line = "train --dataset scene --steps 60 --json"
	t.Setenv("CFRLAB_STEP_LIMIT", "60")
	testkit.EmptyStore(t)
	whole := succeed(t, line)

	testkit.EmptyStore(t)
	var statuses []int
	for _, stretch := range []string{"1ms", "300ms", "1h"} {
		stdout, _, status := execute(t, line+" --for "+stretch)
		statuses = append(statuses, status)
		if status == 0 && stdout != whole {
			t.Errorf("in stretches the card is %s, want %s", stdout, whole)
		}
	}
	if statuses[0] != statusUnfinished || statuses[2] != 0 || slices.Contains(statuses, statusFailed) {
		t.Errorf("the stretches exit with %v", statuses)
	}
}
