// Package hub fetches pretrained weights once and verifies their SHA-256. It uses the copy in the cache
// of Hugging Face's Python client or of PyTorch if there is one, and obeys those clients' settings.
//
// Read hub.go first, which is about Hugging Face. torch.go is about PyTorch, and download.go is the HTTP client.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/internal/setup"
)

// File is one file of a repository on Hugging Face.
type File struct {
	Repository, Revision, Name string
	// SHA256 is its checksum. If that is empty, the one that the hub states is taken.
	SHA256 string
}

// AtHand reports whether [File.Fetch] needs no network.
func (f File) AtHand() bool {
	if f.part().Check() == nil {
		return true
	}
	_, found := f.inPythonCache()
	return found
}

// Fetch returns the file from the Python client's cache if it is there, and otherwise downloads it once.
func (f File) Fetch(ctx context.Context) (Verified, error) {
	if cached, found := f.inPythonCache(); found {
		return cached, nil
	}
	return install(ctx, f.part())
}

func (f File) part() setup.Part {
	return weightsPart(f.Repository, fmt.Sprint(f), f.Name, f.download)
}

func (f File) download(ctx context.Context, path string) (sum string, err error) {
	if enabled("HF_HUB_OFFLINE") {
		return "", errors.New("they have not been downloaded, and HF_HUB_OFFLINE forbids it")
	}
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	return remote{
		url:           strings.Join([]string{endpoint, f.Repository, "resolve", f.Revision, f.Name}, "/"),
		token:         token(),
		sha256:        f.SHA256,
		networkAdvice: "check it, and HF_ENDPOINT if you set that",
		refusalAdvice: "check the name, and HF_TOKEN if the repository is private",
	}.download(ctx, path)
}

// inPythonCache looks in the Python client's cache. There, refs/REVISION holds a commit, and
// snapshots/COMMIT/NAME links to a file whose name is its checksum.
func (f File) inPythonCache() (cached Verified, found bool) {
	cache := cmp.Or(os.Getenv("HF_HUB_CACHE"), filepath.Join(hfHome(), "hub"))
	dir := filepath.Join(cache, "models--"+strings.ReplaceAll(f.Repository, "/", "--"))
	commit, _ := os.ReadFile(filepath.Join(dir, "refs", f.Revision)) // absent if the revision is itself a commit
	path, err := filepath.EvalSymlinks(filepath.Join(dir, "snapshots", cmp.Or(string(commit), f.Revision), f.Name))
	if err != nil {
		return Verified{}, false
	}
	cached = Verified{Path: path, SHA256: cmp.Or(f.SHA256, filepath.Base(path))}
	return cached, cached.intact()
}

// cacheOf is the folder that a Python library keeps its cache in, unless its own variable names another.
func cacheOf(library string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), library)
}

func hfHome() string { return cmp.Or(os.Getenv("HF_HOME"), cacheOf("huggingface")) }

func enabled(variable string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(variable)))
}

func token() string {
	if enabled("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		return ""
	}
	saved, _ := os.ReadFile(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(hfHome(), "token")))
	return strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(saved)))
}
