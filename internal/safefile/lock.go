package safefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"cfrlab/lib/progress"
)

// lockRetry is how often a waiting process tries a lock again.
const lockRetry = 100 * time.Millisecond

// Lock waits until this process alone may make path. what names the content, for the note that is shown meanwhile.
// The system frees the lock if the process dies.
func Lock(ctx context.Context, path, what string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	// NFS gives an exclusive lock only on a file that is open for writing.
	unlock, err = lock(ctx, path+".lock", what, os.O_RDWR)
	if errors.Is(err, fs.ErrPermission) {
		// In a shared folder the file may be another user's. A local disk locks it all the same.
		unlock, err = lock(ctx, path+".lock", what, os.O_RDONLY)
	}
	return unlock, explain(err, path+".lock")
}

func lock(ctx context.Context, path, what string, access int) (unlock func(), err error) {
	file := flock.New(path, flock.SetFlag(os.O_CREATE|access), flock.SetPermissions(0o666))
	held, err := file.TryLock()
	if err == nil && !held {
		progress.Note(ctx, "waiting for another process that is making the same %s", what)
		_, err = file.TryLockContext(ctx, lockRetry)
	}
	if err != nil {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}

// explain adds the path and a cure to the errors by which a file system refuses a lock.
func explain(err error, path string) error {
	switch {
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.ENOLCK):
		return fmt.Errorf("cannot lock %s, because its file system has no locks (%w): "+
			"set CFRLAB_HOME and CFRLAB_STORE to folders on another, "+
			"or have it mounted with locks (Lustre needs the option flock, and NFSv3 a running lockd)", path, err)
	case errors.Is(err, syscall.EBADF):
		return fmt.Errorf("cannot lock %s (%w): NFS locks only a file that you may write, "+
			"so let all who share that folder use umask 002, or set CFRLAB_STORE to a folder of your own", path, err)
	}
	return err
}
