// Package guard keeps cfrlab from destroying a user's files. Every write to a path that a user chose goes through it.
//
// A file is replaced only if cfrlab wrote it for the same work and nobody has changed it since, or if the
// new bytes are the same as the old. [Force] lifts that rule. An input is never replaced, even with Force.
//
// What cfrlab wrote is recorded in a hidden file in each output folder, so the record moves with the outputs.
//
// Read guard.go first. record.go has the format of the record.
package guard

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

type (
	forceKey  struct{}
	inputsKey struct{}
)

// Force returns a context under which files are replaced whoever wrote them. Inputs stay protected.
// It is what the flag --force does.
func Force(ctx context.Context) context.Context { return context.WithValue(ctx, forceKey{}, true) }

// WithInputs returns a context under which the files at paths are never replaced, whatever links lead to them.
// A path at which there is no file is ignored.
func WithInputs(ctx context.Context, paths ...string) context.Context {
	return context.WithValue(ctx, inputsKey{}, slices.Concat(inputsOf(ctx), paths))
}

func inputsOf(ctx context.Context) []string {
	paths, _ := ctx.Value(inputsKey{}).([]string)
	return paths
}

// Refusal is the error for a file that only [Force] would replace.
type Refusal struct {
	Path   string
	Reason string // completes a sentence that starts with the path
	Remedy string // how to replace the file anyway, such as "add --force"
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("%s %s: write somewhere else, or %s to replace it", r.Path, r.Reason, r.Remedy)
}

// WithRemedy rewords a [Refusal] for a caller that offers its own way to force. Other errors pass through.
func WithRemedy(err error, remedy string) error {
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused {
		return err
	}
	return &Refusal{Path: refusal.Path, Reason: refusal.Reason, Remedy: remedy}
}

// Guard checks and writes the outputs of one piece of work. Its methods may be called concurrently.
type Guard struct {
	work   string
	force  bool
	inputs func() map[fileID]string // the path of each input, found when first needed
}

// New returns the guard of one piece of work. It takes [Force] and [WithInputs] from ctx.
//
// work names what makes the files. The outputs of one work are never replaced by those of another.
// Give a constant, such as "data", if any run may replace an earlier one.
// Add a hash of the settings if only the same run may.
func New(ctx context.Context, work string) *Guard {
	return &Guard{
		work:   work,
		force:  ctx.Value(forceKey{}) != nil,
		inputs: sync.OnceValue(func() map[fileID]string { return identify(inputsOf(ctx)) }),
	}
}

// Check returns the error that [Guard.Write] would give for new content at any of the paths.
// Call it before slow work. It writes nothing.
func (g *Guard) Check(paths ...string) error {
	for _, path := range paths {
		if _, err := g.inspect(path, nil); err != nil {
			return err
		}
	}
	return nil
}

// CheckContent is [Guard.Check] for a file whose content is quick to make. It also passes a file that
// holds that content already. It calls content only if the answer depends on it.
func (g *Guard) CheckContent(path string, content func() ([]byte, error)) error {
	_, err := g.inspect(path, content)
	return err
}

// inspect returns an error if path may not be given the content, which is nil if it is not known yet.
// Otherwise it returns the checksum of the file that is there, or "" if there is none.
func (g *Guard) inspect(path string, content func() ([]byte, error)) (string, error) {
	entry, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if errors.Is(err, syscall.ENOTDIR) {
		return "", fmt.Errorf("cannot write %s, because one of its folders is a file: write somewhere else", path)
	}
	if err != nil {
		return "", err
	}
	target, err := os.Stat(path)
	if err != nil {
		return "", g.refuse(path, "is a broken link")
	}
	if input, isInput := g.inputs()[idOf(target)]; isInput {
		return "", inputError(path, input)
	}
	if !target.Mode().IsRegular() {
		return "", fmt.Errorf("%s is a folder or a device, not a file: write somewhere else", path)
	}
	sum, err := fileChecksum(path)
	if err != nil {
		return "", g.refuse(path, "cannot be read")
	}
	written := version{checksum: sum, work: g.work}
	if g.force || entry.Mode().IsRegular() && recordOf(path).has(path, written) {
		return sum, nil
	}
	if content != nil {
		data, err := content()
		if err != nil || checksum(data) == sum {
			return sum, err
		}
	}
	if !entry.Mode().IsRegular() {
		return "", g.refuse(path, "is a link that cfrlab did not make")
	}
	return sum, g.checkHistory(path, written)
}

// checkHistory says why a file may not be replaced. It reads the record again first, because
// another process may have written the file since the record was last read.
func (g *Guard) checkHistory(path string, present version) error {
	history := recordOf(path).reread(path)
	switch {
	case slices.Contains(history, present):
		return nil
	case len(history) == 0:
		return g.refuse(path, "is there already, and cfrlab has no record of writing it")
	case slices.ContainsFunc(history, func(v version) bool { return v.checksum == present.checksum }):
		return g.refuse(path, "holds the result of another command, or of other data, models or settings")
	}
	return g.refuse(path, "has been changed since cfrlab wrote it")
}

// refuse returns a [Refusal], or nil if the guard is forced.
func (g *Guard) refuse(path, reason string) error {
	if g.force {
		return nil
	}
	return &Refusal{Path: path, Reason: reason, Remedy: `pass guard.Force(ctx), from "cfrlab/lib/guard",`}
}

func inputError(path, input string) error {
	if path == input {
		return fmt.Errorf("%s is an input, and is never replaced: write somewhere else", path)
	}
	return fmt.Errorf("%s is the same file as the input %s, and is never replaced: write somewhere else", path, input)
}

// fileID is the same for all the symbolic and hard links to one file.
type fileID struct{ device, inode uint64 }

func idOf(info fs.FileInfo) fileID {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{device: uint64(stat.Dev), inode: stat.Ino} //nolint:unconvert // Dev is 32 bits on macOS
}

func identify(paths []string) map[fileID]string {
	ids := make(map[fileID]string, len(paths))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			ids[idOf(info)] = path
		}
	}
	return ids
}

// Folders lists the existing folders that a file written in dir would lie in: from the nearest up to the root,
// with symbolic links resolved.
func Folders(dir string) []string {
	dir, _ = filepath.Abs(dir) // it fails only if the working folder is gone, and then nothing can be written
	var folders []string
	for {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
			folders = append(folders, dir)
		}
		if dir == filepath.Dir(dir) {
			return folders
		}
		dir = filepath.Dir(dir)
	}
}
