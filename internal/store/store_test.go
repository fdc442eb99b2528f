package store

import (
	"crypto/sha256"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cfrlab/internal/safefile"
	"cfrlab/internal/testkit"
)

func TestManyAskersComputeOnce(t *testing.T) {
	testkit.EmptyStore(t)
	key := testkit.Must(NewKey("test", 1))
	var computed atomic.Int64
	var askers sync.WaitGroup
	for range 4 {
		askers.Go(func() {
			got, err := Get(t.Context(), key, func() (string, error) {
				computed.Add(1)
				time.Sleep(50 * time.Millisecond)
				return "value", nil
			})
			if got != "value" || err != nil {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	askers.Wait()
	if computed.Load() != 1 {
		t.Errorf("computed %d times", computed.Load())
	}
}

func TestACutOrAlteredEntryIsMadeAgain(t *testing.T) {
	testkit.EmptyStore(t)
	key := testkit.Must(NewKey("test"))
	testkit.OK(t, Save(key, []float64{1, 2, 3}))
	path := testkit.Must(key.Path())
	whole := testkit.Must(os.ReadFile(path))
	for i := range whole {
		altered := slices.Clone(whole)
		altered[i] ^= 1
		for _, damaged := range [][]byte{whole[:i], altered} {
			testkit.OK(t, os.WriteFile(path, damaged, 0o666))
			got := testkit.Must(Get(t.Context(), key, func() ([]float64, error) { return []float64{4}, nil }))
			if !slices.Equal(got, []float64{4}) {
				t.Fatalf("damage at byte %d gave %v", i, got)
			}
		}
	}
}

func TestANewerFormatIsRefusedAndKept(t *testing.T) {
	testkit.EmptyStore(t)
	key := testkit.Must(NewKey("test"))
	testkit.OK(t, Save(key, 0))
	body := append([]byte(magic), formatVersion+1, 0)
	sum := sha256.Sum256(body)
	path := testkit.Must(key.Path())
	testkit.OK(t, os.WriteFile(path, append(body, sum[:]...), 0o666))
	_, err := Get(t.Context(), key, func() (int, error) { return 1, nil })
	testkit.Fails(t, err, "newer cfrlab")
	testkit.Must(os.Stat(path))
}

func TestFailuresAreNotStored(t *testing.T) {
	testkit.EmptyStore(t)
	key := testkit.Must(NewKey("test"))
	_, err := Get(t.Context(), key, func() (int, error) { return 1, errors.New("no") })
	testkit.Fails(t, err, "no")
	if _, found, _ := Load[int](t.Context(), key); found {
		t.Error("a failed computation left an entry")
	}
	_, err = NewKey("test", math.NaN())
	testkit.Fails(t, err, "finite")
}

func TestOtherFilesInTheStoresFolderAreKept(t *testing.T) {
	dir := testkit.EmptyStore(t)
	key := testkit.Must(NewKey("model"))
	theirs := map[string]string{
		"thumbnails/" + strings.Repeat("a", 32):      "",
		"model/" + strings.Repeat("b", 32):           "cfr",
		"downloads/.partial-film":                    "",
		"model/.partial-notes":                       "mine",
		"photos/.partial-" + strings.Repeat("A", 26): "a picture",
		"model/" + key.Hash:                          "no entry",
	}
	longAgo := time.Now().AddDate(-1, 0, 0)
	for name, content := range theirs {
		testkit.OK(t, safefile.Write(filepath.Join(dir, name), []byte(content)))
		testkit.OK(t, os.Chtimes(filepath.Join(dir, name), longAgo, longAgo))
	}
	if deleted := testkit.Must(Prune(t.Context(), Pruning{Unused: time.Hour, MaxBytes: 1})); deleted != nil {
		t.Errorf("it deleted %v", deleted)
	}
	testkit.Must(Get(t.Context(), key, func() (int, error) { return 1, nil }))
	kept := testkit.Must(filepath.Glob(testkit.Must(key.Path()) + ".unreadable-*"))
	if len(kept) != 1 || string(testkit.Must(os.ReadFile(kept[0]))) != "no entry" {
		t.Errorf("the file under the entry's name became %v", kept)
	}
}
