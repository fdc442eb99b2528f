package store

import (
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

// checkpointKind is the kind of an unfinished training. It has the same hash as the entry that will replace it.
const checkpointKind = "checkpoint"

// LabelKind is the kind of a model's description. It has the model's hash, and may outlast the model.
const LabelKind = "label"

// abandonedAfter is the age at which a half-written file is taken to have no writer any more.
const abandonedAfter = time.Hour

// List returns the entries, the least recently used first.
// A file counts only if both its name and its first bytes are the store's, since the folder may hold other files.
func List() ([]Entry, error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	paths, err := fs.Glob(os.DirFS(dir), "*/*")
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, relative := range paths {
		kind, name, _ := strings.Cut(relative, "/")
		path := filepath.Join(dir, relative)
		stat, err := os.Lstat(path)
		if err != nil || !stat.Mode().IsRegular() {
			continue
		}
		partial := safefile.IsPartial(name)
		// A process that is killed just after it creates a file leaves it empty.
		emptyPartial := partial && stat.Size() == 0
		if emptyPartial || (partial || entryName.MatchString(name)) && startsWithMagic(path) {
			key := Key{Kind: kind, Hash: name}
			entries = append(entries, Entry{Key: key, Bytes: stat.Size(), Used: stat.ModTime(), Partial: partial})
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Used.Compare(b.Used) })
	return entries, nil
}

func startsWithMagic(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len(magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == magic
}

// Describe returns the title of an entry that is a trained network, and whether any entry passes its checksum.
func (e Entry) Describe() (title string, whole bool) {
	path, _ := e.Path() // it cannot fail once List has found the folder
	data, err := os.ReadFile(path)
	var named struct{ Title string }
	if err == nil {
		err = decode(data, &named)
	}
	return named.Title, !errors.Is(err, errDamaged)
}

// Pruning chooses whole entries for [Prune] to delete. Its zero value chooses none.
type Pruning struct {
	Kinds    []string      // only entries of these kinds; all of them, if nothing else is set
	Unused   time.Duration // those that have not been used for this long
	MaxBytes int64         // the least recently used, until the store is no larger
	DryRun   bool          // list them, and delete nothing
}

// chooses reports whether p asks to delete e, while the store's size is total.
func (p Pruning) chooses(e Entry, total int64) bool {
	if p.Kinds != nil && !slices.Contains(p.Kinds, e.Kind) {
		return false
	}
	if p.Unused == 0 && p.MaxBytes == 0 {
		return p.Kinds != nil
	}
	tooOld := p.Unused > 0 && time.Since(e.Used) > p.Unused
	tooLarge := p.MaxBytes > 0 && total > p.MaxBytes
	return tooOld || tooLarge
}

// Prune deletes the entries that p chooses, and returns them. It always deletes damaged entries,
// files left half written over an hour ago, and the checkpoints of networks that are finished.
func Prune(ctx context.Context, p Pruning) (deleted []Entry, err error) {
	entries, err := List()
	if err != nil {
		return nil, err
	}
	var total int64
	damaged := map[Key]bool{}
	finished := map[string]bool{} // by hash
	for _, e := range entries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		_, whole := e.Describe()
		damaged[e.Key] = !whole
		if e.Kind != checkpointKind && e.Kind != LabelKind {
			finished[e.Hash] = whole
		}
		total += e.Bytes
	}
	for _, e := range entries {
		if err := ctx.Err(); err != nil {
			return deleted, err
		}
		superseded := e.Kind == checkpointKind && finished[e.Hash]
		unwanted := damaged[e.Key] || superseded || p.chooses(e, total)
		if e.Partial {
			unwanted = time.Since(e.Used) > abandonedAfter
		}
		if !unwanted {
			continue
		}
		if !p.DryRun {
			if err := Remove(e.Key); err != nil {
				return deleted, err
			}
		}
		deleted = append(deleted, e)
		total -= e.Bytes
	}
	return deleted, nil
}
