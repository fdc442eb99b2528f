package lab

import "syscall"

// detached keeps Ctrl-C from reaching Jupyter as well as us: told twice to stop,
// it quits without stopping its kernels. It is still told if we are killed.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
