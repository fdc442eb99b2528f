package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"cfrlab/internal/safefile"
)

// Entry is a file of the store.
type Entry struct {
	Key
	Bytes int64
	Used  time.Time // to within a day
	// Partial says that a killed process left it half written.
	Partial bool
}

var entryName = regexp.MustCompile(`^[0-9a-f]{32}$`)

// List returns the entries, the least recently used first. Any other file in the store's folder is none of its business.
func List() (entries []Entry, err error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	paths, err := fs.Glob(os.DirFS(dir), "*/*")
	for _, path := range paths {
		kind, name, _ := strings.Cut(path, "/")
		stat, err := os.Lstat(filepath.Join(dir, path))
		if err != nil || !stat.Mode().IsRegular() {
			continue
		}
		if partial := strings.HasPrefix(name, safefile.Partial); partial || entryName.MatchString(name) && isEntry(filepath.Join(dir, path)) {
			entries = append(entries, Entry{Key{kind, name}, stat.Size(), stat.ModTime(), partial})
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Used.Compare(b.Used) })
	return entries, err
}

func isEntry(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len(magic))
	n, _ := io.ReadFull(file, start)
	return bytes.HasPrefix([]byte(magic), start[:n])
}

// Describe returns what an entry holds if it is a trained network, and whether it is whole.
func (e Entry) Describe() (title string, whole bool) {
	path, _ := e.Path() // List has found the folder
	data, err := os.ReadFile(path)
	var named struct{ Title string }
	if err == nil {
		err = decode(data, &named)
	}
	return named.Title, !errors.Is(err, errDamaged)
}

// Pruning says what to delete beyond what is of no use. Its zero value is nothing more.
type Pruning struct {
	Kinds    []string      // only entries of these kinds; all of them, if nothing else is set
	Unused   time.Duration // those that have not been used for this long
	MaxBytes int64         // the least recently used, until the store is no larger
	DryRun   bool
}

// Prune deletes entries, and returns them. Of no use are damaged ones, files
// left half written over an hour ago, and checkpoints of networks that are finished.
func Prune(ctx context.Context, p Pruning) (deleted []Entry, err error) {
	entries, err := List()
	total, finished, damaged := int64(0), map[string]bool{}, map[Key]bool{}
	for _, e := range entries {
		_, whole := e.Describe()
		if e.Kind != "checkpoint" {
			finished[e.Hash] = whole
		}
		damaged[e.Key], total = !whole, total+e.Bytes
	}
	for _, e := range entries {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return deleted, err
		}
		idle := time.Since(e.Used)
		useless := e.Partial && idle > time.Hour || !e.Partial && (damaged[e.Key] || e.Kind == "checkpoint" && finished[e.Hash])
		asked := p.Unused > 0 && idle > p.Unused || p.MaxBytes > 0 && total > p.MaxBytes || p.Kinds != nil && p.Unused == 0 && p.MaxBytes == 0
		if useless || asked && !e.Partial && (p.Kinds == nil || slices.Contains(p.Kinds, e.Kind)) {
			if deleted, total = append(deleted, e), total-e.Bytes; !p.DryRun {
				err = Remove(e.Key)
			}
		}
	}
	return deleted, err
}
