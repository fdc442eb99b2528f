// Package setup installs what cfrlab needs beyond Go, each part on first use,
// under CFRLAB_HOME: pinned, checksummed, once only and safe to interrupt.
package setup

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"cfrlab/internal/home"
	"cfrlab/internal/safefile"
	"cfrlab/internal/store"
	"cfrlab/lib/progress"
)

// Part is one installable thing.
type Part struct {
	Name  string   // its folder's name
	Title string   // what people call it
	Pin   string   // all that fixes its content: another pin is another folder
	Files []string // what it is needed for, relative to its folder
	// Verify checks the content of Files at every use, and not only their sizes. They must be small.
	Verify  bool
	Install func(ctx context.Context, dir string) error
}

// receipt is written last, so a folder without one is an interrupted installation.
const receipt = "installed"

// Dir is where the part is or would be.
func (p Part) Dir() (string, error) {
	return home.Path("tools", p.Name+"-"+store.Hash([]byte(p.Pin))[:8])
}

// Check returns nil if the part is whole, an error that is [os.ErrNotExist]
// if it has not been installed, and otherwise what is wrong with it.
func (p Part) Check() error {
	dir, err := p.Dir()
	if err != nil {
		return err
	}
	want, err := os.ReadFile(filepath.Join(dir, receipt))
	if err != nil {
		return err
	}
	sizes, err := p.sizes(dir)
	if err == nil && sizes != string(want) {
		err = fmt.Errorf("%s has been changed or moved since it was installed", dir)
	}
	return err
}

// sizes includes the folder, because a Python environment cannot be moved.
func (p Part) sizes(dir string) (string, error) {
	text := dir + "\n"
	for _, name := range p.Files {
		path := filepath.Join(dir, name)
		info, err := os.Stat(path)
		if err != nil {
			return "", fmt.Errorf("%s is missing", path)
		}
		if text += fmt.Sprintln(name, info.Size()); p.Verify {
			content, _ := os.ReadFile(path) // what cannot be read has another checksum
			text += store.Hash(content) + "\n"
		}
	}
	return text, nil
}

// Ensure installs the part unless it is whole, and returns its folder.
func (p Part) Ensure(ctx context.Context) (string, error) {
	dir, err := p.Dir()
	if err != nil || p.Check() == nil {
		return dir, err
	}
	if err := p.install(ctx, dir); err != nil {
		return "", fmt.Errorf("cannot install %s: %w", p.Title, err)
	}
	return dir, nil
}

// File is [Part.Ensure] for a part that is needed for one file, and returns that.
func (p Part) File(ctx context.Context) (string, error) {
	dir, err := p.Ensure(ctx)
	return filepath.Join(dir, p.Files[0]), err
}

// Read is [Part.File] for the file's content.
func (p Part) Read(ctx context.Context) ([]byte, error) {
	path, err := p.File(ctx)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (p Part) install(ctx context.Context, dir string) error {
	unlock, err := safefile.Lock(ctx, dir, "installation")
	if err != nil {
		return err
	}
	defer unlock()
	if p.Check() == nil {
		return nil
	}
	progress.Note(ctx, "installing %s (once) in %s", p.Title, dir)
	task := progress.Start(ctx, "installing "+p.Title, 0, 1)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := p.Install(ctx, dir); err != nil {
		return err
	}
	sizes, err := p.sizes(dir)
	if err != nil {
		return err
	}
	task.Step()
	return safefile.Write(filepath.Join(dir, receipt), []byte(sizes))
}

// Run runs a command, which must have been made with ctx, and puts the end of
// its output in the error if it fails.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	name := filepath.Base(cmd.Path)
	if cmd.SysProcAttr == nil {
		depend(cmd)
	}
	output, err := cmd.CombinedOutput()
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	lines := strings.Split(string(bytes.TrimSpace(output)), "\n")
	tail := strings.Join(lines[max(0, len(lines)-8):], "\n")
	return fmt.Errorf("%s failed (%w)\n%s", name, err, tail)
}
