package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/guard"
	"cfrlab/lib/picture"
	"cfrlab/lib/report"
	"cfrlab/lib/results"
)

// writeImages saves small images that all differ, as a user's own program would.
func writeImages(t *testing.T, dir string, names ...string) {
	for _, name := range names {
		m := picture.White(32, 32)
		copy(m.Pix, strings.Repeat(dir+name, 50))
		write(t, filepath.Join(dir, name), string(m.PNG()))
	}
}

// writeSet saves a user's data set in dir, with its images in the given subfolder. Its labels name no folder.
func writeSet(t *testing.T, dir, subfolder string) {
	labels := "file,a,b\n"
	for i := range 200 {
		name := fmt.Sprintf("%04d.png", i)
		writeImages(t, filepath.Join(dir, subfolder), name)
		labels += fmt.Sprintf("%s,%d,%d\n", name, i, i*i%7)
	}
	write(t, dir+"/labels.csv", labels)
	write(t, dir+"/graph.dag", "a -> b")
}

// snapshot returns the content of each file below a folder, and "" for each folder and link.
func snapshot(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	testkit.OK(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		files[path] = ""
		if err == nil && entry.Type().IsRegular() {
			files[path] = read(path)
		}
		return err
	}))
	return files
}

// refuses checks that a command fails before any work, and changes nothing in the working folder.
func refuses(t *testing.T, line string, phrases ...string) {
	t.Helper()
	before := snapshot(t, ".")
	stored := snapshot(t, os.Getenv("CFRLAB_STORE"))
	_, stderr, status := execute(t, line)
	testkit.Holds(t, stderr, phrases...)
	if status != 1 || !maps.Equal(before, snapshot(t, ".")) {
		t.Errorf("cfrlab %s: status %d, or a file changed\n%s", line, status, stderr)
	}
	for path := range snapshot(t, os.Getenv("CFRLAB_STORE")) {
		if _, old := stored[path]; !old && strings.Contains(path, "model") {
			t.Errorf("cfrlab %s trained %s before it refused", line, path)
		}
	}
}

func TestDataKeepsTheUsersFiles(t *testing.T) {
	workspace(t)
	writeSet(t, "mine", "")
	for _, name := range []string{"labels.csv", "graph.dag", "dataset.json", "0007.png"} {
		theirs := "theirs-" + name
		write(t, theirs+"/"+name, "my own")
		refuses(t, "data mine "+theirs, name, "--force")

		succeed(t, "data mine out --force")
		write(t, "out/"+name, read("out/"+name)+"\n")
		refuses(t, "data mine out", name, "changed", "--force")
	}
	succeed(t, "data mine out --force")
	testkit.OK(t, os.Rename("out", "moved"))
	succeed(t, "data mine moved --size 16")
	testkit.OK(t, os.Remove("moved/"+guard.RecordFile)) // as in a folder of the first release
	testkit.OK(t, os.Rename("moved", "old"))
	refuses(t, "data mine old", "--force")
	succeed(t, "data mine old --size 16")

	write(t, "hub/metadata.csv", "file_name,a")
	refuses(t, "data mine hub", "folder of a data set")
	refuses(t, "data mine hub/metadata.csv", "one of its folders is a file")

	testkit.OK(t, os.Symlink("mine", "alias"))
	refuses(t, "data mine alias/sub --force", "overlap")
	testkit.OK(t, os.Mkdir("linked", 0o777))
	testkit.OK(t, os.Link("mine/labels.csv", "linked/labels.csv"))
	refuses(t, "data mine linked --force", "labels.csv", "never replaced")
}

