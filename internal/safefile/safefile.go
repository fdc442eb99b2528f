// Package safefile writes and locks files so that an interruption or a second process never leaves half of one.
// It replaces whatever is there, so it is for cfrlab's own folders. A path that a user chose goes through lib/guard.
// safefile.go writes, and lock.go locks.
package safefile

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
)

// Partial starts the name of a file while it is written.
const Partial = ".partial-"

// partialName matches [Partial] followed by the base32 text of rand.Text.
var partialName = regexp.MustCompile(`^\.partial-[A-Z2-7]{26,}$`)

// IsPartial reports whether name is one that [Stage] gives.
func IsPartial(name string) bool { return partialName.MatchString(name) }

// Write replaces path with data in one step, creating its folder.
func Write(path string, data []byte) error {
	temporary, err := Stage(path, data)
	if err != nil {
		return err
	}
	if err := os.Rename(temporary, path); err != nil {
		_ = os.Remove(temporary)
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return nil
}

// Stage writes data to a new hidden file beside path, creating the folder. The caller renames or removes that file.
func Stage(path string, data []byte) (temporary string, err error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	temporary = filepath.Join(dir, Partial+rand.Text())
	if err := os.WriteFile(temporary, data, 0o666); err != nil {
		_ = os.Remove(temporary)
		return "", fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return temporary, nil
}

// Checksum is a file's SHA-256, in hexadecimal.
func Checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
