package folder

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"cfrlab/internal/parallel"
	"cfrlab/internal/store"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

const (
	surveyVersion = 2
	// settleTime is longer than a tick of any file system's clock. FAT's, at two seconds, is the longest.
	settleTime = 3 * time.Second
)

// stamp is what the file system says of a file. A program can restore a file's size and modification time,
// as cp -p and rsync do, but the system sets the change time at every write, and a new file has a new inode.
type stamp struct {
	Size              int64
	Modified, Changed int64 // in nanoseconds since 1970
	Inode             uint64
}

func stampOf(path string) (stamp, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return stamp{}, fmt.Errorf("%s is a pipe or a device, and not an image: remove it", path)
	}
	return stamp{Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(), Inode: stat.Ino}, nil
}

// settled reports whether any write after a time must change the stamp.
// Two writes within one tick of the file system's clock leave the same times.
func (s stamp) settled(at time.Time) bool {
	return at.Sub(time.Unix(0, s.Changed)) > settleTime && at.Sub(time.Unix(0, s.Modified)).Abs() > settleTime
}

// fileRecord is what reading an image file has shown.
type fileRecord struct {
	Stamp     stamp // from just before the reading
	Settled   bool  // so an equal stamp proves equal content
	W, H      int
	Digest    string // the bytes of its SHA-256
	Decoding  string // what else its pixels depend on: see [picture.DecodingKey]
	Colouring colouring
}

func (r fileRecord) provenBy(now stamp) bool { return r.Settled && r.Stamp == now }

// checkUnchanged refuses a file whose content is no longer the recorded one.
func (r fileRecord) checkUnchanged(path string) error {
	now, err := stampOf(path)
	if err != nil || r.provenBy(now) {
		return err
	}
	content, err := os.ReadFile(path)
	if err == nil && digestOf(content) != r.Digest {
		return fmt.Errorf("%s has changed since the data set was opened: run this again", path)
	}
	return err
}

func digestOf(content []byte) string {
	sum := sha256.Sum256(content)
	return string(sum[:])
}

// survey returns the record of each item's file. The store keeps the records, so that
// only the files whose stamps have changed, or had not settled, are read again.
func (s *Set) survey(ctx context.Context) ([]fileRecord, error) {
	listed := sha256.New()
	for _, item := range s.items {
		_, _ = io.WriteString(listed, item.Name+"\x00") // writing to a hash cannot fail
	}
	key, err := store.NewKey("survey", surveyVersion, picture.DecoderSettings(), s.dir, listed.Sum(nil))
	if err != nil {
		return nil, err
	}
	records, _, err := store.Load[[]fileRecord](ctx, key)
	if err != nil {
		return nil, err
	}
	if len(records) != s.Len() {
		records = make([]fileRecord, s.Len())
	}
	stale, err := s.restamp(ctx, records)
	if err != nil {
		return nil, err
	}
	if len(stale) > 0 {
		if err := s.reread(ctx, records, stale); err != nil {
			return nil, err
		}
	}
	checked, err := s.checkColouring(ctx, records)
	if err != nil {
		return nil, err
	}
	if len(stale) > 0 || checked {
		_ = store.Save(key, records) // the records only save time, so a store that is read only still serves
	}
	return records, nil
}

// restamp gives a new stamp to each record that its file's stamp does not prove, and returns their numbers.
func (s *Set) restamp(ctx context.Context, records []fileRecord) (stale []int, err error) {
	start := time.Now()
	stamps, err := parallel.Map(ctx, s.Len(), func(i int) (stamp, error) { return stampOf(s.path(i)) })
	for i, now := range stamps {
		if !records[i].provenBy(now) {
			records[i] = fileRecord{Stamp: now, Settled: now.settled(start)}
			stale = append(stale, i)
		}
	}
	return stale, err
}

// reread fills in the rest of the stale records.
func (s *Set) reread(ctx context.Context, records []fileRecord, stale []int) error {
	task := progress.Start(ctx, "checking the images of "+s.info.Name, 0, len(stale))
	return parallel.For(ctx, len(stale), func(k int) (err error) {
		record, path := &records[stale[k]], s.path(stale[k])
		if record.W, record.H, err = picture.Size(path); err != nil {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		record.Digest = digestOf(content)
		record.Decoding = picture.DecodingKey(content)
		task.Step()
		return nil
	})
}
