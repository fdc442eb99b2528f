// Package hub fetches large files from Hugging Face, under the settings that its Python client obeys.
package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"cfrlab/internal/setup"
)

// File is one file of a model's repository.
type File struct {
	Repository, Revision, Name string
	// SHA256 is its checksum. If that is empty, the one that the hub states is taken.
	SHA256 string
}

// checksumFile lies beside a download.
const checksumFile = "sha256"

func (f File) part() setup.Part {
	return setup.Part{
		Name: "weights", Title: "the weights " + f.Repository, Pin: fmt.Sprint(f),
		Files: []string{f.Name, checksumFile}, Install: f.download,
	}
}

// AtHand reports whether [File.Fetch] needs no network.
func (f File) AtHand() bool {
	path, _ := f.cached()
	return f.part().Check() == nil || path != ""
}

// Fetch returns the path of the file and its checksum, which it has verified. It
// takes the file from the Python client's cache if it is there, and else downloads it once.
func (f File) Fetch(ctx context.Context) (path, sum string, err error) {
	if path, sum = f.cached(); path != "" {
		return path, sum, nil
	}
	for range 2 { // a file that has been altered since it came is fetched again
		if path, err = f.part().File(ctx); err != nil {
			return "", "", err
		}
		want, _ := os.ReadFile(filepath.Join(filepath.Dir(path), checksumFile))
		if sum = checksum(path); sum == string(want) {
			return path, sum, nil
		}
		if err := os.Remove(path); err != nil {
			return "", "", err
		}
	}
	return "", "", fmt.Errorf("%s does not keep its checksum: check the disk", path)
}

func checksum(path string) string {
	sum := sha256.New()
	if file, err := os.Open(path); err == nil {
		_, _ = io.Copy(sum, file) // a short read gives a wrong sum
		_ = file.Close()
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func hfHome() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "huggingface"))
}

// cached looks in the Python client's cache, where a snapshot links to a blob that is named by its checksum.
func (f File) cached() (path, sum string) {
	dir := filepath.Join(cmp.Or(os.Getenv("HF_HUB_CACHE"), filepath.Join(hfHome(), "hub")), "models--"+strings.ReplaceAll(f.Repository, "/", "--"))
	commit, _ := os.ReadFile(filepath.Join(dir, "refs", f.Revision))
	path, err := filepath.EvalSymlinks(filepath.Join(dir, "snapshots", cmp.Or(string(commit), f.Revision), f.Name))
	if sum = cmp.Or(f.SHA256, filepath.Base(path)); err != nil || checksum(path) != sum {
		return "", ""
	}
	return path, sum
}

func enabled(name string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(name)))
}

func token() string {
	if enabled("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		return ""
	}
	saved, _ := os.ReadFile(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(hfHome(), "token")))
	return strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(saved)))
}

func (f File) download(ctx context.Context, dir string) error {
	if enabled("HF_HUB_OFFLINE") {
		return errors.New("they have not been downloaded, and HF_HUB_OFFLINE forbids it")
	}
	patience := 30 * time.Second
	if seconds, err := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT")); err == nil && seconds > 0 {
		patience = time.Duration(seconds) * time.Second
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(patience, func() { cancel(fmt.Errorf("nothing came for %v (HF_HUB_DOWNLOAD_TIMEOUT)", patience)) })
	defer stalled.Stop()

	body, stated, err := f.request(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	file, err := os.Create(filepath.Join(dir, f.Name))
	if err != nil {
		return err
	}
	for err == nil {
		stalled.Reset(patience)
		_, err = io.CopyN(file, body, 1<<16)
	}
	if closing := file.Close(); !errors.Is(err, io.EOF) || closing != nil {
		return fmt.Errorf("the download broke off (%w): run this again", cmp.Or(closing, err))
	}
	sum, want := checksum(file.Name()), cmp.Or(f.SHA256, stated)
	if sum != want {
		return fmt.Errorf("the download has the checksum %s, not %q: run this again", sum, want)
	}
	return os.WriteFile(filepath.Join(dir, checksumFile), []byte(sum), 0o666)
}

// request returns the file's content, and the checksum that the hub states for it.
func (f File) request(ctx context.Context) (body io.ReadCloser, stated string, err error) {
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.Join([]string{endpoint, f.Repository, "resolve", f.Revision, f.Name}, "/"), nil)
	if err != nil {
		return nil, "", err
	}
	if token := token(); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	client := http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		// The hub states the checksum as it redirects to storage, which must not see the token.
		if stated = cmp.Or(stated, next.Response.Header.Get("X-Linked-Etag")); next.URL.Host != request.URL.Host {
			next.Header.Del("Authorization")
		}
		if len(earlier) > 10 {
			return errors.New("too many redirects")
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, "", fmt.Errorf("%w\nthe first run needs the network: check it, and HF_ENDPOINT if you set that", err)
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, "", fmt.Errorf("%s answered %s: check the name, and HF_TOKEN if the repository is private", request.URL.Redacted(), response.Status)
	}
	return response.Body, strings.Trim(cmp.Or(stated, response.Header.Get("X-Linked-Etag"), response.Header.Get("Etag")), `"`), nil
}
