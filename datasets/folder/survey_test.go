package folder

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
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

func TestOnlyARecordWithNoColouringIsCheckedAgain(t *testing.T) {
	red := picture.New(1, 1)
	red.Pix[0] = 255
	path := testkit.File(t, "a.png", string(red.PNG()))
	s := &Set{dir: filepath.Dir(path), items: []dataset.Item{{Name: "a.png"}}}
	for stored, want := range map[colouring]colouring{unchecked: coloured, grey: grey, coloured: coloured} {
		records := []fileRecord{{Colouring: stored}}
		changed := testkit.Must(s.checkColouring(t.Context(), records))
		if records[0].Colouring != want || changed != (stored == unchecked) {
			t.Errorf("%d becomes %d, and changed is %t", stored, records[0].Colouring, changed)
		}
	}
}
