package setup

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// errorTailLines is how much of a failed program's output is in the error.
const errorTailLines = 8

// fullDisk has the errors of a disk or a quota that is full.
var fullDisk = []error{syscall.ENOSPC, syscall.EDQUOT}

// Run runs a command, which must have been made with ctx, and puts the end of its output in the error if it fails.
// If the output speaks of a full disk, the error is one of that kind.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	name := filepath.Base(cmd.Path)
	if cmd.SysProcAttr == nil {
		stopWithParent(cmd)
	}
	output, err := cmd.CombinedOutput()
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	text := strings.TrimSpace(string(output))
	lines := strings.Split(text, "\n")
	tail := strings.Join(lines[max(0, len(lines)-errorTailLines):], "\n")
	for _, cause := range fullDisk {
		if strings.Contains(strings.ToLower(text), cause.Error()) {
			return fmt.Errorf("%s failed\n%s\n%w", name, tail, cause)
		}
	}
	return fmt.Errorf("%s failed (%w)\n%s", name, err, tail)
}

// blameNetwork adds the usual cause to the error of a download, unless it is known to have another.
func blameNetwork(err error, advice string) error {
	if err == nil {
		return nil
	}
	for _, cause := range append([]error{context.Canceled}, fullDisk...) {
		if errors.Is(err, cause) {
			return err
		}
	}
	return fmt.Errorf("%w\nthe first run needs the network%s", err, advice)
}
