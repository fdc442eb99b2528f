package hub

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"cfrlab/internal/safefile"
	"cfrlab/internal/testkit"
)

const content = "weights"

var sum = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))

// serve is a hub that redirects to storage, as the real one does, and counts its downloads.
func serve(t *testing.T, send func(w http.ResponseWriter)) (downloads *int) {
	downloads = new(0)
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if *downloads++; r.Header.Get("Authorization") != "" {
			t.Error("the token reached the storage")
		}
		send(w)
	}))
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/a/b/resolve/main/w" || r.Header.Get("Authorization") != "Bearer secret" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("X-Linked-Etag", `"`+sum+`"`)
		http.Redirect(w, r, storage.URL, http.StatusFound)
	}))
	t.Cleanup(storage.Close)
	t.Cleanup(hub.Close)
	for name, value := range map[string]string{
		"HF_ENDPOINT": hub.URL + "/", "HF_TOKEN": "secret", "HF_HOME": t.TempDir(), "HF_HUB_CACHE": "", "HF_HUB_OFFLINE": "",
		"HF_HUB_DISABLE_IMPLICIT_TOKEN": "", "CFRLAB_HOME": t.TempDir(),
	} {
		t.Setenv(name, value)
	}
	return downloads
}

var file = File{Repository: "a/b", Revision: "main", Name: "w"}

func TestAFileIsFetchedOnceAndAgainIfAltered(t *testing.T) {
	downloads := serve(t, func(w http.ResponseWriter) { fmt.Fprint(w, content) })
	fetch := func(want int) string {
		path, got, err := file.Fetch(t.Context())
		if err != nil || got != sum || string(testkit.Must(os.ReadFile(path))) != content || *downloads != want || !file.AtHand() {
			t.Fatalf("%v after %d downloads, want %d", err, *downloads, want)
		}
		return path
	}
	fetch(1)
	testkit.OK(t, os.WriteFile(fetch(1), []byte("WEIGHTS"), 0o666))
	fetch(2)
}

func TestABadDownloadIsNeverKept(t *testing.T) {
	for phrase, send := range map[string]func(http.ResponseWriter){
		"checksum":  func(w http.ResponseWriter) { fmt.Fprint(w, "WEIGHTS") },
		"broke off": func(w http.ResponseWriter) { w.Header().Set("Content-Length", "7"); fmt.Fprint(w, "wei") },
		"HF_TOKEN":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusForbidden) },
	} {
		serve(t, send)
		_, _, err := file.Fetch(t.Context())
		if testkit.Fails(t, err, phrase); file.AtHand() {
			t.Errorf("%s: it counts as fetched", phrase)
		}
	}
}

func TestOfflineUsesOnlyThePythonClientsCache(t *testing.T) {
	serve(t, func(http.ResponseWriter) { t.Error("it went online") })
	t.Setenv("HF_HUB_OFFLINE", "true")
	_, _, err := file.Fetch(t.Context())
	testkit.Fails(t, err, "HF_HUB_OFFLINE")

	dir := filepath.Join(os.Getenv("HF_HOME"), "hub", "models--a--b")
	for name, text := range map[string]string{"blobs/" + sum: content, "refs/main": "c0ffee", "snapshots/c0ffee/config.json": ""} {
		testkit.OK(t, safefile.Write(filepath.Join(dir, name), []byte(text)))
	}
	testkit.OK(t, os.Symlink("../../blobs/"+sum, filepath.Join(dir, "snapshots/c0ffee/w")))
	if _, got, err := file.Fetch(t.Context()); err != nil || got != sum {
		t.Error(got, err)
	}
}
