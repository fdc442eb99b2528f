//go:build faults && linux

package faulttest

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"cfrlab/internal/testkit"
)

func freePort() int {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	return listener.Addr().(*net.TCPAddr).Port
}

// slurmConf describes a cluster of one node. Its arguments are a folder, two free ports and the number of cores.
const slurmConf = `ClusterName=test
SlurmUser=root
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[2]d
SlurmdPort=%[3]d
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthType=auth/munge
AuthInfo=socket=%[1]s/munge
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/ctld.pid
SlurmdPidFile=%[1]s/d.pid
SlurmctldLogFile=%[1]s/ctld.log
SlurmdLogFile=%[1]s/d.log
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=%[4]d
PartitionName=all Nodes=localhost Default=YES
`

// queue is the command that lists each task's name, number and state.
const queue = "squeue --noheader --array --format='%j %i %T'"

// startSlurm runs a cluster of one node until the test ends, on loopback and with a munge of its own.
func startSlurm(t *testing.T) {
	if _, err := exec.LookPath("slurmctld"); err != nil || os.Geteuid() != 0 {
		t.Skip("it needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
	}
	// munge needs every folder above its socket to be open to all, and those of t.TempDir are not.
	dir := testkit.Must(os.MkdirTemp("", "slurm")) //nolint:usetesting // see above
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	testkit.OK(t, os.Chmod(dir, 0o755))
	conf := fmt.Sprintf(slurmConf, dir, freePort(), freePort(), min(2, runtime.NumCPU()))
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "slurm.conf"), []byte(conf), 0o644))
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "key"), []byte(rand.Text()+rand.Text()), 0o400))
	t.Setenv("SLURM_CONF", filepath.Join(dir, "slurm.conf"))

	const munge = "munged --foreground --force" +
		" --socket=%[1]s/munge --key-file=%[1]s/key --pid-file=%[1]s/munge.pid --seed-file=%[1]s/seed"
	startDaemon(t, fmt.Sprintf(munge, dir))
	startDaemon(t, "slurmctld -D")
	startDaemon(t, "slurmd -D -N localhost")
	t.Cleanup(func() {
		_ = exec.Command("scancel", "--me").Run()
		if t.Failed() {
			logs, _ := exec.Command("tail", "-n", "15", dir+"/ctld.log", dir+"/d.log").CombinedOutput()
			t.Log(string(logs))
		}
	})
	until(t, "sinfo --noheader --format=%T", "idle")
}

// startDaemon runs a command until the test ends.
func startDaemon(t *testing.T, command string) {
	// The daemons listen on the address of the host's name, so they get a namespace in which that is localhost.
	cmd := exec.Command("sh", "-c", "hostname localhost && exec "+command)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUTS}
	testkit.OK(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	time.Sleep(500 * time.Millisecond)
}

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
	testkit.Holds(t, u.run(cluster), "The papers' claims")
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
