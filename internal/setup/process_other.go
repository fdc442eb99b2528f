//go:build !linux

package setup

import "syscall"

func dependent() *syscall.SysProcAttr { return nil }
