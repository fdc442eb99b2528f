package folder_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
)

func TestSplitColumnsAsPeopleSpellThem(t *testing.T) {
	w := newWorkspace(t, "x")
	w.images(numbered("%d.png", 9)...)
	labels := func(header, words string) string {
		return table("file,x,"+header, 9, func(i int) string {
			return fmt.Sprintf("%d.png,%d,%s", i, i, strings.Split(words, "|")[i%3])
		})
	}
	three := []dataset.Split{dataset.Train, dataset.Validation, dataset.Test}
	for header, words := range map[string]string{
		"split": "train|validate|test", "partition": "0|1|2", "Subset": "Training|val|Testing",
	} {
		got := splits(w.mustOpen(labels(header, words)))
		for i, name := range numbered("%d.png", 9) {
			if got[name] != three[i%3] {
				t.Errorf("by %s, %s is for %s", words, name, got[name])
			}
		}
	}
	for header, words := range map[string]string{"is_train": "1|1|0", "split": "train|train|val"} {
		got := splits(w.mustOpen(labels(header, words)))
		for i, name := range numbered("%d.png", 9) {
			if (got[name] == dataset.Test) != (i%3 == 2) {
				t.Errorf("by %s, %s is for %s", words, name, got[name])
			}
		}
	}
	w.refuses(labels("split", "1|1|0"), "unclear which images are for testing")
	w.refuses(labels("split", "1|1|2"), "unclear which images are for testing")
	two := labels("split_a,split_b", "train,test|train,train|test,train")
	w.refuses(two, `{"split": "split_a"}`)
	w.write("dataset.json", `{"split": "split_b"}`)
	if !itemNamed(t, w.mustOpen(two), "0.png").Test {
		t.Error("the declared column is not followed")
	}
}

func TestFoldersGiveTheSplitWhenNoColumnDoes(t *testing.T) {
	open := func(folders ...string) dataset.Set {
		w := newWorkspace(t, "x")
		var names []string
		for _, name := range folders {
			names = append(names, numbered(name+"/%d.png", 10)...)
		}
		w.images(names...)
		return w.mustOpen(table("file,x", len(names), func(i int) string { return fmt.Sprint(names[i], ",", i) }))
	}
	for _, folders := range [][]string{
		{"train", "val", "test"},
		{"images/Train/cat", "images/validation/cat", "images/Test/train"},
		{"images", "val2017", "test_images"},
		{"seg_train", "seg_val", "seg_test"},
		{"trainA", "valA", "testA"},
		{"Images", "ValImages", "TestImages"},
		{"train", "valid", "test_public"},
		{"train", "dev", "holdout"},
	} {
		got := splits(open(folders...))
		for k, want := range []dataset.Split{dataset.Train, dataset.Validation, dataset.Test} {
			for _, name := range numbered(folders[k]+"/%d.png", 10) {
				if got[name] != want {
					t.Errorf("%s is for %s", name, got[name])
				}
			}
		}
	}
	for _, folders := range [][]string{
		{"beaker", "test_tube"}, {"test/a", "test/b"}, {"latest", "contest"}, {"valid", "invalid"}, {"dev1", "camera"},
	} {
		testkit.Holds(t, notes(open(folders...)), "a fifth of them, chosen by name")
	}
}

func TestCopiesStayOnOneSideOfASplitThatWeMake(t *testing.T) {
	const originals, copies = 60, 3
	w := newWorkspace(t, "x")
	names := numbered("%03d.png", originals*copies)
	for i, name := range names {
		w.write(name, imageOf(names[i%originals]))
	}
	set := w.mustOpen(table("file,x", len(names), func(i int) string { return fmt.Sprint(names[i], ",", i) }))
	got := splits(set)
	counts := map[dataset.Split]int{}
	for i, name := range names {
		counts[got[name]]++
		if original := names[i%originals]; got[name] != got[original] {
			t.Errorf("%s is for %s, and its copy %s for %s", original, got[original], name, got[name])
		}
	}
	if set.Len() != len(names) || len(counts) != 3 {
		t.Errorf("%d images are split as %v", set.Len(), counts)
	}
}

func TestATrainingCopyOfAHeldOutImageIsLeftOut(t *testing.T) {
	w := newWorkspace(t, "x")
	names := strings.Fields("train/a train/b train/of-val train/of-test val/a val/of-test test/a test/b")
	for _, name := range names {
		content := strings.NewReplacer("train/of-val", "val/a", "train/of-test", "test/a", "val/of-test", "test/b")
		w.write(name+".png", imageOf(content.Replace(name)))
	}
	set := w.mustOpen(table("file,x", len(names), func(i int) string { return fmt.Sprint(names[i], ",", i) }))
	var kept []string
	for i := range set.Len() {
		kept = append(kept, set.Item(i).Name)
	}
	if !slices.Equal(kept, strings.Fields("test/a.png test/b.png train/a.png train/b.png val/a.png")) {
		t.Errorf("the set has %v", kept)
	}
	testkit.Holds(t, notes(set), "exact copies", ": 3, such as train/of-test.png, which is the same as test/a.png")
}

func TestSmallSetsAreSplitUnlessAllImagesAreOne(t *testing.T) {
	w := newWorkspace(t, "x")
	names := numbered("%06d.jpg", 13)[1:] // no name of these draws the test split
	labels := table("file,x", len(names), func(i int) string { return fmt.Sprint(names[i], ",", i) })
	w.images(names...)
	if tests := dataset.Select(w.mustOpen(labels), dataset.Test, 0); len(tests) != 2 {
		t.Errorf("%d images are held out", len(tests))
	}
	for _, name := range names {
		w.write(name, imageOf("the same"))
	}
	w.refuses(labels, "11 of its 12 images are exact copies")
}
