package folder_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"cfrlab/datasets/folder"
	"cfrlab/internal/safefile"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

const clean = "file,split,is_wet,size\nimg/a.png,train,1,1.5\nimg/b.JPEG,train,0,2.5\nimg/c.png,train,1,-1\nimg/d.png,test,0,4\nimg/é.png,test,1,1000\n"

type workspace struct {
	*testing.T
	dir string
}

func newWorkspace(t *testing.T) workspace {
	testkit.EmptyStore(t)
	w := workspace{t, t.TempDir()}
	for _, name := range []string{"a.png", "b.JPEG", "c.png", "d.png", "é.png"} {
		w.write("img/"+name, string(picture.White(8, 6).PNG()))
	}
	w.write("graph.dag", "is_wet -> size")
	return w
}

func (w workspace) write(name, content string) {
	testkit.OK(w, safefile.Write(filepath.Join(w.dir, name), []byte(content)))
}

func (w workspace) open(labels string, o folder.Options) (*folder.Set, error) {
	w.write("Labels.CSV", labels)
	return folder.Open(w.Context(), w.dir, o)
}

func replaced(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func TestLabelsAsPeopleSaveThem(t *testing.T) {
	w := newWorkspace(t)
	set := testkit.Must(w.open(clean, folder.Options{}))
	info := set.Info()
	// The training sizes have a mean of 1 and a variance of 3.25.
	if got := fmt.Sprintf("%.4v %v", info.Variables, set.Item(3)); got != "[{is_w 0.5 0.5 true} {size 1 3.606 false}] {img/d.png true [0 4] false}" || info.W != 8 || info.Notes != nil {
		t.Fatalf("%s of %+v", got, info)
	}
	lines := strings.SplitAfter(clean, "\n")
	slices.Reverse(lines[1:])
	for name, labels := range map[string]string{
		"German Excel":        "\ufeff" + replaced(",", ";", ".5", ",5", "\n", "\r\n"),
		"Unicode text":        testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replaced(",", "\t"))),
		"words":               replaced("n,1,", "n,Yes,", "n,0,", "n,no,", "t,1,", "t,TRUE,", "t,0,", "t,N,", "test", "Test"),
		"headings":            replaced("file,split,is_wet,size", "Image ID,SPLIT,Is Wet, Size"),
		"a title":             "My photographs,,,\nexported,today,,\n\n" + replaced("\n", "\n,,,\n"),
		"extra columns":       replaced("file", ",photo", "img/", "7,img/", "size\n", "size,note\n", "5\n", "5,\"one, two\"\n"),
		"bare names":          replaced("img/", "", ".png", "", "b.JPEG", "B.jpeg", "é", "e\u0301"),
		"another's disk":      replaced("img/", `C:\Users\me\img\`),
		"another order":       strings.Join(lines, ""),
		"other columns first": regexp.MustCompile(`(?m),([^,\n]*),([^,\n]*)$`).ReplaceAllString(clean, ",$2,$1"),
		"NumPy":               "# " + clean,
	} {
		if other, err := w.open(labels, folder.Options{}); err != nil || other.Info().Key != info.Key {
			t.Errorf("%s gives another set: %v", name, err)
		}
	}
}

func TestBadLabelsAreNamedByLine(t *testing.T) {
	w := newWorkspace(t)
	w.write("other/a.png", string(picture.White(8, 6).PNG()))
	for phrase, labels := range map[string]string{
		`line 3: there is no image "img/x.png"`:  replaced("b.JPEG", "x.png"),
		`line 4: there is no image "cats/c.png"`: replaced("img/c", "cats/c"),
		"line 4: img/c.png has no size":          replaced("-1", "NA"),
		"line 5: img/d.png has no is_wet":        replaced("test,0", "test,"),
		"line 2: img/a.png has no split":         replaced("a.png,train", "a.png,"),
		"line 4, column size":                    replaced("-1", "big"),
		"infinite":                               replaced("-1", "inf"),
		"line 2 has more cells":                  replaced("1.5", "1,5"),
		"decimals or thousands":                  replaced("1000", `"1,000"`),
		"lines 2 and 4 both":                     replaced("c.png", "a.png"),
		"may be img/a.png or other/a.png":        replaced("img/", ""),
		`no column "size"`:                       replaced("size", "area"),
		"two of its columns":                     replaced("split", "Size"),
		"names an image":                         replaced("img/", "x"),
		"train, validation or test":              replaced("test", "holdout"),
		"is 1 in every training image":           replaced("train,0", "train,1"),
		"needs at least two":                     replaced("d.png,test", "d.png,train"),
		"needs a header":                         "",
	} {
		_, err := w.open(labels, folder.Options{})
		testkit.Fails(t, err, phrase)
	}
	set := testkit.Must(w.open(replaced("-1", ""), folder.Options{SkipMissing: true}))
	if testkit.Holds(t, strings.Join(set.Info().Notes, " "), "line 4: img/c.png has no size", "not used: 1, such as other/a.png"); set.Len() != 4 {
		t.Errorf("%d images", set.Len())
	}
}

func TestTheKeyFollowsTheContentAlone(t *testing.T) {
	w := newWorkspace(t)
	key := func() string { return testkit.Must(w.open(clean, folder.Options{})).Info().Key }
	before := key()
	testkit.OK(t, os.Chtimes(filepath.Join(w.dir, "img/a.png"), time.Time{}, time.Unix(1, 0)))
	if key() != before || testkit.Must(newWorkspace(t).open(clean, folder.Options{})).Info().Key != before {
		t.Error("a touched file, or a copy, has another key")
	}
	if w.write("img/a.png", string(picture.New(8, 6).PNG())); key() == before {
		t.Error("a changed image has the same key")
	}
	w.write("img/a.png", "broken")
	_, err := w.open(clean, folder.Options{})
	testkit.Fails(t, err, "a.png is not a readable image")
}

func TestSizesSplitsAndGraphs(t *testing.T) {
	w := newWorkspace(t)
	for _, name := range []string{"a", "c", "d"} {
		w.write("img/"+name+".png", string(picture.White(400, 300).PNG()))
	}
	for side, want := range map[int][2]int{0: {128, 96}, 20: {20, 15}} {
		if m := testkit.Must(testkit.Must(w.open(clean, folder.Options{Side: side})).Image(1)); [2]int{m.W, m.H} != want {
			t.Errorf("%d×%d, want %v", m.W, m.H, want)
		}
	}
	if set := testkit.Must(w.open(replaced("test", "val"), folder.Options{})); len(dataset.Select(set, dataset.Test, 0)) != 2 {
		t.Error("with no test images, the validation ones must serve")
	}
	for text, want := range map[string]string{"size": "[is_wet size]", "size -> n": "[n size]"} {
		labels := replaced("size\n", "size,n\n", "-1\n", "-1,7\n", "\n", ",3\n")
		if got := testkit.Must(w.open(labels, folder.Options{Graphs: []*dag.Graph{testkit.Must(dag.Parse(text))}})).Info().Names(); fmt.Sprint(got) != want {
			t.Errorf("%s chooses %v", text, got)
		}
	}
	testkit.OK(t, os.Remove(filepath.Join(w.dir, "graph.dag")))
	_, err := w.open(clean, folder.Options{})
	testkit.Fails(t, err, "has no graph")
}
