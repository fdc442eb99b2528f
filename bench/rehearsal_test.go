//go:build gpu

package main

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/posed"
)

// kit runs the programs of make gpu-kit as on a GPU machine: outside the clone, with no Go and an empty home.
type kit struct {
	dir     string
	environ []string
}

func unpackKit(t *testing.T) kit {
	dir := t.TempDir()
	testkit.OK(t, exec.Command("tar", "-C", dir, "-xzf", "../dist/gpu-kit.tar.gz").Run())
	bare := []string{"PATH=" + dir, "CFRLAB_HOME=" + filepath.Join(dir, "home"), "HF_HUB_OFFLINE=1"}
	return kit{dir: dir, environ: slices.Concat(posed.Card(t), bare)}
}

func (k kit) run(program string, args ...string) (string, error) {
	cmd := exec.Command(filepath.Join(k.dir, "gpu-kit", program), args...)
	cmd.Dir = k.dir
	cmd.Env = k.environ
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func TestTheChecksAndTimings(t *testing.T) {
	python := testkit.Must(exec.LookPath(cmp.Or(os.Getenv("PYTHON"), "python3")))
	k := unpackKit(t)
	output, err := k.run("cfrlab-bench", "-gpu", "-rehearsal", "-python", python)
	t.Log(output)
	testkit.OK(t, err)
	testkit.Holds(t, output, "`paper` grid, N = 4 | cuda-tf32 |", "trains correctly", "the same weights twice")
	if _, err := os.Stat(filepath.Join(k.dir, "home", "tools")); err == nil {
		t.Error("it installed something")
	}
}

func TestAPaperModelTrainsInStretches(t *testing.T) {
	k := unpackKit(t)
	k.environ = append(k.environ, "CFRLAB_STEP_LIMIT=60")
	all := ""
	for range 20 {
		output, err := k.run("cfrlab", strings.Fields("train --profile paper --for 30s")...)
		all += output
		if exit, failed := errors.AsType[*exec.ExitError](err); !failed || exit.ExitCode() != 75 {
			break
		}
	}
	t.Log(all)
	testkit.Holds(t, all, "the time of --for is up", "going on from step", "weights, cuda backend")
}
