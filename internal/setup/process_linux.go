package setup

import "syscall"

// dependent has an installer die with us, or it would go on writing while the next run starts afresh.
func dependent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
