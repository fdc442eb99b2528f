package setup

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var (
	//go:embed pins/jupyter.txt
	jupyterPins string
	//go:embed pins/frost.txt
	frostPins string
)

// Jupyter is a private Python environment with JupyterLab, nbclient, and NumPy for the course's Python program.
var Jupyter = Part{
	Name: "jupyter", Title: "JupyterLab", Pin: jupyterPins,
	Files:   []string{"bin/jupyter-lab", "bin/jupyter-execute"},
	Install: func(ctx context.Context, dir string) error { return InstallPython(ctx, dir, jupyterPins) },
}

// Frost is the five photographs that the frost corruption draws from.
var Frost = Part{
	Name: "frost", Title: "the frost photographs", Pin: frostPins, Verify: true,
	Files: []string{
		"imagecorruptions/frost/frost1.png", "imagecorruptions/frost/frost2.png", "imagecorruptions/frost/frost3.png",
		"imagecorruptions/frost/frost4.jpg", "imagecorruptions/frost/frost5.jpg",
	},
	Install: func(ctx context.Context, dir string) error { return unpackWheels(ctx, dir, frostPins) },
}

// CheckPython returns what is wrong with the machine's Python, if anything.
func CheckPython(ctx context.Context) error {
	const probe = "import sys, ensurepip; sys.exit(sys.version_info < (3, 11))"
	if exec.CommandContext(ctx, "python3", "-I", "-c", probe).Run() != nil && ctx.Err() == nil {
		return errors.New("python3 on the PATH must be 3.11 or later, with its venv module " +
			"(on Debian and Ubuntu: apt install python3-venv)")
	}
	return ctx.Err()
}

// PythonEnviron is the environment without the settings that would mix the user's Python into cfrlab's.
func PythonEnviron() []string {
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains([]string{"PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX"}, name)
	})
}

// InstallPython makes a Python environment in dir with exactly the wheels in pins, a requirements file with checksums.
func InstallPython(ctx context.Context, dir, pins string, pipOptions ...string) error {
	if err := CheckPython(ctx); err != nil {
		return err
	}
	if err := runPython(ctx, dir, "python3", "-m", "venv", dir); err != nil {
		return err
	}
	requirements := filepath.Join(dir, "requirements.txt")
	if err := os.WriteFile(requirements, []byte(pins), 0o666); err != nil {
		return err
	}
	args := []string{
		"-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check",
		"--no-cache-dir", "--no-user", "--no-compile",
		"--no-deps", "--only-binary=:all:", "--require-hashes", "-r", requirements,
	}
	err := runPython(ctx, dir, filepath.Join(dir, "bin", "python"), append(args, pipOptions...)...)
	return blameNetwork(err, ": check it, and run this again")
}

// unpackWheels puts the files of the pinned wheels in dir. pip fetches them,
// so that the user's index and proxy settings hold.
func unpackWheels(ctx context.Context, dir, pins string) error {
	environment := filepath.Join(dir, "pip")
	if err := InstallPython(ctx, environment, pins, "--target", dir); err != nil {
		return err
	}
	return os.RemoveAll(environment)
}

// runPython keeps Python's temporary files in dir, and not in TMPDIR.
// pip stages all that it installs there, and CUDA's libraries take 4 GB.
func runPython(ctx context.Context, dir, python string, args ...string) error {
	staging := filepath.Join(dir, "staging")
	if err := os.MkdirAll(staging, 0o777); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	cmd := exec.CommandContext(ctx, python, append([]string{"-I"}, args...)...)
	cmd.Env = append(PythonEnviron(), "TMPDIR="+staging)
	return Run(ctx, cmd)
}
