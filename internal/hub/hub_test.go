package hub

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"cfrlab/internal/safefile"
	"cfrlab/internal/testkit"
	"cfrlab/lib/progress"
)

const content = "weights"

var (
	sum  = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	file = File{Repository: "a/b", Revision: "main", Name: "w"}
)

func sendContent(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) }

// server is a local web server that counts its requests.
type server struct {
	url      string
	requests atomic.Int32
}

func serve(t *testing.T, handle http.HandlerFunc) *server {
	counted := &server{}
	running := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		counted.requests.Add(1)
		handle(w, r)
	}))
	t.Cleanup(running.Close)
	counted.url = running.URL
	return counted
}

// useHub points the client at a local server, and empties every cache.
func useHub(t *testing.T, hub *server) {
	t.Setenv("HF_ENDPOINT", hub.url+"/")
	t.Setenv("HF_TOKEN", "secret")
	for _, name := range []string{"HF_HOME", "TORCH_HOME", "CFRLAB_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	for _, name := range []string{"HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_IMPLICIT_TOKEN"} {
		t.Setenv(name, "")
	}
}

// useHubWithStorage sets up a hub that redirects to storage, as the real one does.
func useHubWithStorage(t *testing.T, send http.HandlerFunc) (storage *server) {
	storage = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token reached the storage")
		}
		w.Header().Set("Etag", `"the storage's own"`)
		send(w, r)
	})
	useHub(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/a/b/resolve/main/w" || r.Header.Get("Authorization") != "Bearer secret" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("X-Linked-Etag", `"`+sum+`"`)
		http.Redirect(w, r, storage.url, http.StatusFound)
	}))
	return storage
}

type fetcher interface {
	Fetch(context.Context) (Verified, error)
	AtHand() bool
}

// fetch checks the content, and how many requests the server has had by then.
func fetch(t *testing.T, source fetcher, from *server, requests int32) (path string) {
	t.Helper()
	got, err := source.Fetch(t.Context())
	testkit.OK(t, err)
	if got.SHA256 != sum || string(testkit.Must(os.ReadFile(got.Path))) != content || !source.AtHand() {
		t.Fatalf("got %+v", got)
	}
	if from.requests.Load() != requests {
		t.Fatalf("%d requests, want %d", from.requests.Load(), requests)
	}
	return got.Path
}

func TestAFileIsFetchedOnceAndAgainIfAltered(t *testing.T) {
	storage := useHubWithStorage(t, sendContent)
	fetch(t, file, storage, 1)
	path := fetch(t, file, storage, 1)
	testkit.OK(t, os.WriteFile(path, []byte("WEIGHTS"), 0o666))
	fetch(t, file, storage, 2)
}

func TestABadDownloadIsNeverKept(t *testing.T) {
	for phrase, send := range map[string]http.HandlerFunc{
		"checksum": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "WEIGHTS") },
		"web page": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!DOCTYPE html><p>Log in") },
		"HF_TOKEN": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"broke off": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "7")
			fmt.Fprint(w, "wei")
		},
	} {
		useHubWithStorage(t, send)
		_, err := file.Fetch(t.Context())
		testkit.Fails(t, err, phrase)
		if file.AtHand() {
			t.Errorf("%s: it counts as fetched", phrase)
		}
	}
}

// busy answers with each of the statuses in turn, and then with the content.
func busy(retryAfter string, statuses ...int) http.HandlerFunc {
	var answered atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) {
		turn := int(answered.Add(1)) - 1
		if turn >= len(statuses) {
			sendContent(w, r)
			return
		}
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(statuses[turn])
	}
}

func TestABusyServerIsAskedAgain(t *testing.T) {
	fetch(t, file, useHubWithStorage(t, busy("0", 429, 503, 429)), 4)

	// The wait is longer than the timeout for a silent server, and does not count against it.
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
	fetch(t, file, useHubWithStorage(t, busy("2", 503)), 2)
}

func TestWaitingForABusyServerEnds(t *testing.T) {
	for retryAfter, requests := range map[string]int32{"0": 1 + maxRetries, "86400": 1} {
		storage := useHubWithStorage(t, busy(retryAfter, 429, 429, 429, 429, 429, 429, 429, 429))
		_, err := file.Fetch(t.Context())
		testkit.Fails(t, err, "429", "again later")
		if storage.requests.Load() != requests {
			t.Errorf("Retry-After %s: %d requests, want %d", retryAfter, storage.requests.Load(), requests)
		}
	}

	useHubWithStorage(t, busy("120", 503))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := file.Fetch(progress.With(ctx, func(event progress.Event) {
		if event.Text == "the server answered 503 Service Unavailable: trying again in 2m0s" {
			interrupt()
		}
	}))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt during the wait gave %v", err)
	}
}

func TestAnETagThatComesOnlyOnHead(t *testing.T) {
	mirror := func(tag string) *server {
		hub := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodHead {
				w.Header().Set("Etag", tag)
			}
			sendContent(w, r)
		})
		useHub(t, hub)
		return hub
	}
	fetch(t, file, mirror(`W/"`+sum+`"`), 2)
	for tag, phrase := range map[string]string{`"0123"`: `not "0123"`, "": "states no checksum"} {
		mirror(tag)
		_, err := file.Fetch(t.Context())
		testkit.Fails(t, err, phrase)
	}
}

func TestOfflineUsesOnlyThePythonClientsCache(t *testing.T) {
	hub := serve(t, sendContent)
	useHub(t, hub)
	t.Setenv("HF_HUB_OFFLINE", "true")
	_, err := file.Fetch(t.Context())
	testkit.Fails(t, err, "HF_HUB_OFFLINE")

	dir := filepath.Join(os.Getenv("HF_HOME"), "hub", "models--a--b")
	for name, text := range map[string]string{
		"blobs/" + sum: content, "refs/main": "c0ffee", "snapshots/c0ffee/config.json": "",
	} {
		testkit.OK(t, safefile.Write(filepath.Join(dir, name), []byte(text)))
	}
	testkit.OK(t, os.Symlink("../../blobs/"+sum, filepath.Join(dir, "snapshots/c0ffee/w")))
	fetch(t, file, hub, 0)
}

func TestACheckpointComesFromTorchsCacheOrItsRelease(t *testing.T) {
	release := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the hub's token reached another server")
		}
		sendContent(w, r)
	})
	useHub(t, release)
	checkpoint := Checkpoint{URL: release.url + "/download/w.pth", SHA256: sum, OtherNames: []string{"same.pth"}}
	cache := filepath.Join(os.Getenv("TORCH_HOME"), "hub", "checkpoints")
	for _, name := range []string{"w.pth", "same.pth"} {
		cached := filepath.Join(cache, name)
		testkit.OK(t, safefile.Write(cached, []byte(content)))
		if path := fetch(t, checkpoint, release, 0); path != cached {
			t.Errorf("it took %s, not %s", path, cached)
		}
		testkit.OK(t, os.WriteFile(cached, []byte("cut"), 0o666))
	}
	fetch(t, checkpoint, release, 1)
	fetch(t, checkpoint, release, 1)

	checkpoint.SHA256 = "0123"
	_, err := checkpoint.Fetch(t.Context())
	testkit.Fails(t, err, "checksum")
}
