//go:build faults && linux

package faulttest

import (
	"cmp"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/posed"
)

// queue is the command that lists each task's name, number and state.
const queue = "squeue --all --noheader --array --format='%j %i %T'"

// until waits for a command to print a match, and returns its last group.
func until(t *testing.T, command, pattern string) string {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		output, err := exec.Command("sh", "-c", command).CombinedOutput()
		if match := regexp.MustCompile(pattern).FindStringSubmatch(string(output)); match != nil && err == nil {
			return match[len(match)-1]
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s still prints %s", command, output)
		}
	}
}

// cancelPending cancels one task of a stage, once it is waiting in the queue.
func cancelPending(t *testing.T, stage string, task int) {
	t.Helper()
	id := until(t, queue, fmt.Sprintf(`\.%s (\d+_%d) PENDING`, stage, task))
	testkit.OK(t, exec.Command("scancel", id).Run())
}

func waitForEmptyQueue(t *testing.T) {
	t.Helper()
	until(t, queue, `^$`)
}

// status returns the table that --status prints for a line, without its padding.
func (u user) status(line string) string {
	return strings.Join(strings.Fields(u.run(line+" --status")), " ")
}

func TestAStudyThroughSlurmWithACancelledTask(t *testing.T) {
	startSlurm(t)
	const (
		out  = "o'$x%j" // with characters that the shell and sbatch give a meaning to
		line = "study --out " + out + " --dataset scene --steps 300 --model scmvae,vae --seeds 2" +
			" --images 200 --kind fog,snow,contrast,pixelate"
		cluster = line + " --slurm --shards 2 --sbatch=--time=10"
	)
	local, u := newUser(t), newUser(t)
	local.run(line)

	testkit.Holds(t, u.run(cluster), "submitted 14 tasks")
	testkit.Holds(t, u.run(cluster), "submitted 0 tasks")
	cancelPending(t, "train", 3)
	testkit.Holds(t, u.run(cluster), "submitted 10 tasks") // it, and all that waited for it
	cancelPending(t, "grid", 7)
	waitForEmptyQueue(t)
	testkit.Holds(t, u.status(cluster), "train 4 0 0 0 grid 7 0 0 1 merge 0 0 0 1")

	before := u.finished()
	testkit.Holds(t, u.run(cluster), "submitted 2 tasks")
	waitForEmptyQueue(t)
	testkit.Holds(t, u.status(cluster), "grid 8 0 0 0 merge 1 0 0 0")
	u.keeps(before)
	u.matches(local, out+"/results.csv", out+"/summary.json")
	testkit.Holds(t, u.run(cluster), "the report is")
	// Neither node has the 8 cores and 8 GiB that a job would like.
	testkit.Holds(t, finishedJobs(), "node1 2 4G", "node2 2 4G")
}

// smallStudy has four tasks.
const smallStudy = "study --out o --dataset scene --steps 20 --images 20 --kind fog --severity 3 --slurm"

func TestAJobFindsOutWhatItWasGiven(t *testing.T) {
	startSlurm(t)
	// Both nodes show a card to any job, as on a cluster that does not fence its devices.
	card := append(posed.Card(t), "CFRLAB_STEP_LIMIT=20")
	for _, c := range []struct{ option, setting, backend, note string }{
		{option: " --sbatch=-G1", backend: "cuda"},
		{setting: "SBATCH_GRES=gpu:1", backend: "cuda"},
		{option: " --sbatch=--comment=gpu:1", backend: "go"},
		{option: " --sbatch=-G1", setting: "POSED_VERSION=12040", backend: "go", note: "given a GPU: NVIDIA's driver"},
	} {
		u := newUser(t, append(card, cmp.Or(c.setting, "NOTHING="))...)
		testkit.Holds(t, u.run(smallStudy+c.option), "submitted 4 tasks")
		waitForEmptyQueue(t)
		testkit.Holds(t, u.read("o/summary.json"), `"backend": "`+c.backend+`"`)

		u.environ = append(u.environ, "CUDA_VISIBLE_DEVICES=") // the login node has no card
		testkit.Holds(t, u.status(smallStudy+c.option), "merge 1 0 0 0", "on the "+c.backend+" backend", c.note)
		testkit.Holds(t, u.run(smallStudy+c.option), "measured on the "+c.backend+" backend")
	}
}

func TestQueuedTasksOfAHiddenPartitionAreNotSubmittedTwice(t *testing.T) {
	startSlurm(t)
	u := newUser(t, "SUBMIT_AS=65534", "SQUEUE_PARTITION=all") // nothing is hidden from root
	const held = smallStudy + " --sbatch=--partition=hidden --sbatch=--hold"
	testkit.Holds(t, u.run(held), "submitted 4 tasks")
	testkit.Holds(t, u.run(held+" --sbatch=--time=5"), "submitted 0 tasks")
}

func TestAProgramIsStudiedThroughSlurmBesideABuiltInModel(t *testing.T) {
	startSlurm(t)
	const (
		line = "study --out o --dataset scene --steps 100 --model scmvae --program mine=./serve" +
			" --images 60 --kind fog,contrast --severity 2,4"
		cluster = line + " --slurm --shards 2 --sbatch=--time=10"
	)
	local, u := newUser(t), newUser(t)
	local.writeProgram("serve")
	u.writeProgram("serve")
	local.run(line)
	testkit.Holds(t, local.read("o/results.csv"), "scene,mine,", "scene,scmvae,")

	// One task has the features, and one merges. Each model has one for its quality card and two for its grid.
	testkit.Holds(t, u.run(cluster), "submitted 8 tasks")
	waitForEmptyQueue(t)
	u.matches(local, "o/results.csv", "o/summary.json")

	// The program's tasks cannot be known to be done, so they run again. They must find their results stored.
	before := u.finished()
	testkit.Holds(t, u.run(cluster), "submitted 4 tasks")
	waitForEmptyQueue(t)
	u.keeps(before)
	u.matches(local, "o/results.csv", "o/summary.json")
}
