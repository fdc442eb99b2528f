package setup

import (
	"os/exec"
	"syscall"
)

// killGroupOnTerm runs its arguments as a command, and kills its whole process group when it gets SIGTERM.
const killGroupOnTerm = `trap 'kill -KILL 0' TERM; "$@" & wait $!`

// stopWithParent makes an installer end when cfrlab does. Otherwise it would go on writing during the next run.
// Linux signals only a direct child, and installers have children of their own, so a shell passes the signal on.
func stopWithParent(cmd *exec.Cmd) {
	cmd.Args = append([]string{"sh", "-c", killGroupOnTerm, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/bin/sh"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
}
