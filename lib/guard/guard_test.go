package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"cfrlab/internal/testkit"
)

func put(t *testing.T, path, text string) { testkit.OK(t, os.WriteFile(path, []byte(text), 0o666)) }
func file(path, text string) File         { return File{Path: path, Data: []byte(text)} }

func holds(t *testing.T, path, want string) {
	t.Helper()
	if got := string(testkit.Must(os.ReadFile(path))); got != want {
		t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

// newProcess forgets all that a process keeps in memory.
func newProcess() { records.Clear() }

func TestOnlyUnchangedOutputsOfTheSameWorkAreReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	g := New(t.Context(), "study 1")
	put(t, "mine", "old")
	testkit.OK(t, g.Write(file("edited", "first"), file("linked", "old")))
	put(t, "edited", "old")
	testkit.OK(t, New(t.Context(), "study 2").Write(file("other", "old")))
	testkit.OK(t, os.Remove("linked"))
	testkit.OK(t, os.Symlink("other", "linked"))
	for _, c := range []struct{ path, reason string }{
		{path: "mine", reason: "no record"},
		{path: "edited", reason: "changed since"},
		{path: "linked", reason: "a link"},
		{path: "other", reason: "other data, models or settings"},
	} {
		newProcess()
		testkit.Fails(t, g.Check(c.path), c.path, c.reason, "guard.Force(ctx)")
		testkit.Fails(t, g.Write(file(c.path, "new")), c.path, c.reason)
		holds(t, c.path, "old")
		testkit.OK(t, New(Force(t.Context()), "study 1").Write(file(c.path, "new")))
		testkit.OK(t, g.Write(file(c.path, "newer")))
		holds(t, c.path, "newer")
	}
}

func TestARefusalLeavesNoTrace(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "b", "mine")
	testkit.Fails(t, New(t.Context(), "w").Write(file("a", "new"), file("b", "new")), "b is there already")
	if entries := testkit.Must(os.ReadDir(".")); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestAFailedWriteReplacesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	g := New(Force(t.Context()), "w")
	testkit.OK(t, g.Write(file("a", "old")))
	testkit.OK(t, os.Mkdir("folder", 0o777))
	testkit.OK(t, os.Symlink("nowhere", "broken"))
	testkit.Fails(t, g.Write(file("a", "new"), file("folder", "new")), "not a file")
	testkit.Fails(t, g.Write(file("a", "new"), file("broken/b", "new")), "broken")
	holds(t, "a", "old")
	if left := testkit.Must(filepath.Glob(".partial-*")); left != nil {
		t.Errorf("it left %v", left)
	}
}

func TestAnInputIsNeverReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.OK(t, New(t.Context(), "w").Write(file("in/a", "input")))
	testkit.OK(t, os.Symlink("in/a", "soft"))
	testkit.OK(t, os.Link("in/a", "hard"))
	testkit.OK(t, os.Symlink("in", "alias"))
	names := []string{"in/a", "soft", "hard", "alias/a"}
	for _, input := range names {
		g := New(Force(WithInputs(t.Context(), input)), "w")
		for _, output := range names {
			testkit.Fails(t, g.Write(file(output, "new")), output, "never replaced")
			holds(t, output, "input")
		}
	}
}

func TestTheSameBytesAreAcceptedAndRecorded(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "a", "same")
	g := New(t.Context(), "w")
	testkit.OK(t, g.CheckContent("a", file("a", "same").content))
	testkit.OK(t, g.Write(file("a", "same")))
	before := string(testkit.Must(os.ReadFile(RecordFile)))
	newProcess()
	testkit.OK(t, g.Write(file("a", "same")))
	holds(t, RecordFile, before)
	testkit.OK(t, g.Write(file("a", "next")))
}

func TestTheRecordMovesWithItsFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	const name = "/a \"b\"\t\n\xff.png"
	g := New(t.Context(), "w")
	testkit.OK(t, g.Write(file("out/sub"+name, "old")))
	testkit.OK(t, os.Rename("out/sub", "moved"))
	testkit.OK(t, g.Write(file("moved"+name, "new")))
}

// The checksums are from sha256sum. This is what a process leaves if it is killed after it has
// recorded "new" and before it has renamed the file, and a later line is cut short.
func TestARecordOfFormat1AfterAKill(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, RecordFile, "\ncba06b5736faf67e54b07b561eae9439\t\"w\"\t\"a\""+
		"\n11507a0e2f5e69d5dfa40a62a1bd7b6e\t\"w\"\t\"a\"\n0123\t\"w")
	put(t, "a", "old")
	g := New(t.Context(), "w")
	testkit.OK(t, g.Write(file("b", "old")))
	newProcess()
	testkit.OK(t, g.Write(file("a", "newer"), file("b", "newer")))
}

func TestOfTwoWorksAtOnceOneWins(t *testing.T) {
	for range 20 {
		dir := t.TempDir()
		var wins atomic.Int64
		var writers sync.WaitGroup
		for k := range 4 {
			writers.Go(func() {
				work := fmt.Sprint(k)
				spelling := dir + strings.Repeat("/.", k) // each has its own copy of the record, as a process does
				if New(t.Context(), work).Write(file(spelling+"/a", work), file(spelling+"/b", work)) == nil {
					wins.Add(1)
				}
			})
		}
		writers.Wait()
		if wins.Load() != 1 {
			t.Fatalf("%d works wrote the folder", wins.Load())
		}
		holds(t, dir+"/b", string(testkit.Must(os.ReadFile(dir+"/a"))))
	}
}

func TestEditKeepsAChangeFromOutside(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.OK(t, Edit("real", nil, []byte("one")))
	testkit.OK(t, os.Chmod("real", 0o600))
	testkit.OK(t, os.Symlink("real", "link"))
	testkit.OK(t, Edit("link", []byte("one"), []byte("two")))
	testkit.Fails(t, Edit("link", []byte("one"), []byte("three")), "changed from outside")
	testkit.Fails(t, Edit("link", nil, []byte("three")), "changed from outside")
	testkit.Fails(t, New(t.Context(), "w").Check("real"), "no record")
	holds(t, "real", "two")
	if mode := testkit.Must(os.Stat("real")).Mode(); mode != 0o600 {
		t.Errorf("the mode became %v", mode)
	}
}

func BenchmarkWrite(b *testing.B) {
	dir := b.TempDir()
	g := New(b.Context(), "w")
	data := make([]byte, 4000)
	for i := 0; b.Loop(); i++ {
		testkit.OK(b, g.Write(File{Path: fmt.Sprint(dir, "/", i), Data: data}))
	}
}

func TestAReplacedFileKeepsItsPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	g := New(t.Context(), "w")
	testkit.OK(t, g.Write(file("private", "old")))
	testkit.OK(t, os.Chmod("private", 0o600))
	testkit.OK(t, g.Write(file("private", "new")))
	if mode := testkit.Must(os.Stat("private")).Mode().Perm(); mode != 0o600 {
		t.Errorf("the permissions are %v", mode)
	}
}
