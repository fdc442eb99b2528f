//go:build browser

package browsertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"cfrlab/internal/cells"
	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
)

// Each cell is a process, as in a kernel. The step limit is that of check --reduced, so the models and the
// measurements that TestCheckPassesTheCourse has stored are used again.
func TestTheReleasedCourseStillRuns(t *testing.T) {
	released := testkit.Must(cells.Read(filepath.Join(clone, "internal", "cells", "testdata", "released")))
	program, err := cells.Link(t.Context(), released, clone, t.TempDir())
	testkit.OK(t, err)
	for _, n := range released {
		t.Run(n.Name, func(t *testing.T) {
			dir := t.TempDir()
			for number := range n.Mains {
				cell := exec.CommandContext(t.Context(), program, n.Name, strconv.Itoa(number))
				cell.Dir = dir
				cell.Env = append(os.Environ(), engine.StepLimit+"="+reducedSteps)
				if output, err := cell.CombinedOutput(); err != nil {
					t.Fatalf("main %d: %v\n%s", number, err, output)
				}
			}
		})
	}
}
