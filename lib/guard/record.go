package guard

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"cfrlab/internal/safefile"
)

// RecordFile is the hidden file that lists what cfrlab wrote in its folder.
//
// It has a line for each write: the first 16 bytes of the content's SHA-256 in hexadecimal, the work, and the
// file's name. Tabs separate them, and the last two are quoted as in Go. Lines are only ever added.
// A line in any other form, such as one that a full disk cut short, is ignored.
const RecordFile = ".cfrlab-written"

const checksumBytes = 16

// version is one content that a file has been given.
type version struct{ checksum, work string }

// record is a folder's [RecordFile]. It is read once, so that writing n files takes time in proportion to n.
type record struct {
	path     string
	mutex    sync.Mutex
	versions map[string][]version // by file name, oldest first; nil until the file is read
}

// records holds a *record for each absolute path of a [RecordFile].
var records sync.Map

// recordOf returns the record of the folder that the file at path lies in.
func recordOf(path string) *record {
	dir, _ := filepath.Split(path) // not cleaned: after a symbolic link, ".." is not the folder that it seems to be
	if !filepath.IsAbs(dir) {
		working, _ := syscall.Getwd()
		dir = working + string(filepath.Separator) + dir
	}
	found, _ := records.LoadOrStore(dir, &record{path: dir + RecordFile})
	return found.(*record)
}

// history lists the versions of the file at path, without those that other processes have added lately.
func (r *record) history(path string) []version {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.versions == nil {
		r.versions = readRecord(r.path)
	}
	return r.versions[filepath.Base(path)]
}

func (r *record) has(path string, v version) bool { return slices.Contains(r.history(path), v) }

// reread is history from the record as it is on disk now.
func (r *record) reread(path string) []version {
	r.mutex.Lock()
	r.versions = nil
	r.mutex.Unlock()
	return r.history(path)
}

// readRecord takes a record that cannot be read as empty, which protects every file in its folder.
func readRecord(path string) map[string][]version {
	text, _ := os.ReadFile(path)
	versions := map[string][]version{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		if len(fields) != 3 {
			continue
		}
		work, workErr := strconv.Unquote(fields[1])
		name, nameErr := strconv.Unquote(fields[2])
		if workErr == nil && nameErr == nil {
			versions[name] = append(versions[name], version{checksum: fields[0], work: work})
		}
	}
	return versions
}

func (r *record) open() (*os.File, error) {
	return os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW, 0o666)
}

// add records a version of the file at path. In a shared folder the record may belong to another user.
// The file then goes unrecorded, and is protected like a user's own.
func (r *record) add(path string, v version) error {
	file, err := r.open()
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	name := filepath.Base(path)
	// The line break comes first, to end any line that was cut short.
	_, err = fmt.Fprintf(file, "\n%s\t%q\t%q", v.checksum, v.work, name)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.versions != nil {
		r.versions[name] = append(r.versions[name], v)
	}
	return nil
}

// lock waits until no other goroutine or process is replacing files in the folder.
// The system frees the lock if the process dies.
func (r *record) lock() (unlock func(), err error) {
	file, err := r.open()
	if errors.Is(err, fs.ErrPermission) {
		return func() {}, nil
	}
	if err != nil {
		return nil, err
	}
	// Some network file systems have no locks. Writing there is still safe for one process at a time.
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	return func() { _ = file.Close() }, nil
}

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:checksumBytes])
}

func fileChecksum(path string) (string, error) {
	sum, err := safefile.Checksum(path)
	if err != nil {
		return "", err
	}
	return sum[:hex.EncodedLen(checksumBytes)], nil
}
