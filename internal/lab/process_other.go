//go:build !linux

package lab

import "syscall"

// ownProcessGroup keeps Ctrl-C from reaching Jupyter directly: see process_linux.go.
func ownProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
