package lab

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"cfrlab/internal/home"
	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
	"cfrlab/internal/store"
)

// KernelName is the name that notebooks ask for, and under which charts find ECharts.
const KernelName = "cfrlab"

// sourceHashDigits is how much of the hash of a source's path names its kernel's folder.
const sourceHashDigits = 8

// kernelSpec is the content of Jupyter's kernel.json.
type kernelSpec struct {
	Argv          []string          `json:"argv"`
	DisplayName   string            `json:"display_name"`
	Env           map[string]string `json:"env"`
	InterruptMode string            `json:"interrupt_mode"`
	Language      string            `json:"language"`
}

// writeKernel registers the kernel in a Jupyter data folder, and returns that folder.
// Each copy of the library's source has its own, so that two clones do not share a kernel.
func (l *Lab) writeKernel(ctx context.Context, goRoot string) (string, error) {
	tools, err := GoTools(l.source).Ensure(ctx)
	if err != nil {
		return "", err
	}
	echarts, err := setup.ECharts.Read(ctx)
	if err != nil {
		return "", err
	}
	spec, err := json.MarshalIndent(kernelSpec{
		Argv:          []string{filepath.Join(tools, "gonb"), "--kernel", "{connection_file}", "-go_work=" + l.source},
		DisplayName:   "Go (cfrlab)",
		Env:           l.kernelEnvironment(tools, goRoot),
		InterruptMode: "message",
		Language:      "go",
	}, "", "  ")
	if err != nil {
		return "", err
	}
	dataDir, err := home.Path("jupyter", "kernels-"+store.Hash([]byte(l.source))[:sourceHashDigits])
	if err != nil {
		return "", err
	}
	kernelDir := filepath.Join(dataDir, "kernels", KernelName)
	if err := safefile.Write(filepath.Join(kernelDir, "echarts.min.js"), echarts); err != nil {
		return "", err
	}
	return dataDir, safefile.Write(filepath.Join(kernelDir, "kernel.json"), spec)
}

// kernelEnvironment makes cells build offline, with the pinned toolchain and tools.
// CFRLAB_PYTHON names the lab's own Python, which has NumPy. It stays off the PATH,
// so that a command in a cell that says python still gets the user's, with their packages.
// CFRLAB_EXAMPLES names the folder of the example programs.
func (l *Lab) kernelEnvironment(tools, goRoot string) map[string]string {
	path := []string{tools, filepath.Join(goRoot, "bin"), "${PATH}"}
	env := map[string]string{
		"PATH":            strings.Join(path, string(os.PathListSeparator)),
		"GOPROXY":         "off",
		"CFRLAB_PYTHON":   filepath.Join(l.python, "bin", "python"),
		"CFRLAB_EXAMPLES": filepath.Join(l.source, "examples"),
	}
	for _, setting := range goSettings {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	return env
}
