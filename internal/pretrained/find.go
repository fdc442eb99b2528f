// Package pretrained is what the networks with published weights share: finding the weights,
// reading a PyTorch state dict, and preparing images as their Python pipelines do.
//
// Read find.go first.
package pretrained

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cfrlab/internal/advice"

	"cfrlab/internal/hub"
	"cfrlab/internal/safefile"
)

// maxFileSize leaves room for DINOv2's large model, of 1.2 GB.
const maxFileSize = 2 << 30

// Catalog lists where the weights of one network are published.
type Catalog struct {
	Network string                    // its name, for messages
	Default hub.File                  // pinned by revision and checksum
	Named   map[string]hub.Checkpoint // other weights, by the names that users give
}

// Source is a file of weights that has been found, and not yet read.
type Source struct {
	Name   string // the repository, a name from the catalog, or the file's own name
	SHA256 string
	Path   string
}

// String names the weights with their checksum, as results record them.
func (s Source) String() string { return s.Name + " sha256:" + s.SHA256 }

type download interface {
	AtHand() bool
	Fetch(context.Context) (hub.Verified, error)
}

var (
	repositoryName = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)
	fileExtensions = []string{".pth", ".pt", ".bin", ".safetensors"}
)

// download returns what name stands for, or nil if it is a path.
func (c Catalog) download(name string) download {
	if checkpoint, listed := c.Named[name]; listed {
		return checkpoint
	}
	if name == "" || name == c.Default.Repository {
		return c.Default
	}
	_, err := os.Stat(name)
	looksLikeFile := slices.Contains(fileExtensions, filepath.Ext(name))
	if errors.Is(err, fs.ErrNotExist) && repositoryName.MatchString(name) && !looksLikeFile {
		return hub.File{Repository: name, Revision: "main", Name: c.Default.Name}
	}
	return nil
}

// NeedsDownload reports whether [Catalog.Find] would use the network.
func (c Catalog) NeedsDownload(name string) bool {
	remote := c.download(name)
	return remote != nil && !remote.AtHand()
}

// Find returns the weights that name stands for, and downloads them once if need be. The name is one
// from the catalog, a .safetensors or PyTorch file, or a Hugging Face repository. Empty means the default.
func (c Catalog) Find(ctx context.Context, name string) (Source, error) {
	remote := c.download(name)
	if remote == nil {
		return c.findFile(name)
	}
	file, err := remote.Fetch(ctx)
	if err != nil {
		return Source{}, fmt.Errorf("%w\nyou can also name a file of %s weights with %s",
			err, c.Network, advice.Setting("--weights", "features.Choice.Weights"))
	}
	return Source{Name: cmp.Or(name, c.Default.Repository), SHA256: file.SHA256, Path: file.Path}, nil
}

func (c Catalog) findFile(path string) (Source, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		known := append([]string{c.Default.Repository}, slices.Sorted(maps.Keys(c.Named))...)
		return Source{}, fmt.Errorf("%w\nthe weights of %s are a file, a Hugging Face repository, or by name: %s",
			err, c.Network, strings.Join(known, ", "))
	case !info.Mode().IsRegular():
		return Source{}, fmt.Errorf("%s is a folder, a pipe or a device: name a .safetensors or PyTorch file", path)
	case info.Size() > maxFileSize:
		return Source{}, fmt.Errorf("%s is past the limit of %d GiB for weights", path, maxFileSize>>30)
	}
	sum, err := safefile.Checksum(path)
	return Source{Name: filepath.Base(path), SHA256: sum, Path: path}, err
}
