// Package safefile writes and locks files so that an interruption or a second
// process never leaves half of one.
package safefile

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"cfrlab/lib/progress"
)

// Partial starts the name of a file while it is written.
const Partial = ".partial-"

// Write replaces path with data in one step, creating its folder.
func Write(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	aside := filepath.Join(dir, Partial+rand.Text())
	err := os.WriteFile(aside, data, 0o666)
	if err == nil {
		err = os.Rename(aside, path)
	}
	if err != nil {
		_ = os.Remove(aside)
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return nil
}

// Lock waits until this process alone may make path, which holds what.
// The system frees the lock if the process dies.
func Lock(ctx context.Context, path, what string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(path+".lock", flock.SetPermissions(0o666))
	held, err := lock.TryLock()
	if err == nil && !held {
		progress.Note(ctx, "waiting for another process that is making the same %s", what)
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}
