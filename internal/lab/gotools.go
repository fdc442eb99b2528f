package lab

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"cfrlab/internal/setup"
)

const toolchain = "go1.27.3"

// goSettings is how every cell is built. Leaving out the debugger's tables saves a third of a cell's time.
var goSettings = []string{"GOTOOLCHAIN=" + toolchain, "GOEXPERIMENT=simd", "GOFLAGS=-ldflags=-w -buildvcs=false", "GOWORK=", "CGO_ENABLED=1"}

// gopls needs other versions of golang.org/x/tools than the library does, and so its own module.
var (
	//go:embed gopls.mod
	goplsMod string
	//go:embed gopls.sum
	goplsSum string
)

// GoTools is GoNB with the two programs that it calls. The first two are built from the go.mod in source.
func GoTools(source string) setup.Part {
	return setup.Part{
		Name: "gonb", Title: "GoNB, goimports and gopls", Pin: toolchain + " gonb v0.11.5 " + goplsMod,
		Files: []string{"gonb", "goimports", "gopls"},
		Install: func(ctx context.Context, dir string) error {
			module := filepath.Join(dir, "module")
			return errors.Join(
				goCommand(ctx, source, "build", "-o", dir, "github.com/janpfeifer/gonb", "golang.org/x/tools/cmd/goimports"),
				os.Mkdir(module, 0o777),
				os.WriteFile(filepath.Join(module, "go.mod"), []byte(goplsMod), 0o666),
				os.WriteFile(filepath.Join(module, "go.sum"), []byte(goplsSum), 0o666),
				goCommand(ctx, module, "build", "-o", dir, "golang.org/x/tools/gopls"),
			)
		},
	}
}

func goCommand(ctx context.Context, dir string, args ...string) error {
	root, err := GoRoot(ctx)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(root, "bin", "go"), args...)
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), goSettings...), "GOWORK=off")
	return setup.Run(ctx, cmd)
}

// goEnv asks the user's own go. One before 1.26 crashes on the experiment before it can hand over to the pinned toolchain.
func goEnv(ctx context.Context, name string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", "env", name)
	cmd.Dir, cmd.Env = os.TempDir(), append(os.Environ(), "GOTOOLCHAIN="+toolchain, "GOEXPERIMENT=", "GOWORK=off")
	return cmd.Output()
}

// GoRoot returns the folder of the pinned Go toolchain, which the go command fetches if it must.
func GoRoot(ctx context.Context) (string, error) {
	root, err := goEnv(ctx, "GOROOT")
	if err != nil {
		return "", fmt.Errorf("notebooks need the go command, and the network once to fetch %s (%w): install Go from go.dev", toolchain, err)
	}
	return strings.TrimSpace(string(root)), nil
}

// CheckCompiler returns what is wrong with the C compiler that links XLA into a cell, if anything.
func CheckCompiler(ctx context.Context) error {
	compiler, err := goEnv(ctx, "CC")
	if words := strings.Fields(string(compiler)); err == nil && len(words) > 0 {
		_, err = exec.LookPath(words[0])
	}
	if err != nil {
		return fmt.Errorf("notebooks need a C compiler (%w): install gcc or clang", err)
	}
	return nil
}
