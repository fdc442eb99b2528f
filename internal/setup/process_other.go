//go:build !linux

package setup

import "os/exec"

func depend(*exec.Cmd) {}
