package lab

import "syscall"

// ownProcessGroup keeps Ctrl-C from reaching Jupyter directly. With cfrlab's own signal it would get two,
// and then it quits without stopping its kernels. If cfrlab is killed, the system sends Jupyter SIGTERM.
func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
