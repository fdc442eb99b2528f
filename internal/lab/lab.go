// Package lab sets up and starts a private JupyterLab with a GoNB kernel whose cells can import the library.
//
// Read lab.go first. source.go finds the library and the course, kernel.go registers the kernel,
// and serve.go starts the server. install.go registers the kernel with a Jupyter that is not cfrlab's own.
package lab

import (
	"context"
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

// stopTimeout is how long Jupyter has to stop its kernels before it is killed.
const stopTimeout = 15 * time.Second

// jupyterFolders are the variables that keep Jupyter from reading or writing the files of the user's own Jupyter.
var jupyterFolders = []string{
	"JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR",
	"JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR", "IPYTHONDIR",
}

// pageConfig turns off the debugger, which GoNB lacks, and the announcements, which ask to fetch news.
const pageConfig = `{"disabledExtensions": {
	"@jupyterlab/debugger-extension": true,
	"@jupyterlab/apputils-extension:announcements": true
}}`

// notebookSettings wraps long lines of code.
const notebookSettings = `{"codeCellConfig": {"lineWrap": true}}`

// Lab is a JupyterLab that is ready to start.
type Lab struct {
	source     string         // the folder of the library that cells import
	inCheckout bool           // source is a clone, and not a copy unpacked from the binary
	python     string         // the folder of the private Python environment
	tools      string         // the folder of GoNB, goimports and gopls
	goCopy     goInstallation // what builds the cells
	environ    []string       // the environment of Jupyter's programs
}

// Find locates the library and the course, and installs nothing else: the lab can only list its [Lab.Course].
// It uses the clone that the working folder is in. Outside a clone it unpacks the embedded source.
func Find(ctx context.Context, embedded fs.FS) (l *Lab, err error) {
	l = &Lab{source: Checkout()}
	l.inCheckout = l.source != ""
	if !l.inCheckout {
		l.source, err = unpack(ctx, embedded)
	}
	return l, err
}

// Prepare is [Find], and also installs all that is missing to run notebooks.
func Prepare(ctx context.Context, embedded fs.FS) (l *Lab, err error) {
	if l, err = Find(ctx, embedded); err != nil {
		return nil, err
	}
	if err := l.installTools(ctx); err != nil {
		return nil, err
	}
	if err := l.buildLibrary(ctx); err != nil {
		return nil, err
	}
	kernels, err := l.writeKernel(ctx)
	if err != nil {
		return nil, err
	}
	jupyterDir, err := home.Path("jupyter")
	if err != nil {
		return nil, err
	}
	if err := writeSettings(jupyterDir); err != nil {
		return nil, err
	}
	l.environ, err = environment(jupyterDir, kernels)
	return l, err
}

// installTools installs the programs that notebooks need. It also fetches every module of the library:
// cells build offline, and GoNB's go get reads even those that no cell imports.
func (l *Lab) installTools(ctx context.Context) (err error) {
	if strings.Contains(l.source, ",") {
		return fmt.Errorf("GoNB cannot import %s: move it to a path with no comma", l.source)
	}
	if l.goCopy, err = findGo(ctx); err != nil {
		return err
	}
	if err := CheckCompiler(ctx); err != nil {
		return err
	}
	if l.python, err = setup.Jupyter.Ensure(ctx); err != nil {
		return err
	}
	if err := setup.Run(ctx, l.goCopy.command(ctx, l.source, "mod", "download")); err != nil {
		return fmt.Errorf("the library's modules cannot be fetched: %w", err)
	}
	l.tools, err = GoTools(l.source).Ensure(ctx)
	return err
}

// buildLibrary fills the build cache, which saves the first cell a minute.
func (l *Lab) buildLibrary(ctx context.Context) error {
	progress.Note(ctx, "building the library")
	build := l.goCopy.command(ctx, l.source, "build", "./lib/...", "./datasets/...", "./findings")
	if err := setup.Run(ctx, build); err != nil {
		return fmt.Errorf("the library in %s does not build: %w", l.source, err)
	}
	return nil
}

// writeSettings configures JupyterLab. It leaves the notebook settings alone once they exist, as a user may edit them.
func writeSettings(jupyterDir string) error {
	page := filepath.Join(jupyterDir, "jupyter_config_dir", "labconfig", "page_config.json")
	if err := safefile.Write(page, []byte(pageConfig)); err != nil {
		return err
	}
	settings := filepath.Join(jupyterDir,
		"jupyterlab_settings_dir", "@jupyterlab", "notebook-extension", "tracker.jupyterlab-settings")
	if _, err := os.Stat(settings); err == nil {
		return nil
	}
	return safefile.Write(settings, []byte(notebookSettings))
}

// environment keeps all of Jupyter's files in jupyterDir, and has it find its kernel in the data folder kernels.
func environment(jupyterDir, kernels string) ([]string, error) {
	environ := append(setup.PythonEnviron(), "JUPYTER_PATH="+kernels, "JUPYTER_CONFIG_PATH=", "PYTHONNOUSERSITE=1")
	// With this, the lab's terminal has cfrlab.
	environ = append(environ, "PATH="+pathList(filepath.Join(kernels, commandFolder), os.Getenv("PATH")))
	for _, variable := range jupyterFolders {
		environ = append(environ, variable+"="+filepath.Join(jupyterDir, strings.ToLower(variable)))
	}
	// These two are made absolute, because a cell runs in its notebook's folder.
	storeDir, err := store.Dir()
	return append(environ, "CFRLAB_HOME="+filepath.Dir(jupyterDir), "CFRLAB_STORE="+storeDir), err
}

// Command returns a program of the private Jupyter. When ctx ends, the program gets SIGTERM and stops its kernels.
func (l *Lab) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(l.python, "bin", program), args...)
	cmd.Env = l.environ
	cmd.WaitDelay = stopTimeout
	cmd.SysProcAttr = ownProcessGroup()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}
