package folder_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"cfrlab/datasets/folder"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
)

// withoutGraph is an empty folder.
func withoutGraph(t *testing.T) workspace { return workspace{TB: t, dir: t.TempDir()} }

func wordOf(t *testing.T, set dataset.Set, name string) string {
	variable := set.Info().Variables[0]
	return variable.Text(variable.Normalise(itemNamed(t, set, name).Labels[0]))
}

func TestOneFolderForEachClass(t *testing.T) {
	for _, c := range []struct {
		layout  string // of a split and a class
		classes []string
		byName  bool // no folder gives the split
	}{
		{layout: "%[1]s/%[2]s", classes: []string{"bird", "cat", "dog"}},
		{layout: "%[2]s/%[1]s", classes: []string{"bird", "cat", "dog"}},
		{layout: "data/%[1]s/%[2]s", classes: []string{"1", "2", "10"}},
		{layout: "%[1]s/%[2]s", classes: []string{"invalid", "valid"}},
		{layout: "%[2]s", classes: []string{"bus", "test_tube", "train"}, byName: true},
	} {
		w := withoutGraph(t)
		w.images("preview.png")
		nameOf := func(split, class string) string { return fmt.Sprintf(c.layout, split, class) + "/" + split }
		for _, class := range c.classes {
			w.images(numbered(nameOf("train", class)+"%d.png", 6)...)
			w.images(numbered(nameOf("test", class)+"%d.png", 2)...)
		}
		set, err := folder.Open(t.Context(), w.dir, folder.Options{})
		testkit.OK(t, err)
		variable := set.Info().Variables[0]
		if variable.Name != "label" || !slices.Equal(variable.Words, c.classes) || set.Len() != 8*len(c.classes) {
			t.Errorf("%s gives %d images of %+v", c.layout, set.Len(), variable)
		}
		for _, class := range c.classes {
			name := nameOf("test", class) + "1.png"
			if wordOf(t, set, name) != class || !c.byName && !itemNamed(t, set, name).Test {
				t.Errorf("%s is %+v", name, itemNamed(t, set, name))
			}
		}
		if strings.Contains(notes(set), "a fifth of them") != c.byName {
			t.Errorf("%s: %s", c.layout, notes(set))
		}
		testkit.Holds(t, notes(set), "not used: 1, such as preview.png")
	}
}

func TestFoldersThatAreNotClasses(t *testing.T) {
	open := func(w workspace, o folder.Options) error {
		_, err := folder.Open(t.Context(), w.dir, o)
		return err
	}
	for _, images := range [][]string{nil, {"a.png"}, {"img/a.png", "img/b.png"}, {"train/a.png", "test/b.png"}} {
		w := withoutGraph(t)
		w.images(images...)
		if err := open(w, folder.Options{}); !errors.Is(err, folder.ErrNoLabels) {
			t.Errorf("%v: %v", images, err)
		}
	}
	w := withoutGraph(t)
	w.images(numbered("%d/a.png", 65)...)
	testkit.Fails(t, open(w, folder.Options{}), "65 classes", "limit for a category is 64")

	w = withoutGraph(t)
	w.images(slices.Concat(numbered("train/a/%d.png", 5), numbered("train/b/%d.png", 5))...)
	w.images(numbered("test/%d.png", 20)...)
	testkit.Fails(t, open(w, folder.Options{}), "have no class: 20, such as test/0.png")
	o := under("species")
	o.SkipMissing = true
	if set := testkit.Must(folder.Open(t.Context(), w.dir, o)); set.Len() != 10 || set.Info().Names()[0] != "species" {
		t.Errorf("%d images of %v", set.Len(), set.Info().Names())
	}
	o.Graphs = under("age -> species").Graphs
	testkit.Fails(t, open(w, o), "the graph has age, species")
}

func TestMetadataWithNoGraphGivesEveryUsableColumn(t *testing.T) {
	w := withoutGraph(t)
	for _, split := range []string{"data/train/", "data/test/"} {
		w.images(numbered(split+"img/%d.png", 12)...)
		w.write(split+"metadata.jsonl", table("", 12, func(i int) string {
			rare := "null"
			if i < 3 {
				rare = fmt.Sprint(i % 5)
			}
			return fmt.Sprintf(`{"file_name": "img/%d.png", "image_id": %[1]d, "text": "photo %[1]d in %s", `+
				`"objects": {"bbox": [%d]}, "label": %[3]d, "age": %d, "year": 2020, "rare": %s}`,
				i, split, i%3, 20+i, rare)
		}))
	}
	set := testkit.Must(folder.Open(t.Context(), w.dir, folder.Options{}))
	info := set.Info()
	item := itemNamed(t, set, "data/test/img/5.png")
	if fmt.Sprint(info.Names(), info.Variables[1].Words, item.Labels, item.Test) != "[age label] [0 1 2] [25 2] true" {
		t.Errorf("%+v, and %+v", info.Variables, item)
	}
	testkit.Holds(t, notes(set), "There is no graph", "objects holds lists", "rare is missing in most rows",
		"text is neither", "year has one value")
	if named := testkit.Must(folder.Open(t.Context(), w.dir, under("label -> age"))); named.Info().Key != info.Key {
		t.Error("a graph of the same variables gives another set")
	}

	w = withoutGraph(t)
	w.images(numbered("%d.png", 12)...)
	w.write("metadata.csv", table("file_name,text", 12, func(i int) string { return fmt.Sprintf("%d.png,a %[1]d", i) }))
	_, err := folder.Open(t.Context(), w.dir, folder.Options{})
	testkit.Fails(t, err, "no column that can be a variable", "text is neither")
	w.write("metadata.csv", table("file_name,age", 12, func(i int) string { return fmt.Sprintf("%d.png,%[1]d", i) })+
		"12.png,old")
	w.images("12.png")
	_, err = folder.Open(t.Context(), w.dir, folder.Options{})
	testkit.Fails(t, err, `line 14, column age: "old" is not a number`)
}

func TestATableWithNoImages(t *testing.T) {
	w := newWorkspace(t, "pose -> age")
	poses := []string{"up", "left", "right"}
	row := func(i int) string { return fmt.Sprintf("%d\tp%d\t%s\t%d", i, i/4, poses[i%3], 20+i) }
	w.write("labels.tsv", table("id\tSubject\tpose\tage", 40, row))
	for _, path := range []string{w.dir, w.path("labels.tsv")} {
		set := testkit.Must(folder.OpenTable(t.Context(), path, folder.Options{}))
		if got := fmt.Sprint(set.Item(4).Labels, set.Item(4).Subject); got != "[0 24]p1" {
			t.Error(got)
		}
		if training := dataset.Select(set, dataset.Train, 0); len(training) != 40 {
			t.Errorf("%d rows are used", len(training))
		}
		_, err := dataset.Validate(t.Context(), set)
		testkit.Fails(t, err, "no images")
	}
	for range 2 { // the second time, with a picture that is not part of the data
		if _, err := folder.Open(t.Context(), w.dir, folder.Options{}); !errors.Is(err, folder.ErrNoImages) {
			t.Error(err)
		}
		w.images("figure.png")
	}

	testkit.OK(t, os.Remove(w.path("graph.dag")))
	w.write("other.csv", "x,split\n1,train\n2,train\n4,test\n")
	set := testkit.Must(folder.OpenTable(t.Context(), w.path("other.csv"), folder.Options{}))
	if got := fmt.Sprint(set.Info().Names(), len(dataset.Select(set, dataset.Train, 0))); got != "[x] 2" {
		t.Error(got)
	}
}
