package folder_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"cfrlab/datasets/folder"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

const clean = `file,split,is_wet,size
img/a.png,train,1,1.5
img/b.JPEG,train,0,2.5
img/c.png,train,1,-1
img/d.png,test,0,4
img/é.png,test,1,1000
`

func replaced(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

// fiveImages is the folder that clean labels.
func fiveImages(t *testing.T) workspace {
	w := newWorkspace(t, "is_wet -> size")
	w.images("img/a.png", "img/b.JPEG", "img/c.png", "img/d.png", "img/é.png")
	return w
}

func under(graph string) folder.Options {
	return folder.Options{Graphs: []*dag.Graph{testkit.Must(dag.Parse(graph))}}
}

func TestLabelsAsPeopleSaveThem(t *testing.T) {
	w := fiveImages(t)
	set := w.mustOpen(clean)
	info := set.Info()
	// The training sizes have a mean of 1 and a variance of 3.25.
	got := fmt.Sprintf("%.4v %v %d", info.Variables, set.Item(3), info.W)
	if got != "[{is_w 0.5 0.5 true []} {size 1 3.606 false []}] {img/d.png true [0 4] false } 8" {
		t.Fatal(got)
	}
	testkit.Holds(t, notes(set), `the column "file" names the images`, `The split is from the column "split"`,
		"3 to train", "2 to test", "is_wet is binary (+1 is 1, -1 is 0)", "size is a number from -1 to 1000")

	lines := strings.SplitAfter(clean, "\n")
	slices.Reverse(lines[1:])
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, labels := range map[string]string{
		"German Excel":    "\ufeff" + replaced(",", ";", ".5", ",5", "\n", "\r\n"),
		"Excel for Mac":   replaced("\n", "\r"),
		"Unicode text":    testkit.Must(utf16.String(replaced(",", "\t"))),
		"words":           replaced("n,1,", "n,Yes,", "n,0,", "n,no,", "t,1,", "t,TRUE,", "t,0,", "t,N,"),
		"capitals":        replaced("test", "Test"),
		"headings":        replaced("file,split,is_wet,size", "Image ID,SPLIT,Is Wet, Size"),
		"a title":         "My photographs,,,\nexported,today,,\n\n" + replaced("\n", "\n,,,\n"),
		"extra columns":   replaced("file", ",photo", "img/", "7,img/", "size\n", "size,note\n", "5\n", "5,\"a, b\"\n"),
		"a bare quote":    replaced("size\n", "size,note\n", "5\n", "5,a 5\" nail\n"),
		"bare names":      replaced("img/", "", ".png", "", "b.JPEG", "B.jpeg", "é", "e\u0301"),
		"any header":      replaced("file", "dicom_id", "img/", "", ".png", "", ".JPEG", ""),
		"another's disk":  replaced("img/", `C:\Users\me\img\`),
		"the set's name":  replaced("img/", "Set-v1.0/img/"),
		"R's write.table": replaced("img/", `"7" img/`, ",", " "),
		"another order":   strings.Join(lines, ""),
		"swapped columns": regexp.MustCompile(`(?m),([^,\n]*),([^,\n]*)$`).ReplaceAllString(clean, ",$2,$1"),
		"NumPy":           "# " + clean,
		"joined tables":   replaced("img/d", "file,split,is_wet,size\nimg/d"),
	} {
		if other, err := w.open(labels, folder.Options{}); err != nil || other.Info().Key != info.Key {
			t.Errorf("%s gives another set: %v", name, err)
		}
	}
}

func TestBadLabelsAreNamedByLine(t *testing.T) {
	w := fiveImages(t)
	w.images("other/a.png")
	for phrase, labels := range map[string]string{
		`line 3: there is no image "img/x.png"`:      replaced("b.JPEG", "x.png"),
		`line 4: there is no image "cats/c.png"`:     replaced("img/c", "cats/c"),
		`line 4: there is no image "old/img/c.png"`:  replaced("img/c", "old/img/c"),
		"line 4: img/c.png has no size":              replaced("-1", "NA"),
		"line 5: img/d.png has no is_wet":            replaced("test,0", "test,"),
		"line 2: img/a.png has no split":             replaced("a.png,train", "a.png,"),
		`line 4, column size: "big" is not a number`: replaced("-1", "big"),
		"infinite":                        replaced("-1", "inf"),
		"line 2 has more cells":           replaced("1.5", "1,5"),
		"line 3: extraneous or missing":   replaced("2.5", `"2.5`),
		"decimals or thousands":           replaced("1000", `"1,000"`),
		"lines 2 and 4 both":              replaced("c.png", "a.png"),
		"may be img/a.png or other/a.png": replaced("img/", ""),
		`no column "size"`:                replaced("size", "area"),
		"two of its columns":              replaced("split", "Size"),
		"no row names an image":           replaced("img/", "x"),
		"none of its columns names":       replaced("file", "code", "img/", "x", ".png", "", ".JPEG", ""),
		"train, validation or test":       replaced("test", "spare"),
		"is 1 in every training image":    replaced("train,0", "train,1"),
		"needs at least two":              replaced("d.png,test", "d.png,train"),
		"not UTF-8":                       replaced("é", "\xe9"),
		"needs a header":                  "",
	} {
		w.refuses(labels, phrase)
	}
	set := testkit.Must(w.open(replaced("-1", ""), folder.Options{SkipMissing: true}))
	testkit.Holds(t, notes(set), "line 4: img/c.png has no size", "not used: 1, such as other/a.png")
	if set.Len() != 4 {
		t.Errorf("%d images", set.Len())
	}
}

func TestHuggingFaceLayouts(t *testing.T) {
	csv := func(i int) string { return fmt.Sprintf("%d.png,%d,%t", i, 30+i, i%2 == 1) }
	jsonl := func(i int) string {
		return fmt.Sprintf(`{"file_name": "%d.png", "age": %d, "y": %t, "box": {"at": [1, 2]}}`, i, 30+i, i%2 == 1)
	}
	for name, content := range map[string]string{
		"metadata.csv":   table("file_name,age,y", 6, csv),
		"metadata.jsonl": table("", 6, jsonl),
	} {
		for _, folders := range [][]string{{""}, {"train/", "test/"}} {
			w := newWorkspace(t, "age -> y")
			for _, sub := range folders {
				w.images(numbered(sub+"%d.png", 6)...)
				w.write(sub+name, content)
			}
			set := testkit.Must(folder.Open(t.Context(), w.dir, folder.Options{}))
			item := itemNamed(t, set, folders[len(folders)-1]+"3.png")
			if set.Len() != 6*len(folders) || !slices.Equal(item.Labels, []float64{33, 1}) {
				t.Errorf("%s in %q: %d images, and %+v", name, folders, set.Len(), item)
			}
			if len(folders) > 1 && (!item.Test || len(dataset.Select(set, dataset.Test, 0)) != 6) {
				t.Errorf("%s: the test split is not the folder test/", name)
			}
		}
	}
}

func TestSizesAndGraphs(t *testing.T) {
	w := fiveImages(t)
	for i, name := range []string{"a", "c", "d"} {
		m := picture.White(400, 300)
		m.Pix[i] = 0
		w.write("img/"+name+".png", string(m.PNG()))
	}
	for side, want := range map[int][2]int{0: {128, 96}, 20: {20, 15}} {
		set := testkit.Must(w.open(clean, folder.Options{Side: side}))
		if m := testkit.Must(set.Image(1)); [2]int{m.W, m.H} != want {
			t.Errorf("%d×%d, want %v", m.W, m.H, want)
		}
	}
	labels := replaced("size\n", "size,n\n", "-1\n", "-1,7\n", "\n", ",3\n")
	for graph, want := range map[string]string{"size": "[is_wet size]", "size -> n": "[n size]"} {
		if got := testkit.Must(w.open(labels, under(graph))).Info().Names(); fmt.Sprint(got) != want {
			t.Errorf("%s chooses %v", graph, got)
		}
	}
	testkit.OK(t, os.Remove(w.path("graph.dag")))
	w.refuses(clean, "has no graph")
}

func TestInfoListsTheFilesThatAreRead(t *testing.T) {
	w := fiveImages(t)
	w.write("dataset.json", "{}")
	w.write("Labels.CSV", clean)
	t.Chdir(w.dir)
	info := testkit.Must(folder.Open(t.Context(), ".", folder.Options{})).Info()
	var want []string
	for name := range strings.FieldsSeq("Labels.CSV dataset.json graph.dag " +
		"img/a.png img/b.JPEG img/c.png img/d.png img/é.png") {
		want = append(want, w.path(name))
	}
	if info.Dir != w.dir || !slices.Equal(info.Files(), want) {
		t.Errorf("%s has %v", info.Dir, info.Files())
	}
}

func TestAPipeIsRefusedAndNotWaitedFor(t *testing.T) {
	for _, name := range []string{"Labels.CSV", "dataset.json", "graph.dag", "img/a.png"} {
		w := fiveImages(t)
		w.write("Labels.CSV", clean)
		testkit.OK(t, os.RemoveAll(w.path(name)))
		testkit.OK(t, syscall.Mkfifo(w.path(name), 0o666))
		_, err := folder.Open(t.Context(), w.dir, folder.Options{})
		testkit.Fails(t, err, name)
	}
}

func TestAnInterruptStopsTheReadingOfTheTable(t *testing.T) {
	w := fiveImages(t)
	w.write("labels.csv", clean+"a row with,more,cells,than,the header\n")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := folder.Open(ctx, w.dir, folder.Options{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func BenchmarkOpenWithOneBaseName(b *testing.B) {
	const n = 16_000
	w := newWorkspace(b, "x")
	w.images(numbered("case%d/front.png", n)...)
	w.write("labels.csv", table("file,x", n, func(i int) string { return fmt.Sprintf("case%d/front,%d", i, i) }))
	for b.Loop() {
		testkit.Must(folder.Open(b.Context(), w.dir, folder.Options{}))
	}
}
