package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"cfrlab/internal/home"
	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
	"cfrlab/internal/store"
	"cfrlab/lib/guard"
)

// InstallKernel registers the kernel with the user's own Jupyter, and returns the kernel's folder.
// The kernel runs copies of this binary and of the embedded source, so it needs no clone.
//
// With a prefix it is registered in PREFIX/share/jupyter, for all who use the Jupyter there. All that it runs is then
// put in PREFIX/share/cfrlab, which becomes this process's CFRLAB_HOME. The kernel only reads that folder.
func InstallKernel(ctx context.Context, embedded fs.FS, prefix string) (string, error) {
	target, err := prepareTarget(prefix)
	if err != nil {
		return "", err
	}
	dir := kernelDir(target.dataDir)
	outputs := guard.New(ctx, "kernel")
	if err := outputs.Check(filepath.Join(dir, specFile)); err != nil {
		return "", err
	}
	l := &Lab{}
	if l.source, err = unpack(ctx, embedded); err != nil {
		return "", err
	}
	if prefix != "" && isPublic(prefix) {
		if err := installPublicPython(ctx); err != nil {
			return "", err
		}
	}
	if err := l.installTools(ctx); err != nil {
		return "", err
	}
	if prefix != "" {
		if l.goCopy, err = l.copyGo(ctx); err != nil {
			return "", err
		}
	}
	if err := l.buildLibrary(ctx); err != nil {
		return "", err
	}
	command, err := copyCommand(ctx)
	if err != nil {
		return "", err
	}
	files, err := l.kernelFiles(ctx, dir, command, target.settings)
	if err != nil {
		return "", err
	}
	return dir, outputs.Write(files...)
}

// target is the Jupyter that a kernel is installed for.
type target struct {
	dataDir  string   // Jupyter's data folder
	settings []string // the variables that tell the cells where cfrlab's folders are
}

func prepareTarget(prefix string) (target, error) {
	if prefix == "" {
		return userTarget()
	}
	share, err := filepath.Abs(filepath.Join(prefix, "share"))
	if err != nil {
		return target{}, err
	}
	shared := filepath.Join(share, "cfrlab")
	syscall.Umask(0o022) // so that everyone can read the files, and only their owner can change them
	err = errors.Join(os.Setenv("CFRLAB_HOME", shared), os.Unsetenv(setup.SharedVariable))
	settings := []string{setup.SharedVariable + "=" + shared}
	return target{dataDir: filepath.Join(share, "jupyter"), settings: settings}, err
}

// userTarget is the user's own Jupyter. Its cells use the tools and the store that the user's commands use.
func userTarget() (target, error) {
	dataDir, err := userDataDir()
	if err != nil {
		return target{}, err
	}
	root, err := home.Path()
	if err != nil {
		return target{}, err
	}
	storeDir, err := store.Dir()
	settings := []string{
		"CFRLAB_HOME=" + root,
		"CFRLAB_STORE=" + storeDir,
		setup.SharedVariable + "=" + os.Getenv(setup.SharedVariable),
	}
	return target{dataDir: dataDir, settings: settings}, err
}

// userDataDir is the folder that jupyter --data-dir prints.
func userDataDir() (string, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	user, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return filepath.Join(user, "Library", "Jupyter"), err
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(user, ".local", "share")), "jupyter"), err
}

// isPublic reports whether every user can reach the files in dir.
func isPublic(dir string) bool {
	const othersMayEnter = 0o001
	return !slices.ContainsFunc(guard.Folders(dir), func(folder string) bool {
		info, err := os.Stat(folder)
		return err != nil || info.Mode()&othersMayEnter == 0
	})
}

// installPublicPython installs [setup.Jupyter] with the first python3 on the PATH that every user can run.
// A Python environment only links to its interpreter, and the administrator's may be in a private home folder.
func installPublicPython(ctx context.Context) error {
	path := os.Getenv("PATH")
	public := slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return !isPublic(dir) })
	if err := os.Setenv("PATH", pathList(public...)); err != nil {
		return err
	}
	if _, err := setup.Jupyter.Ensure(ctx); err != nil {
		return fmt.Errorf("%w\na shared kernel takes python3 only from folders that every user can read", err)
	}
	return os.Setenv("PATH", path)
}

// copyCommand returns the path of a copy of this binary. Each version has its own.
func copyCommand(ctx context.Context) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	checksum, err := safefile.Checksum(self)
	if err != nil {
		return "", err
	}
	part := setup.Part{Name: "command", Title: "a copy of cfrlab", Pin: checksum, Files: []string{"cfrlab"}}
	part.Install = func(_ context.Context, dir string) error {
		binary, err := os.ReadFile(self)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, "cfrlab"), binary, 0o777)
	}
	return part.File(ctx)
}

// copyGo copies the toolchain and the library's modules to CFRLAB_HOME.
// Go keeps them in the home folder of whoever fetched them, where other users cannot read them.
func (l *Lab) copyGo(ctx context.Context) (copied goInstallation, err error) {
	compiler := setup.Part{Name: "go", Title: "a copy of " + toolchain, Pin: toolchain, Files: []string{"bin/go"}}
	compiler.Install = func(_ context.Context, dir string) error { return os.CopyFS(dir, os.DirFS(l.goCopy.root)) }
	if copied.root, err = compiler.Ensure(ctx); err != nil {
		return copied, err
	}
	required, err := os.ReadFile(filepath.Join(l.source, "go.sum"))
	if err != nil {
		return copied, err
	}
	modules := setup.Part{Name: "modules", Title: "a copy of the library's modules", Pin: string(required)}
	modules.Install = func(ctx context.Context, dir string) error {
		// A module cache can serve as a proxy. -modcacherw leaves the copy so that its owner can delete it.
		proxy := url.URL{Scheme: "file", Path: filepath.Join(l.goCopy.modules, "cache", "download")}
		download := l.goCopy.command(ctx, l.source, "mod", "download", "-modcacherw")
		download.Env = append(download.Env, "GOMODCACHE="+dir, "GOPROXY="+proxy.String())
		return setup.Run(ctx, download)
	}
	copied.modules, err = modules.Ensure(ctx)
	return copied, err
}
