package setup

import (
	"os/exec"
	"syscall"
)

// depend has an installer die with us, or it would go on writing while the next run starts afresh.
// The kernel tells only our own child, and venv and go have children too, so a shell passes it on to them all.
func depend(cmd *exec.Cmd) {
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `trap 'kill -KILL 0' TERM; "$@" & wait $!`, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
}
