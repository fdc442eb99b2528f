package lab

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
)

const toolchain = "go1.27.3"

// goSettings is the environment in which every cell is built.
var goSettings = []string{
	"GOTOOLCHAIN=" + toolchain,
	"GOEXPERIMENT=simd",
	// The tag and -checklinkname let widgets outlast their cell: see background.go in internal/live.
	"GOFLAGS='-ldflags=" + fastLinking() + " -checklinkname=0' -tags=cell -buildvcs=false",
	"GOWORK=",
	"CGO_ENABLED=1",
}

// fastLinking returns flags for the linker, which takes most of a cell's time. They leave out the debugging tables,
// and where that has been tested, the C compiler's linker.
func fastLinking() string {
	if runtime.GOOS == "linux" && runtime.GOARCH == "amd64" {
		return "-s -w -linkmode=internal"
	}
	return "-s -w"
}

// gopls needs other versions of golang.org/x/tools than the library does, so it is built in a module of its own.
var (
	//go:embed gopls.mod
	goplsMod string
	//go:embed gopls.sum
	goplsSum string
)

// GoTools is GoNB with the two programs that it calls, goimports and gopls.
// GoNB and goimports are built at the versions of the go.mod in the folder source.
func GoTools(source string) setup.Part {
	return setup.Part{
		Name:    "gonb",
		Title:   "GoNB, goimports and gopls",
		Pin:     toolchain + " gonb v0.11.5 " + goplsMod,
		Files:   []string{"gonb", "goimports", "gopls"},
		Install: func(ctx context.Context, dir string) error { return buildGoTools(ctx, source, dir) },
	}
}

func buildGoTools(ctx context.Context, source, dir string) error {
	err := goCommand(ctx, source, "build", "-o", dir, "github.com/janpfeifer/gonb", "golang.org/x/tools/cmd/goimports")
	if err != nil {
		return err
	}
	module := filepath.Join(dir, "module")
	if err := safefile.Write(filepath.Join(module, "go.mod"), []byte(goplsMod)); err != nil {
		return err
	}
	if err := safefile.Write(filepath.Join(module, "go.sum"), []byte(goplsSum)); err != nil {
		return err
	}
	return goCommand(ctx, module, "build", "-o", dir, "golang.org/x/tools/gopls")
}

// goCommand runs the pinned toolchain's go in dir.
func goCommand(ctx context.Context, dir string, args ...string) error {
	g, err := findGo(ctx)
	if err != nil {
		return err
	}
	return setup.Run(ctx, g.command(ctx, dir, args...))
}

// goInstallation is a copy of the pinned toolchain, and a module cache.
type goInstallation struct{ root, modules string }

// findGo returns the user's own installation.
func findGo(ctx context.Context) (goInstallation, error) {
	root, err := GoRoot(ctx)
	if err != nil {
		return goInstallation{}, err
	}
	modules, err := goEnv(ctx, "GOMODCACHE")
	return goInstallation{root: root, modules: strings.TrimSpace(string(modules))}, err
}

// settings is [goSettings] with the installation's folders.
func (g goInstallation) settings() []string {
	return append([]string{"GOROOT=" + g.root, "GOMODCACHE=" + g.modules}, goSettings...)
}

func (g goInstallation) command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(g.root, "bin", "go"), args...)
	cmd.Dir = dir
	cmd.Env = slices.Concat(os.Environ(), g.settings(), []string{"GOWORK=off"})
	return cmd
}

// goEnv asks the user's own go command for a setting. It clears GOEXPERIMENT, because a Go before 1.26
// crashes on "simd" before it can hand over to the pinned toolchain.
func goEnv(ctx context.Context, name string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", "env", name)
	cmd.Dir = os.TempDir()
	cmd.Env = append(os.Environ(), "GOTOOLCHAIN="+toolchain, "GOEXPERIMENT=", "GOWORK=off")
	return cmd.Output()
}

// GoRoot returns the folder of the pinned Go toolchain, which the go command fetches if it must.
func GoRoot(ctx context.Context) (string, error) {
	root, err := goEnv(ctx, "GOROOT")
	if err != nil {
		return "", fmt.Errorf("notebooks need the go command, and the network once to fetch %s (%w): "+
			"install Go from go.dev", toolchain, err)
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
