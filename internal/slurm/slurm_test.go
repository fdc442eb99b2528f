package slurm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

// mockSlurm moves into a new folder, and puts scripts on the PATH in place of Slurm's programs.
func mockSlurm(t *testing.T, scripts map[string]string) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	for program, script := range scripts {
		testkit.OK(t, os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\n"+script+"\n"), 0o777))
	}
}

func TestPendingTasksAreSubmittedAgainAfterAFailedOne(t *testing.T) {
	mockSlurm(t, map[string]string{
		"squeue":  `printf 'p.train 7 0 RUNNING\np.grid 8 0 PENDING\nmy job 9 N/A RUNNING\n'`,
		"scancel": `echo scancel "$@" >> calls`,
		"sbatch":  `echo sbatch "$@" >> calls; cat > script; echo 10`,
	})
	p := Pipeline{
		Name:    "p",
		Stages:  []Stage{{Name: "train", Done: []bool{false, true, false}}, {Name: "grid", Done: []bool{false}}},
		Command: []string{"echo", "it's $HOME"},
		Environ: []string{"A=b c"},
		Logs:    "logs",
	}
	queue := testkit.Must(Request{}.Queue(t.Context()))["p"]
	testkit.Holds(t, strings.Join(strings.Fields(p.Status(queue).String()), " "), "train 1 1 0 1 grid 0 0 1 0")
	if submitted := testkit.Must(p.Submit(t.Context(), queue)); submitted != 2 {
		t.Errorf("it submitted %d tasks, want 2", submitted)
	}
	calls := string(testkit.Must(os.ReadFile("calls")))
	testkit.Holds(t, calls, "p.train --array=2 ", "scancel 8_0\n", "p.grid --array=0 ", "afterok:7_0:10 ")

	t.Setenv("SLURM_ARRAY_TASK_ID", "3")
	testkit.Holds(t, string(testkit.Must(exec.Command("sh", "script").Output())), "it's $HOME --task=grid:3\n")
}

func TestAllJobsStayOnTheClusterThatHasTheFirst(t *testing.T) {
	t.Setenv("SQUEUE_PARTITION", "another")
	mockSlurm(t, map[string]string{
		"squeue": `case "$* $SQUEUE_PARTITION" in *--all*"--clusters=east,west ")
			printf 'CLUSTER: east\nCLUSTER: west\np.grid 8 0 PENDING\n'; esac`,
		"scancel": `echo scancel "$@" >> calls`,
		"sbatch": `case "$*" in *--test-only*) echo 'sbatch: clusters            : east,west' >&2; exit; esac
			echo sbatch "$@" >> calls; echo "10;west"`,
	})
	request := testkit.Must(Read(t.Context(), []string{"-Meast,west"}))
	p := Pipeline{
		Name: "p", Logs: "logs", Options: []string{"-Meast,west"},
		Stages: []Stage{{Name: "train", Done: []bool{false}}, {Name: "grid", Done: []bool{false}}},
	}
	testkit.Must(p.Submit(t.Context(), nil))
	calls := string(testkit.Must(os.ReadFile("calls")))
	testkit.Holds(t, calls, "-Meast,west --parsable --job-name=p.train", "--clusters=west --parsable --job-name=p.grid")

	testkit.Must(p.Submit(t.Context(), testkit.Must(request.Queue(t.Context()))["p"]))
	calls = string(testkit.Must(os.ReadFile("calls")))
	testkit.Holds(t, calls, "--clusters=west --parsable --job-name=p.train", "scancel 8_0 --clusters=west")
}

func TestResourcesAreAddedUnlessTheUserAsksForThem(t *testing.T) {
	// This cluster's nodes have four cores, and it does not count memory. It lists its options from a file.
	mockSlurm(t, map[string]string{
		"sbatch": `cat defined >&2; case "$*" in *--cpus-per-task=8*|*--mem=*) exit 1; esac`,
	})
	for defined, want := range map[string]string{
		"time                : 10":                 "--cpus-per-task=4 false",
		"gpus                : 1":                  "--cpus-per-task=4 true",
		"gres                : gres:gpu:a100:1":    "--cpus-per-task=4 true",
		"tres-per-task       : gres/gpu:1,cpu=2":   " true",
		"cpus-per-task       : 1":                  " false",
		"comment             : not --gpus or gpu:": "--cpus-per-task=4 false",
	} {
		testkit.OK(t, os.WriteFile("defined", []byte("sbatch: "+defined+"\n"), 0o666))
		request := testkit.Must(Read(t.Context(), nil))
		added := strings.Join(request.WithResources(t.Context(), 8, 8), " ")
		if got := fmt.Sprint(added, " ", request.GPU()); got != want {
			t.Errorf("%s gives %q, want %q", defined, got, want)
		}
	}
}
