// Package nbcheck runs notebooks without a browser, and names the first cell that fails.
//
// Read run.go first.
package nbcheck

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"cfrlab/internal/lab"
	"cfrlab/internal/notebook"
	"cfrlab/internal/setup"
	"cfrlab/lib/guard"
)

// Run executes a notebook in a fresh kernel, in its own folder, and returns an
// error if any cell fails or outlasts timeout. If save is set, a notebook that
// passes is written back with its new outputs, unless its file was changed meanwhile.
func Run(ctx context.Context, l *lab.Lab, path string, timeout time.Duration, save bool) error {
	original, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if _, err := notebook.Parse(original); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	scratch, err := os.MkdirTemp("", "cfrlab-check")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	result := filepath.Join(scratch, "executed.ipynb")
	cmd := l.Command(ctx, "jupyter-execute", absolute, "--output="+result, "--allow-errors",
		"--kernel_name="+lab.KernelName, fmt.Sprintf("--timeout=%.0f", max(1, timeout.Seconds())))
	cmd.Env = append(cmd.Env, "JPY_SESSION_NAME="+absolute) // as JupyterLab names the notebook to its kernel
	if err := setup.Run(ctx, cmd); err != nil {
		return fmt.Errorf("%s did not run to its end: %w", path, err)
	}
	executed, err := os.ReadFile(result)
	if err != nil {
		return err
	}
	if err := firstFailure(executed); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if save {
		return guard.Edit(path, original, executed)
	}
	return nil
}
