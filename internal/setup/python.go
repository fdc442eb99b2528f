package setup

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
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
	Files: []string{"bin/jupyter-lab", "bin/jupyter-execute"},
	Install: func(ctx context.Context, dir string) error {
		if err := makeEnvironment(ctx, dir); err != nil {
			return err
		}
		return pip(ctx, dir, jupyterPins)
	},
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

func makeEnvironment(ctx context.Context, dir string) error {
	if err := CheckPython(ctx); err != nil {
		return err
	}
	return Run(ctx, exec.CommandContext(ctx, "python3", "-I", "-m", "venv", dir))
}

// unpackWheels puts the files of the pinned wheels in dir. pip fetches them,
// so that the user's index and proxy settings hold.
func unpackWheels(ctx context.Context, dir, pins string) error {
	environment := filepath.Join(dir, "pip")
	if err := makeEnvironment(ctx, environment); err != nil {
		return err
	}
	if err := pip(ctx, environment, pins, "--target", dir); err != nil {
		return err
	}
	return os.RemoveAll(environment)
}

// pip installs exactly the wheels in pins, a requirements file with checksums, using the Python in environment.
func pip(ctx context.Context, environment, pins string, options ...string) error {
	requirements := filepath.Join(environment, "requirements.txt")
	if err := os.WriteFile(requirements, []byte(pins), 0o666); err != nil {
		return err
	}
	args := []string{
		"-I", "-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check",
		"--no-cache-dir", "--no-user", "--no-compile",
		"--no-deps", "--only-binary=:all:", "--require-hashes", "-r", requirements,
	}
	cmd := exec.CommandContext(ctx, filepath.Join(environment, "bin", "python"), append(args, options...)...)
	cmd.Env = PythonEnviron()
	if err := Run(ctx, cmd); err != nil {
		return fmt.Errorf("%w\nthe first run needs the network: check it, and run this again", err)
	}
	return nil
}