func TestCorruptAndCounterfactualKeepTheirInputs(t *testing.T) {
	workspace(t)
	writeSet(t, "flat", "")
	writeSet(t, "nested", "images")
	writeImages(t, "target", "a.png", "fog/1/a.png")
	testkit.OK(t, os.Mkdir("links", 0o777))
	testkit.OK(t, os.Symlink("../target/a.png", "links/a.png"))
	testkit.OK(t, os.Symlink("../target/fog/1/a.png", "links/b.png"))
	for _, command := range []string{
		"corrupt --kind fog --severity 1 ",
		"counterfactual --dataset flat --profile quick --steps 2 ",
	} {
		refuses(t, command+"in target", "a.png", "--force")
		refuses(t, command+"in in/sub --force", "c.png", "never replaced")
		refuses(t, command+"links target --force", "a.png", "never replaced")
		refuses(t, command+"in flat --force", "data set")
	}
	succeed(t, "data nested before")
	succeed(t, "corrupt nested/images nested/foggy --kind fog --severity 1")
	succeed(t, "counterfactual nested/images nested/out --dataset flat --profile quick --steps 2")
	succeed(t, "data nested after")
	if read("before/labels.csv") != read("after/labels.csv") {
		t.Error("outputs in a subfolder of a data set changed which images its labels name")
	}
	refuses(t, "counterfactual in nested/images --dataset nested --force", "data set")

	for range 2 {
		testkit.Holds(t, succeed(t, "corrupt flat flat/out --kind fog --severity 1"), "wrote 200 images")
		const line = "counterfactual in in/out --dataset flat --profile quick --steps 2"
		testkit.Holds(t, succeed(t, line), "wrote 3 images")
	}
	write(t, "flat/out/fog/1/0003.png", read("in/a.png"))
	refuses(t, "corrupt flat flat/out --kind fog --severity 1", "0003.png has been changed", "--force")
	succeed(t, "corrupt flat flat/out --kind fog --severity 1 --force")
}

func TestConvertKeepsItsInputAndOtherFiles(t *testing.T) {
	workspace(t)
	write(t, "mine.dag", "a -> b # my note")
	testkit.OK(t, os.Symlink("mine.dag", "link.dot"))
	refuses(t, "graph convert pendulum mine.dag", "mine.dag", "--force")
	refuses(t, "graph convert mine.dag mine.dag --force", "never replaced")
	refuses(t, "graph convert mine.dag link.dot --force", "never replaced")
	succeed(t, "graph convert pendulum out.dot")
	succeed(t, "graph convert mine.dag out.dot")
	succeed(t, "graph convert pendulum mine.dag --force")
}

func TestResultsReplaceOnlyThoseOfTheSameSettings(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "5") // for the network that reads labels
	writeSet(t, "set", "")
	const small = " --dataset set --steps 2 --images 2 --seeds 1 --profile quick"
	const grid = " --kind fog --severity 1 --features tuned"
	for _, c := range []struct{ line, page string }{
		{line: "study" + small + grid, page: "report.html"},
		{line: "graph evidence set/graph.dag" + small + grid, page: "evidence.html"},
		{line: "margin --do a=0.5" + small, page: "margins.html"},
	} {
		write(t, "o/"+c.page, "my own")
		refuses(t, c.line+" --out o", c.page, "--force")
		succeed(t, c.line+" --out o --force")
		copied := "copy-" + c.page
		testkit.OK(t, os.CopyFS(copied, os.DirFS("o")))
		refuses(t, c.line+" --out "+copied+" --steps 3", "other data, models or settings", "--force")
		succeed(t, c.line+" --out "+copied)
	}
	write(t, "o/evidence.csv", "from,to\na,b\n")
	refuses(t, "graph evidence o/evidence.csv --out o --force"+small, "evidence.csv is an input")
}

// The command names a study before it is measured, and a notebook cell names it afterwards. They must agree.
func TestACellAndTheCommandAgreeOnWhichStudyIsWhich(t *testing.T) {
	workspace(t)
	writeSet(t, "set", "")
	succeed(t, "study --out o --dataset set --steps 2 --model VAE,scmvae --joint B+a --kind snow,fog --severity 2"+
		quickStudy)
	s := testkit.Must(results.Read(t.Context(), os.DirFS("o")))
	testkit.OK(t, report.Write(t.Context(), s, "o"))
	s.Steps++
	testkit.Fails(t, report.Write(t.Context(), s, "o"), "other data, models or settings", "guard.Force(ctx)")
	testkit.OK(t, report.Write(guard.Force(t.Context()), s, "o"))
}
