package store

import (
	"os"
	"path/filepath"
)

// Keys lists the entries of one kind, without reading them.
func Keys(kind string) ([]Key, error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(filepath.Join(dir, kind))
	var keys []Key
	for _, file := range files {
		if entryName.MatchString(file.Name()) {
			keys = append(keys, Key{Kind: kind, Hash: file.Name()})
		}
	}
	return keys, ignoreMissing(err)
}
