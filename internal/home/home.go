// Package home locates CFRLAB_HOME, the folder under which cfrlab keeps its tools and its store.
// Its one file is home.go.
package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// Path joins elem to CFRLAB_HOME, which defaults to the user's cache folder.
func Path(elem ...string) (string, error) {
	root := os.Getenv("CFRLAB_HOME")
	if root == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache folder (%w): set CFRLAB_HOME", err)
		}
		root = filepath.Join(cache, "cfrlab")
	}
	return filepath.Abs(filepath.Join(root, filepath.Join(elem...)))
}
