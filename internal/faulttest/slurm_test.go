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

// startSlurm runs a cluster of one node until the test ends, on loopback and with a munge of its own.
func startSlurm(t *testing.T) {
	if _, err := exec.LookPath("slurmctld"); err != nil || os.Geteuid() != 0 {
		t.Skip("it needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
	}
	dir := testkit.Must(os.MkdirTemp("", "slurm")) //nolint:usetesting // munge needs every folder above its socket open to all
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	testkit.OK(t, os.Chmod(dir, 0o755))
	conf := strings.NewReplacer("DIR", dir, " | ", "\n").Replace(fmt.Sprintf(`ClusterName=test | SlurmctldHost=localhost(127.0.0.1) | SlurmctldPort=%d | SlurmdPort=%d
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny | AuthType=auth/munge | AuthInfo=socket=DIR/munge | SlurmUser=root
StateSaveLocation=DIR/state | SlurmdSpoolDir=DIR/spool | SlurmctldPidFile=DIR/ctld.pid | SlurmdPidFile=DIR/d.pid
SlurmctldLogFile=DIR/ctld.log | SlurmdLogFile=DIR/d.log | ProctrackType=proctrack/pgid | TaskPlugin=task/none | MpiDefault=none
SelectType=select/cons_tres | SelectTypeParameters=CR_CPU | SchedulerParameters=batch_sched_delay=0,sched_interval=1 | SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=%d | PartitionName=all Nodes=localhost Default=YES
`, freePort(), freePort(), min(2, runtime.NumCPU())))
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "slurm.conf"), []byte(conf), 0o644))
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "key"), []byte(rand.Text()+rand.Text()), 0o400))
	t.Setenv("SLURM_CONF", filepath.Join(dir, "slurm.conf"))
	for _, daemon := range []string{
		"munged --foreground --force --socket=DIR/munge --key-file=DIR/key --pid-file=DIR/munge.pid --seed-file=DIR/seed", "slurmctld -D", "slurmd -D -N localhost",
	} {
		// The daemons listen on the address of the host's name, so they get a namespace in which that is localhost.
		cmd := exec.Command("sh", "-c", "hostname localhost && exec "+strings.ReplaceAll(daemon, "DIR", dir))
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUTS}
		testkit.OK(t, cmd.Start())
		t.Cleanup(func() {
			_ = cmd.Process.Signal(syscall.SIGTERM)
			_ = cmd.Wait()
		})
		time.Sleep(500 * time.Millisecond)
	}
	t.Cleanup(func() {
		if _ = exec.Command("scancel", "--me").Run(); t.Failed() {
			logs, _ := exec.Command("tail", "-n", "15", dir+"/ctld.log", dir+"/d.log").CombinedOutput()
			t.Log(string(logs))
		}
	})
	until(t, "sinfo --noheader --format=%T", "idle")
}

// until waits for a command to print a match, and returns its first group.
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

func TestAStudyThroughSlurmWithACancelledTask(t *testing.T) {
	startSlurm(t)
	const line = "study --out o'$x%j --dataset scene --steps 300 --model scmvae,vae --seeds 2 --images 200 --kind fog,snow,contrast,pixelate"
	const cluster, queue, out = line + " --slurm --shards 2 --sbatch=--time=10", "squeue --noheader --array --format='%j %i %T'", "o'$x%j/"
	local, u := newUser(t), newUser(t)
	local.run(line)

	testkit.Holds(t, u.run(cluster), "submitted 14 tasks")
	testkit.Holds(t, u.run(cluster), "submitted 0 tasks")
	testkit.OK(t, exec.Command("scancel", until(t, queue, `\.train (\d+_3) PENDING`)).Run())
	testkit.Holds(t, u.run(cluster), "submitted 10 tasks") // it, and all that waited for it
	testkit.OK(t, exec.Command("scancel", until(t, queue, `\.grid (\d+_7) PENDING`)).Run())
	until(t, queue, `^$`)
	testkit.Holds(t, strings.Join(strings.Fields(u.run(cluster+" --status")), " "), "train 4 0 0 0 grid 7 0 0 1 merge 0 0 0 1")

	before := u.finished()
	testkit.Holds(t, u.run(cluster), "submitted 2 tasks")
	until(t, queue, `^$`)
	testkit.Holds(t, strings.Join(strings.Fields(u.run(cluster+" --status")), " "), "grid 8 0 0 0 merge 1 0 0 0")
	if u.keeps(before); u.read(out+"results.csv") != local.read(out+"results.csv") || u.read(out+"summary.json") != local.read(out+"summary.json") {
		t.Error("the results differ from a local run's")
	}
	testkit.Holds(t, u.run(cluster), "The papers' claims")
}
