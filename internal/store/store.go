// Package store keeps models, features and results under the hash of all that
// went into them, because every notebook cell is a new process.
package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"cfrlab/internal/home"
	"cfrlab/internal/safefile"
	"cfrlab/lib/progress"
)

// Key addresses one entry.
type Key struct {
	Kind string // the folder, such as "model"
	Hash string
}

// NewKey hashes the JSON form of inputs, which must cover everything that can
// change the entry, a version of the algorithm included.
func NewKey(kind string, inputs ...any) (Key, error) {
	text, err := json.Marshal(inputs)
	if err != nil {
		return Key{}, fmt.Errorf("the settings of a %s must be finite numbers: %w", kind, err)
	}
	return Key{kind, Hash(text)}, nil
}

// Hash is the short digest that names content.
func Hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

// ProgramHash identifies the running program. It stands in for the version of
// a component that is defined in a notebook cell, where any edit may change it.
var ProgramHash = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(path)
	return Hash(program), err
})

// Dir is the store's folder: CFRLAB_STORE, or else "store" under CFRLAB_HOME.
func Dir() (string, error) {
	if dir := os.Getenv("CFRLAB_STORE"); dir != "" {
		return filepath.Abs(dir)
	}
	return home.Path("store")
}

// Path is the entry's file.
func (k Key) Path() (string, error) {
	dir, err := Dir()
	return filepath.Join(dir, k.Kind, k.Hash), err
}

// Load reads an entry. A damaged one is reported and counts as missing, so
// that the caller makes it again.
func Load[T any](ctx context.Context, key Key) (value T, found bool, err error) {
	path, err := key.Path()
	if err != nil {
		return value, false, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return value, false, nil
	}
	if err != nil {
		return value, false, err
	}
	switch err := decode(data, &value); {
	case errors.Is(err, errDamaged):
		progress.Note(ctx, "%s is damaged, and will be made again", path)
		return value, false, Remove(key)
	case err != nil:
		return value, false, fmt.Errorf("%s: %w", path, err)
	}
	if stat, err := os.Stat(path); err == nil && time.Since(stat.ModTime()) > 24*time.Hour {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // for Prune; a store that is read only still serves
	}
	return value, true, nil
}

// Has reports whether there is an entry, without reading it.
func Has(key Key) bool {
	path, err := key.Path()
	if err == nil {
		_, err = os.Stat(path)
	}
	return err == nil
}

// Save writes an entry, whole or not at all.
func Save(key Key, value any) error {
	path, err := key.Path()
	if err != nil {
		return err
	}
	data, err := encode(value)
	if err != nil {
		return err
	}
	return safefile.Write(path, data)
}

// Remove deletes an entry if it exists.
func Remove(key Key) error {
	path, err := key.Path()
	if err != nil {
		return err
	}
	return os.RemoveAll(path)
}

// Get loads an entry, or computes and saves it. Of several processes that ask
// at once, one computes and the others wait.
func Get[T any](ctx context.Context, key Key, compute func() (T, error)) (T, error) {
	value, found, err := Load[T](ctx, key)
	if found || err != nil {
		return value, err
	}
	path, err := key.Path()
	if err != nil {
		return value, err
	}
	unlock, err := safefile.Lock(ctx, path, key.Kind)
	if err != nil {
		return value, err
	}
	defer unlock()
	if value, found, err = Load[T](ctx, key); found || err != nil {
		return value, err
	}
	if value, err = compute(); err != nil {
		return value, err
	}
	return value, Save(key, value)
}

// Scratch returns a file on the store's disk that has no name, and so is gone when it is closed or the process dies.
// room is as much as it may take and leave the disk to what must be kept.
func Scratch() (file *os.File, room int64, err error) {
	dir, err := Dir()
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	var disk syscall.Statfs_t
	if err == nil {
		err = syscall.Statfs(dir, &disk)
	}
	if err == nil {
		file, err = os.CreateTemp(dir, safefile.Partial)
	}
	if err != nil {
		return nil, 0, err
	}
	return file, int64(disk.Bavail) / 8 * int64(int32(disk.Bsize)), os.Remove(file.Name())
}
