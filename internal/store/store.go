// Package store keeps models, features and results on disk, because every notebook cell is a new process.
// Each entry is a file KIND/HASH, where the hash covers all that went into it.
//
// Read store.go first. entry.go has the file format, and inventory.go lists and prunes.
package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"cfrlab/internal/home"
	"cfrlab/internal/safefile"
	"cfrlab/lib/progress"
)

// hashBytes is how much of a SHA-256 names an entry.
const hashBytes = 16

// touchAfter is how old an entry's modification time may be before a read renews it. [Prune] takes it as the last use.
const touchAfter = 24 * time.Hour

// scratchShare says that a scratch file may fill one part in this many of the free disk.
const scratchShare = 8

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
	return Key{Kind: kind, Hash: Hash(text)}, nil
}

// Hash is the short digest that names content.
func Hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:hashBytes])
}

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
		return value, false, discard(key, path, data)
	case err != nil:
		return value, false, fmt.Errorf("%s: %w", path, err)
	}
	if stat, err := os.Stat(path); err == nil && time.Since(stat.ModTime()) > touchAfter {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // it fails in a read-only store, which must still work
	}
	return value, true, nil
}

// discard clears the name of a damaged entry. A file that does not start as an entry does may
// not be the store's, so it is renamed and kept.
func discard(key Key, path string, data []byte) error {
	if bytes.HasPrefix(data, []byte(magic)) {
		return Remove(key)
	}
	return ignoreMissing(os.Rename(path, path+".unreadable-"+Hash(data)))
}

// ignoreMissing passes over a file that is not there: another process may have removed it first.
func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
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
	return ignoreMissing(os.Remove(path))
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
	value, found, err = Load[T](ctx, key) // the process that held the lock may have saved it
	if found || err != nil {
		return value, err
	}
	if value, err = compute(); err != nil {
		return value, err
	}
	return value, Save(key, value)
}

// Scratch returns a file on the store's disk that has no name, and so is gone when it is closed or the process dies.
// room is the most bytes that the caller should write to it, which leaves most of the disk free.
func Scratch() (file *os.File, room int64, err error) {
	dir, err := Dir()
	if err != nil {
		return nil, 0, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, 0, err
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil {
		return nil, 0, err
	}
	file, err = os.CreateTemp(dir, safefile.Partial)
	if err != nil {
		return nil, 0, err
	}
	blockSize := int64(int32(disk.Bsize)) // its type differs between systems
	return file, int64(disk.Bavail) / scratchShare * blockSize, os.Remove(file.Name())
}
