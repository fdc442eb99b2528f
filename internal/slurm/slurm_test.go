package slurm

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

func TestPendingTasksAreSubmittedAgainAfterAFailedOne(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	for program, script := range map[string]string{
		"squeue":  `printf 'p.train 7 0 RUNNING\np.grid 8 0 PENDING\nmy job 9 N/A RUNNING\n'`,
		"scancel": `echo scancel "$@" >> calls`,
		"sbatch":  `echo sbatch "$@" >> calls; cat > script; echo "10;cluster"`,
	} {
		testkit.OK(t, os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\n"+script+"\n"), 0o777))
	}
	p := Pipeline{
		Name:    "p",
		Stages:  []Stage{{Name: "train", Done: []bool{false, true, false}}, {Name: "grid", Done: []bool{false}}},
		Command: []string{"echo", "it's $HOME"},
		Environ: []string{"A=b c"},
		Logs:    "logs",
	}
	queue := testkit.Must(Queue(t.Context()))["p"]
	testkit.Holds(t, strings.Join(strings.Fields(p.Status(queue).String()), " "), "train 1 1 0 1 grid 0 0 1 0")
	if submitted := testkit.Must(p.Submit(t.Context(), queue)); submitted != 2 {
		t.Errorf("it submitted %d tasks, want 2", submitted)
	}
	calls := string(testkit.Must(os.ReadFile("calls")))
	testkit.Holds(t, calls, "p.train --array=2 ", "scancel 8_0\n", "p.grid --array=0 ", "afterok:7_0:10 ")

	t.Setenv("SLURM_ARRAY_TASK_ID", "3")
	testkit.Holds(t, string(testkit.Must(exec.Command("sh", "script").Output())), "it's $HOME --task=grid:3\n")
}
