package folder_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"maps"
	"os"
	"testing"

	"cfrlab/datasets/folder"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// people returns a folder of n images, and its table. subject gives the cell of each image in the named column.
func people(t *testing.T, n int, header string, subject func(i int) string) (workspace, string) {
	w := newWorkspace(t, "x")
	w.images(numbered("%02d.png", n)...)
	return w, table("file,x,"+header, n, func(i int) string {
		return fmt.Sprintf("%02d.png,%c,%s", i, 'a'+i%3, subject(i))
	})
}

// subjectsIn counts the subjects of each split. shared is those that are in several.
func subjectsIn(set dataset.Set) (counts map[dataset.Split]int, shared int) {
	splitsOf := map[string]map[dataset.Split]bool{}
	splitOfImage := splits(set)
	for i := range set.Len() {
		item := set.Item(i)
		if splitsOf[item.Subject] == nil {
			splitsOf[item.Subject] = map[dataset.Split]bool{}
		}
		splitsOf[item.Subject][splitOfImage[item.Name]] = true
	}
	counts = map[dataset.Split]int{}
	for _, its := range splitsOf {
		for split := range its {
			counts[split]++
		}
		if len(its) > 1 {
			shared++
		}
	}
	return counts, shared
}

func TestNoSubjectIsOnBothSidesOfASplitThatWeMake(t *testing.T) {
	// Each list is the number of subjects to train, to validate and to test.
	for subjects, want := range map[int][3]int{3: {1, 1, 1}, 5: {2, 1, 2}, 20: {14, 2, 4}} {
		spellings := []string{"p%d", "P%d", " p%d"}
		w, labels := people(t, 3*subjects, "Subject", func(i int) string { return fmt.Sprintf(spellings[i%3], i/3) })
		set := w.mustOpen(labels)
		counts, shared := subjectsIn(set)
		if got := [3]int{counts[dataset.Train], counts[dataset.Validation], counts[dataset.Test]}; got != want {
			t.Errorf("%d subjects are split into %v", subjects, got)
		}
		if shared > 0 || set.Item(1).Subject != "p0" {
			t.Errorf("%d subjects are in two splits, and image 1 is %+v", shared, set.Item(1))
		}
		readsBack(t, set)
	}
	w, labels := people(t, 12, "subject", func(i int) string { return fmt.Sprint(i / 6) })
	w.refuses(labels, "too few subjects (2)", "--subject none")
}

func TestAnImageUnderTwoSubjectsIsInOneSplit(t *testing.T) {
	w, labels := people(t, 30, "subject", func(i int) string { return fmt.Sprint(i / 6) })
	for i := 0; i < 30; i += 6 {
		w.write(fmt.Sprintf("%02d.png", i), imageOf("blank"))
	}
	set := w.mustOpen(labels)
	if _, shared := subjectsIn(set); shared > 0 || set.Len() != 27 { // only the two test subjects keep theirs
		t.Errorf("%d images, and %d subjects in two splits", set.Len(), shared)
	}
}

func TestAGivenSplitIsKept(t *testing.T) {
	given := func(isTest func(i int) bool) *folder.Set {
		w, labels := people(t, 60, "subject,is_test", func(i int) string { return fmt.Sprint(i/6, ",", isTest(i)) })
		return w.mustOpen(labels)
	}
	set := given(func(i int) bool { return i >= 48 })
	want := map[dataset.Split]int{dataset.Train: 7, dataset.Validation: 1, dataset.Test: 2}
	if counts, shared := subjectsIn(set); shared > 0 || !maps.Equal(counts, want) {
		t.Errorf("%v, and %d subjects in two splits", counts, shared)
	}
	set = given(func(i int) bool { return i%6 == 0 })
	want = map[dataset.Split]int{dataset.Train: 10, dataset.Test: 10} // nobody is lost to validation
	if counts, _ := subjectsIn(set); !maps.Equal(counts, want) {
		t.Error(counts)
	}
	testkit.Holds(t, notes(set), "Subjects with both training and test images: 10")
}

func TestChoosingTheColumnOfSubjects(t *testing.T) {
	w, labels := people(t, 30, "subject,person,serial", func(i int) string {
		return fmt.Sprintf("%c,%d%s,%d", 'a'+i%5, i/3, []string{"", ".0"}[i%2], i)
	})
	open := func(o folder.Options) *folder.Set { return testkit.Must(w.open(labels, o)) }
	subjectOf := func(o folder.Options) string { return open(o).Item(7).Subject }
	got := []string{
		subjectOf(folder.Options{}), subjectOf(folder.Options{Subject: "Person"}),
		subjectOf(folder.Options{Subject: folder.NoSubject}), subjectOf(folder.Options{Subject: "serial"}),
		subjectOf(under("subject -> x")),
	}
	w.write("dataset.json", `{"subject": "person"}`)
	got = append(got, subjectOf(folder.Options{}), subjectOf(folder.Options{Subject: "subject"}))
	if text := fmt.Sprintf("%q", got); text != `["c" "2" "" "" "" "2" "c"]` {
		t.Error(text)
	}
	readsBack(t, open(under("subject -> x")))
	_, err := w.open(labels, folder.Options{Subject: "who"})
	testkit.Fails(t, err, `no column "who"`, "--subject")

	ignored := open(folder.Options{Subject: folder.NoSubject}).Info().Key
	testkit.OK(t, os.Remove(w.path("dataset.json")))
	_, plain := people(t, 30, "note", func(int) string { return "fine" })
	if w.mustOpen(plain).Info().Key != ignored {
		t.Error("subjects that are ignored change the key")
	}
}

func TestASetIsGreyOnlyIfEveryImageIs(t *testing.T) {
	w, labels := people(t, 12, "note", func(int) string { return "fine" })
	for i := range 12 {
		oneChannel := image.NewGray(image.Rect(0, 0, 8, 6))
		oneChannel.Pix[0] = uint8(i)
		var file bytes.Buffer
		testkit.OK(t, png.Encode(&file, oneChannel))
		if i%2 == 1 { // three equal channels
			file.Reset()
			testkit.OK(t, png.Encode(&file, picture.From(oneChannel).NRGBA()))
		}
		w.write(fmt.Sprintf("%02d.png", i), file.String())
	}
	grey := testkit.Must(os.ReadFile(w.path("11.png")))
	nearlyGrey := picture.New(8, 6)
	nearlyGrey.Pix[len(nearlyGrey.Pix)-1] = 1
	for step, last := range [][]byte{grey, grey, nearlyGrey.PNG(), nearlyGrey.PNG(), grey} {
		w.write("11.png", string(last))
		if got := w.mustOpen(labels).Info().Grey; got != bytes.Equal(last, grey) {
			t.Errorf("at step %d, Grey is %t", step, got)
		}
	}
}

func TestPhotographsOpenAsTheyAre(t *testing.T) {
	for name, want := range map[string]string{"yaleb": "27 3 8", "cmufaces": "14 2 4"} {
		dir := testkit.Reference(t, name)
		for range 2 { // the second time, from the store's records of the files
			set := testkit.Must(folder.Open(t.Context(), dir, folder.Options{}))
			counts, shared := subjectsIn(set)
			got := fmt.Sprint(counts[dataset.Train], counts[dataset.Validation], counts[dataset.Test])
			if got != want || shared > 0 || !set.Info().Grey {
				t.Errorf("%s has %s subjects, %d in two splits, and Grey is %t", name, got, shared, set.Info().Grey)
			}
		}
	}
}
