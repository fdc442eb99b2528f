// Package setup installs what cfrlab needs beyond Go under CFRLAB_HOME, each part when it is first used.
// A part is pinned and checksummed. An installation that is interrupted starts again the next time.
//
// Read part.go first. npm.go, python.go and xla.go define the parts.
package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"cfrlab/internal/home"
	"cfrlab/internal/safefile"
	"cfrlab/internal/store"
	"cfrlab/lib/progress"
)

// Part is one installable thing.
type Part struct {
	Name  string   // its folder's name
	Title string   // what people call it
	Pin   string   // its versions or checksums; each pin is installed in its own folder
	Files []string // the files that cfrlab uses, relative to its folder
	// Verify checks the content of Files at every use, and not only their sizes. They must be small.
	Verify bool
	// Install fills dir, which is empty.
	Install func(ctx context.Context, dir string) error
}

// receiptFile holds a part's [Part.fingerprint]. It is written last, so an interrupted installation has none.
const receiptFile = "installed"

// pinHashDigits is how much of the pin's hash is in the folder's name.
const pinHashDigits = 8

// SharedVariable names another CFRLAB_HOME, which is only read. A part that is whole there is not installed again.
const SharedVariable = "CFRLAB_SHARED"

// Dir is where the part is or would be.
func (p Part) Dir() (string, error) {
	folder := filepath.Join("tools", p.Name+"-"+store.Hash([]byte(p.Pin))[:pinHashDigits])
	if shared := os.Getenv(SharedVariable); shared != "" {
		dir := filepath.Join(shared, folder)
		if p.checkIn(dir) == nil {
			return dir, nil
		}
	}
	return home.Path(folder)
}

// Check returns nil if the part is whole, an error that is [os.ErrNotExist]
// if it has not been installed, and otherwise what is wrong with it.
func (p Part) Check() error {
	dir, err := p.Dir()
	if err != nil {
		return err
	}
	return p.checkIn(dir)
}

func (p Part) checkIn(dir string) error {
	want, err := os.ReadFile(filepath.Join(dir, receiptFile))
	if err != nil {
		return err
	}
	got, err := p.fingerprint(dir)
	if err == nil && got != string(want) {
		err = fmt.Errorf("%s has been changed or moved since it was installed", dir)
	}
	return err
}

// fingerprint lists the part's files with their sizes, and with their checksums if Verify is set.
// It starts with the folder's path, because a Python environment does not work after a move.
func (p Part) fingerprint(dir string) (string, error) {
	text := dir + "\n"
	for _, name := range p.Files {
		path := filepath.Join(dir, name)
		info, err := os.Stat(path)
		if err != nil {
			return "", fmt.Errorf("%s is missing", path)
		}
		text += fmt.Sprintln(name, info.Size())
		if p.Verify {
			content, _ := os.ReadFile(path) // an unreadable file counts as empty, and so as changed
			text += store.Hash(content) + "\n"
		}
	}
	return text, nil
}

// Ensure installs the part unless it is whole, and returns its folder.
func (p Part) Ensure(ctx context.Context) (string, error) {
	dir, err := p.Dir()
	if err != nil || p.checkIn(dir) == nil {
		return dir, err
	}
	if err := p.install(ctx, dir); err != nil {
		return "", fmt.Errorf("cannot install %s in %s: %w", p.Title, filepath.Dir(dir), err)
	}
	return dir, nil
}

// File installs the part if need be, and returns the path of the first of its Files.
func (p Part) File(ctx context.Context) (string, error) {
	dir, err := p.Ensure(ctx)
	return filepath.Join(dir, p.Files[0]), err
}

// Read returns the content of [Part.File].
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
	if p.checkIn(dir) == nil { // another process has installed it meanwhile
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
		_ = os.RemoveAll(dir) // which may have filled the disk; the next installation would remove it too
		return err
	}
	fingerprint, err := p.fingerprint(dir)
	if err != nil {
		return err
	}
	task.Step()
	return safefile.Write(filepath.Join(dir, receiptFile), []byte(fingerprint))
}
