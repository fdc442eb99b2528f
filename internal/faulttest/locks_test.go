//go:build faults && linux

package faulttest

import (
	"os/exec"
	"testing"

	"cfrlab/internal/testkit"
)

func TestAFileSystemThatRefusesLocksIsNamedWithACure(t *testing.T) {
	strace, err := exec.LookPath("strace")
	if err != nil {
		t.Skip("it needs strace")
	}
	for failure, cure := range map[string]string{"ENOSYS": "Lustre needs", "ENOLCK": "lockd", "EBADF": "umask 002"} {
		u := newUser(t)
		for _, line := range []string{"train --dataset scene --steps 1", "doctor"} {
			cmd := u.command(line)
			cmd.Path = strace
			cmd.Args = append([]string{strace, "-f", "-o", u.path("trace"), "--seccomp-bpf",
				"-e", "trace=flock", "-e", "inject=flock:error=" + failure}, cmd.Args...)
			output, err := cmd.CombinedOutput()
			testkit.Fails(t, err, "exit status 1")
			testkit.Holds(t, string(output), "cannot lock "+u.store, cure)
		}
	}
}
