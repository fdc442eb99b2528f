package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"cfrlab/internal/home"
	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
	"cfrlab/internal/store"
	"cfrlab/lib/progress"
)

// KernelName is the name that notebooks ask for, and under which charts find ECharts.
const KernelName = "cfrlab"

// Lab is a JupyterLab that is ready to start.
type Lab struct {
	source     string // the library that cells import
	inCheckout bool
	python     string // the private environment
	environ    []string
}

// Find returns a lab that can only list its course: that of the clone that the working
// folder is in or, outside one, of the embedded source.
func Find(ctx context.Context, embedded fs.FS) (l *Lab, err error) {
	l = &Lab{source: Checkout()}
	if l.inCheckout = l.source != ""; !l.inCheckout {
		l.source, err = unpack(ctx, embedded)
	}
	return l, err
}

// Prepare is [Find], and installs what is missing. Cells import the library beside the course.
func Prepare(ctx context.Context, embedded fs.FS) (l *Lab, err error) {
	if l, err = Find(ctx, embedded); err != nil {
		return nil, err
	}
	if strings.Contains(l.source, ",") {
		return nil, fmt.Errorf("GoNB cannot import %s: move it to a path with no comma", l.source)
	}
	goRoot, err := GoRoot(ctx)
	if err != nil {
		return nil, err
	}
	if err := CheckCompiler(ctx); err != nil {
		return nil, err
	}
	if l.python, err = setup.Jupyter.Ensure(ctx); err != nil {
		return nil, err
	}
	// Cells build offline, and their go get reads even the modules that no cell imports. A warm build cache spares the first cell a minute.
	progress.Note(ctx, "building the library")
	if err := goCommand(ctx, l.source, "mod", "download"); err != nil {
		return nil, fmt.Errorf("the library's modules cannot be fetched: %w", err)
	}
	if err := goCommand(ctx, l.source, "build", "./lib/...", "./datasets/...", "./findings"); err != nil {
		return nil, fmt.Errorf("the library in %s does not build: %w", l.source, err)
	}
	kernels, err := l.writeKernel(ctx, goRoot)
	if err != nil {
		return nil, err
	}
	state, err := home.Path("jupyter")
	if err != nil {
		return nil, err
	}
	// Jupyter reads and writes nothing of the user's own Jupyter.
	l.environ = append(setup.PythonEnviron(), "JUPYTER_PATH="+kernels, "JUPYTER_CONFIG_PATH=", "PYTHONNOUSERSITE=1")
	for _, folder := range []string{"JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR", "IPYTHONDIR"} {
		l.environ = append(l.environ, folder+"="+filepath.Join(state, strings.ToLower(folder)))
	}
	// GoNB has no debugger, and the announcements would ask the user about fetching news.
	const page = `{"disabledExtensions": {"@jupyterlab/debugger-extension": true, "@jupyterlab/apputils-extension:announcements": true}}`
	if err := safefile.Write(filepath.Join(state, "jupyter_config_dir", "labconfig", "page_config.json"), []byte(page)); err != nil {
		return nil, err
	}
	// The first settings of a new home wrap long lines of code. The user's own are never replaced.
	settings := filepath.Join(state, "jupyterlab_settings_dir", "@jupyterlab", "notebook-extension", "tracker.jupyterlab-settings")
	if _, absent := os.Stat(settings); absent != nil {
		if err := safefile.Write(settings, []byte(`{"codeCellConfig": {"lineWrap": true}}`)); err != nil {
			return nil, err
		}
	}
	// Cells run in their notebook's folder, where a relative path would name another place.
	storeDir, err := store.Dir()
	l.environ = append(l.environ, "CFRLAB_HOME="+filepath.Dir(state), "CFRLAB_STORE="+storeDir)
	return l, err
}

// writeKernel registers the kernel in a Jupyter data folder of this source's own, and returns that.
func (l *Lab) writeKernel(ctx context.Context, goRoot string) (string, error) {
	tools, err := GoTools(l.source).Ensure(ctx)
	if err != nil {
		return "", err
	}
	script, err := setup.ECharts.Read(ctx)
	if err != nil {
		return "", err
	}
	env := map[string]string{
		"PATH":    strings.Join([]string{tools, filepath.Join(goRoot, "bin"), "${PATH}"}, string(os.PathListSeparator)),
		"GOPROXY": "off",
	}
	for _, setting := range goSettings {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	spec, err := json.MarshalIndent(map[string]any{
		"argv":         []string{filepath.Join(tools, "gonb"), "--kernel", "{connection_file}", "-go_work=" + l.source},
		"display_name": "Go (cfrlab)", "language": "go", "interrupt_mode": "message", "env": env,
	}, "", "  ")
	if err != nil {
		return "", err
	}
	data, err := home.Path("jupyter", "kernels-"+store.Hash([]byte(l.source))[:8])
	if err != nil {
		return "", err
	}
	kernel := filepath.Join(data, "kernels", KernelName)
	if err := safefile.Write(filepath.Join(kernel, "echarts.min.js"), script); err != nil {
		return "", err
	}
	return data, safefile.Write(filepath.Join(kernel, "kernel.json"), spec)
}

// Command returns a program of the private Jupyter, which ctx ends gently so that it stops its kernels.
func (l *Lab) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(l.python, "bin", program), args...)
	cmd.Env, cmd.WaitDelay, cmd.SysProcAttr = l.environ, 15*time.Second, detached()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}
