package guard

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"cfrlab/internal/safefile"
)

// File is an output and its content.
type File struct {
	Path string
	Data []byte
}

func (f File) content() ([]byte, error) { return f.Data, nil }

// Write saves files together, and creates their folders. If one is refused or cannot be written, none is replaced.
// If the process is killed, some of the files may be missing, but old and new ones never lie side by side.
func (g *Guard) Write(files ...File) error {
	changed, err := g.changed(files)
	if err != nil {
		return err
	}
	if len(changed) > 0 {
		return g.replace(files)
	}
	for _, file := range files {
		written := version{checksum: checksum(file.Data), work: g.work}
		if record := recordOf(file.Path); !record.has(file.Path, written) {
			err = errors.Join(err, record.add(file.Path, written))
		}
	}
	return err
}

// changed checks that all the files may be written, and returns the paths that do not hold their content yet.
func (g *Guard) changed(files []File) ([]string, error) {
	var paths []string
	for _, file := range files {
		present, err := g.inspect(file.Path, file.content)
		if err != nil {
			return nil, err
		}
		if present == "" || present != checksum(file.Data) {
			paths = append(paths, file.Path)
		}
	}
	return paths, nil
}

// replace writes the files under temporary names, records them, and then renames them.
// In that order, every file that a killed process leaves under its real name is in the record.
func (g *Guard) replace(files []File) error {
	staged := map[string]string{} // the temporary name of each path
	defer func() {
		for _, temporary := range staged {
			_ = os.Remove(temporary)
		}
	}()
	for _, file := range files {
		temporary, err := safefile.Stage(file.Path, file.Data)
		if err != nil {
			return err
		}
		staged[file.Path] = temporary
		keepPermissions(file.Path, temporary)
	}
	unlock, err := recordOf(files[0].Path).lock()
	if err != nil {
		return err
	}
	defer unlock()
	changed, err := g.changed(files) // again, because another process may have been first
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := recordOf(file.Path).add(file.Path, version{checksum: checksum(file.Data), work: g.work}); err != nil {
			return err
		}
	}
	// The first rename replaces one old file. The other old files go before it, so that none outlasts it.
	for i := 1; i < len(changed); i++ {
		if err := os.Remove(changed[i]); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, path := range changed {
		if err := os.Rename(staged[path], path); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
		}
		delete(staged, path)
	}
	return nil
}

// keepPermissions gives a new file the permissions of the one that it replaces, so that a private file stays private.
func keepPermissions(old, replacement string) {
	if info, err := os.Lstat(old); err == nil && info.Mode().IsRegular() {
		_ = os.Chmod(replacement, info.Mode().Perm()) // some file systems have no permissions
	}
}

// Adopt records the file at path as an output of this work, so that the work may replace it.
// It is for outputs of a release that kept no record. The caller must know that nothing is lost.
func (g *Guard) Adopt(path string) error {
	sum, err := fileChecksum(path)
	if err != nil {
		return err
	}
	return recordOf(path).add(path, version{checksum: sum, work: g.work})
}

// WorkOf returns the work that last wrote a file at path, or "" if none is recorded. The file may have changed since.
func WorkOf(path string) string {
	history := recordOf(path).history(path)
	if len(history) == 0 {
		history = recordOf(path).reread(path)
	}
	if len(history) == 0 {
		return ""
	}
	return history[len(history)-1].work
}

// WorksIn is [WorkOf] for every recorded file of the folder dir, by name. It reads the record once.
func WorksIn(dir string) map[string]string {
	works := map[string]string{}
	for name, history := range readRecord(filepath.Join(dir, RecordFile)) {
		works[name] = history[len(history)-1].work
	}
	return works
}

// Edit saves a change that the user asked for to a file of their own. before is what the file held when it was read,
// or nil if there was none. Edit refuses if the file holds something else now, since that change would be lost.
//
// It follows a symbolic link and keeps the file's permissions. The file stays the user's: it is not recorded.
func Edit(path string, before, after []byte) error {
	present, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return safefile.Write(path, after)
	}
	if err != nil {
		return err
	}
	if bytes.Equal(present, after) {
		return nil
	}
	if !bytes.Equal(present, before) {
		return fmt.Errorf("%s has been changed from outside since it was read, so it is left as it is", path)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	if err := safefile.Write(target, after); err != nil {
		return err
	}
	return os.Chmod(target, info.Mode().Perm())
}
