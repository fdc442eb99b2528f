package lab

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/internal/home"
	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
	"cfrlab/internal/store"
	"cfrlab/internal/version"
	"cfrlab/lib/guard"
)

// KernelName is the name that notebooks ask for, and under which charts find ECharts.
const KernelName = "cfrlab"

// specFile tells Jupyter how to start a kernel.
const specFile = "kernel.json"

// sourceHashDigits is how much of the hash of the source's and the binary's paths names their kernel's folder.
const sourceHashDigits = 8

// kernelSpec is the content of [specFile].
type kernelSpec struct {
	Argv          []string          `json:"argv"`
	DisplayName   string            `json:"display_name"`
	Env           map[string]string `json:"env"`
	InterruptMode string            `json:"interrupt_mode"`
	Language      string            `json:"language"`
}

// commandFolder is the folder with cfrlab, within the Jupyter data folder that [Lab.writeKernel] makes.
const commandFolder = "bin"

// writeKernel registers the kernel in a Jupyter data folder of the lab's own, and returns that folder.
// Each binary and copy of the library's source has its own, so that two clones do not share a kernel.
func (l *Lab) writeKernel(ctx context.Context) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	dataDir, err := home.Path("jupyter", "kernels-"+store.Hash([]byte(l.source + "\n" + self))[:sourceHashDigits])
	if err != nil {
		return "", err
	}
	// A link puts cfrlab on the PATH under that name, and without the other programs of its folder.
	command := filepath.Join(dataDir, commandFolder, "cfrlab")
	if err := os.MkdirAll(filepath.Dir(command), 0o777); err != nil {
		return "", err
	}
	if err := os.Symlink(self, command); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	files, err := l.kernelFiles(ctx, kernelDir(dataDir), command, nil)
	if err != nil {
		return "", err
	}
	for _, file := range files {
		if err := safefile.Write(file.Path, file.Data); err != nil {
			return "", err
		}
	}
	return dataDir, nil
}

// kernelDir is the kernel's folder within a Jupyter data folder.
func kernelDir(dataDir string) string { return filepath.Join(dataDir, "kernels", KernelName) }

// kernelFiles returns the content of a kernel's folder, dir. Jupyter serves the files there, so ECharts is one of them.
// command is the path of cfrlab, and settings are more variables for the cells, as NAME=VALUE.
func (l *Lab) kernelFiles(ctx context.Context, dir, command string, settings []string) ([]guard.File, error) {
	echarts, err := setup.ECharts.Read(ctx)
	if err != nil {
		return nil, err
	}
	spec, err := json.MarshalIndent(kernelSpec{
		Argv:          []string{command, "kernel", "run", l.source, "{connection_file}"},
		DisplayName:   "Go (cfrlab)",
		Env:           l.kernelEnvironment(command, settings),
		InterruptMode: "message",
		Language:      "go",
	}, "", "  ")
	return []guard.File{
		{Path: filepath.Join(dir, "echarts.min.js"), Data: echarts},
		{Path: filepath.Join(dir, specFile), Data: spec},
	}, err
}

// kernelEnvironment makes cells build offline, with the pinned toolchain and tools.
// CFRLAB_PYTHON names the lab's own Python, which has NumPy. It stays off the PATH,
// so that a command in a cell that says python still gets the user's, with their packages.
// CFRLAB_EXAMPLES names the folder of the example programs.
func (l *Lab) kernelEnvironment(command string, settings []string) map[string]string {
	own := []string{
		"PATH=" + pathList(filepath.Dir(command), l.tools, filepath.Join(l.goCopy.root, "bin")),
		"GOPROXY=off",
		"CFRLAB_PYTHON=" + filepath.Join(l.python, "bin", "python"),
		"CFRLAB_EXAMPLES=" + filepath.Join(l.source, "examples"),
		version.Variable + "=" + l.commit(),
	}
	env := map[string]string{}
	for _, setting := range slices.Concat(own, l.goCopy.settings(), settings) {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = strings.ReplaceAll(value, "$", "$$") // Jupyter replaces $NAME by a variable, and $$ by $
	}
	env["PATH"] = pathList(env["PATH"], "${PATH}")
	return env
}

func pathList(folders ...string) string { return strings.Join(folders, string(os.PathListSeparator)) }
