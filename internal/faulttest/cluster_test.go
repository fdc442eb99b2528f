//go:build faults && linux

package faulttest

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"cfrlab/internal/testkit"
)

// slurmConf describes two nodes, of which only the second has a GPU. Its argument is a folder.
// The addresses exist only in the test's own network namespaces.
const slurmConf = `ClusterName=test
SlurmUser=root
SlurmctldHost=login(192.0.2.1)
AuthType=auth/munge
AuthInfo=socket=%[1]s/munge
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool-%%n
SlurmctldPidFile=%[1]s/ctld.pid
SlurmdPidFile=%[1]s/%%n.pid
SlurmctldLogFile=%[1]s/ctld.log
SlurmdLogFile=%[1]s/%%n.log
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node1 NodeAddr=192.0.2.2 CPUs=2 RealMemory=5000
NodeName=node2 NodeAddr=192.0.2.3 CPUs=2 RealMemory=5000 Gres=gpu:1
PartitionName=all Nodes=node1,node2 Default=YES
PartitionName=hidden Nodes=node1,node2 Hidden=YES
`

// hosts are in the order of their addresses.
var hosts = []string{"login", "node1", "node2"}

func namespace(host string) string { return fmt.Sprintf("cfrlab-%d-%s", os.Getpid(), host) }

func shell(t *testing.T, format string, args ...any) {
	t.Helper()
	if output, err := exec.Command("sh", "-ec", fmt.Sprintf(format, args...)).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// connectHosts gives each host a network namespace. A bridge in the login node's joins them, and nothing else.
func connectHosts(t *testing.T) {
	login := namespace(hosts[0])
	for i, host := range hosts {
		shell(t, "ip netns add %[1]s; ip -n %[1]s link set lo up", namespace(host))
		t.Cleanup(func() { shell(t, "ip netns delete %s", namespace(host)) })
		if i == 0 {
			shell(t, "ip -n %s link add eth0 type bridge", login)
		} else {
			shell(t, "ip -n %s link add %s up master eth0 type veth peer eth0 netns %s", login, host, namespace(host))
		}
		shell(t, "ip -n %[1]s address add 192.0.2.%d/24 dev eth0; ip -n %[1]s link set eth0 up", namespace(host), i+1)
	}
}

// startSlurm runs the cluster until the test ends, with a munge of its own.
// Slurm's commands then run on its login node, as root or as the user ID in SUBMIT_AS.
func startSlurm(t *testing.T) {
	if _, err := exec.LookPath("slurmctld"); err != nil || os.Geteuid() != 0 {
		t.Skip("it needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2")
	}
	// munge needs every folder above its socket to be open to all, and those of t.TempDir are not.
	dir := testkit.Must(os.MkdirTemp("", "slurm")) //nolint:usetesting // see above
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	testkit.OK(t, os.Chmod(dir, 0o755))
	write := func(name, content string, mode os.FileMode) {
		testkit.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(content), mode))
	}
	write("slurm.conf", fmt.Sprintf(slurmConf, dir), 0o644)
	write("gres.conf", "NodeName=node2 Name=gpu File=/dev/zero\n", 0o644)
	write("key", rand.Text()+rand.Text(), 0o400)
	for _, program := range []string{"sbatch", "squeue", "scancel", "sinfo"} {
		const script = "#!/bin/sh\nexec nsenter --net=/run/netns/%s --setuid=${SUBMIT_AS:-0} %s \"$@\"\n"
		write(program, fmt.Sprintf(script, namespace("login"), testkit.Must(exec.LookPath(program))), 0o755)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("SLURM_CONF", filepath.Join(dir, "slurm.conf"))

	connectHosts(t)
	const munge = "munged --foreground --force" +
		" --socket=%[1]s/munge --key-file=%[1]s/key --pid-file=%[1]s/munge.pid --seed-file=%[1]s/seed"
	startDaemon(t, "login", fmt.Sprintf(munge, dir))
	startDaemon(t, "login", "slurmctld -D")
	for _, node := range hosts[1:] {
		startDaemon(t, node, "slurmd -D")
	}
	t.Cleanup(func() {
		_ = exec.Command("scancel", "--me").Run()
		if t.Failed() {
			logs, _ := exec.Command("sh", "-c", "tail -n 15 "+dir+"/*.log").CombinedOutput()
			t.Log(string(logs))
		}
	})
	until(t, "sinfo --noheader --partition=all --format='%D %T'", "^2 idle\n")
}

// startDaemon runs a command on a host until the test ends.
func startDaemon(t *testing.T, host, command string) {
	// ip netns exec would mount a new /sys, without the control groups that slurmd looks for.
	script := "hostname " + host + " && exec " + command
	cmd := exec.Command("nsenter", "--net=/run/netns/"+namespace(host), "sh", "-c", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUTS}
	testkit.OK(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	time.Sleep(500 * time.Millisecond)
}

// finishedJobs lists the node, the cores and the memory of each task that has run.
func finishedJobs() string {
	listing := exec.Command("squeue", "--all", "--noheader", "--array", "--states=COMPLETED", "--format=%N %C %m")
	return strings.TrimSpace(string(testkit.Must(listing.Output())))
}
