package folder

import (
	"os"
	"testing"
	"time"

	"cfrlab/internal/testkit"
)

func TestAStampProvesContentOnlyOnceItHasSettled(t *testing.T) {
	path := testkit.File(t, "a.png", "first")
	date := time.Unix(1_000_000, 0)
	testkit.OK(t, os.Chtimes(path, date, date))
	first := testkit.Must(stampOf(path))
	changed := time.Unix(0, first.Changed)
	if first.settled(changed.Add(2*time.Second)) || !first.settled(changed.Add(time.Minute)) {
		t.Errorf("%+v settles at the wrong time", first)
	}

	// The size and the date are kept, so only the change time tells the new content from the old.
	record := fileRecord{Stamp: first, Settled: true, Digest: digestOf([]byte("first"))}
	for range 100_000 { // until the file system's clock has ticked
		testkit.OK(t, os.WriteFile(path, []byte("other"), 0o666))
		testkit.OK(t, os.Chtimes(path, date, date))
		if testkit.Must(stampOf(path)) != first {
			break
		}
	}
	testkit.Fails(t, record.checkUnchanged(path), "has changed")
}
