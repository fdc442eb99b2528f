package lab

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cfrlab/lib/progress"
)

// Options says how to serve the lab.
type Options struct {
	Dir       string // the notebooks' folder; by default the clone's own, or ./cfrlab-notebooks
	IP        string // the address to listen on; by default loopback
	Port      int    // the first to try
	NoBrowser bool
}

// Serve runs JupyterLab until ctx ends, behind a new token. Its log, with the address, goes to log.
func (l *Lab) Serve(ctx context.Context, o Options, log io.Writer) error {
	switch {
	case o.Dir != "":
	case l.inCheckout:
		o.Dir = filepath.Join(l.source, "notebooks")
	default:
		o.Dir = "cfrlab-notebooks"
	}
	if err := l.copyCourse(o.Dir); err != nil {
		return err
	}
	args := []string{
		"--ServerApp.ip=" + cmp.Or(o.IP, "127.0.0.1"),
		"--ServerApp.port=" + strconv.Itoa(o.Port),
		"--ServerApp.root_dir=.",
		"--ServerApp.answer_yes=True",
		"--LabApp.default_url=/lab/tree/00-tour.ipynb",
		"--MappingKernelManager.default_kernel_name=" + KernelName,
		"--KernelSpecManager.allowed_kernelspecs=" + KernelName,
		// By default a terminal may run a login shell, which sets a new PATH without cfrlab.
		fmt.Sprintf(`--ServerApp.terminado_settings={"shell_command": [%q]}`, cmp.Or(os.Getenv("SHELL"), "sh")),
		// With these, JupyterLab makes no request to the network.
		"--LabApp.news_url=",
		"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
		"--LabApp.extension_manager=readonly",
		"--LanguageServerManager.autodetect=False",
	}
	if o.NoBrowser {
		args = append(args, "--no-browser")
	}
	if os.Geteuid() == 0 {
		args = append(args, "--allow-root")
	}
	cmd := l.Command(ctx, "jupyter-lab", args...)
	cmd.Dir = o.Dir
	cmd.Stdout = log
	cmd.Stderr = log
	// Jupyter makes and prints a token of its own only if none is set, and an empty one turns authentication off.
	setsToken := func(setting string) bool { return strings.HasPrefix(setting, "JUPYTER_TOKEN") }
	cmd.Env = slices.DeleteFunc(slices.Clone(cmd.Env), setsToken)
	progress.Note(ctx, "opening JupyterLab on %s; stop it with Ctrl-C", o.Dir)
	if err := cmd.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("JupyterLab stopped (%w): its log is above, and cfrlab doctor checks the set-up", err)
	}
	return nil
}
