//go:build !linux

package setup

import "os/exec"

// stopWithParent does nothing here: it relies on a signal that only Linux sends.
func stopWithParent(*exec.Cmd) {}
