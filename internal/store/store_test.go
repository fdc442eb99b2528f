package store

import (
	"crypto/sha256"
	"errors"
	"math"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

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
	if askers.Wait(); computed.Load() != 1 {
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
			if got := testkit.Must(Get(t.Context(), key, func() ([]float64, error) { return []float64{4}, nil })); !slices.Equal(got, []float64{4}) {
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
	sum, path := sha256.Sum256(body), testkit.Must(key.Path())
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
