package folder_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"testing"
	"time"

	"golang.org/x/image/bmp"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// writeBMP writes a file whose size and modification time are always the same.
func writeBMP(w workspace, name string, level uint8) {
	m := picture.White(2, 2)
	m.Pix[0] = level
	var file bytes.Buffer
	testkit.OK(w, bmp.Encode(&file, m.NRGBA()))
	w.write(name, file.String())
	testkit.OK(w, os.Chtimes(w.path(name), time.Time{}, time.Unix(1_000_000, 0)))
}

func bitmaps(t *testing.T) (w workspace, labels string) {
	w = newWorkspace(t, "wet -> size")
	for i, name := range numbered("%d.bmp", 20) {
		writeBMP(w, name, uint8(i))
	}
	return w, table("file,size,wet", 20, func(i int) string { return fmt.Sprintf("%d.bmp,%d.5,%d", i, i, i%2) })
}

// Stored models are found by this key. It is the one that the first release gave this folder.
func TestTheKeyOfAFolderIsStable(t *testing.T) {
	w, labels := bitmaps(t)
	if key := w.mustOpen(labels).Info().Key; key != "files 1, a8c3663be08060e83f8627f1dae35e00" {
		t.Error(key)
	}
}

func TestTheKeyFollowsTheContentAlone(t *testing.T) {
	w, labels := bitmaps(t)
	before := w.mustOpen(labels)
	testkit.OK(t, os.Chtimes(w.path("3.bmp"), time.Time{}, time.Unix(1, 0)))
	copied, _ := bitmaps(t)
	if key := before.Info().Key; w.mustOpen(labels).Info().Key != key || copied.mustOpen(labels).Info().Key != key {
		t.Error("a touched file, or a copy, has another key")
	}
	writeBMP(w, "0.bmp", 99)
	if w.mustOpen(labels).Info().Key == before.Info().Key {
		t.Error("another image of the same size and date has the same key")
	}
	_, err := before.Image(0)
	testkit.Fails(t, err, "0.bmp has changed since the data set was opened")
	writeBMP(w, "0.bmp", 0)
	if _, err := before.Image(0); err != nil || w.mustOpen(labels).Info().Key != before.Info().Key {
		t.Errorf("the image was put back, but the set was not: %v", err)
	}
	w.write("0.bmp", "broken")
	w.refuses(labels, "0.bmp is not a readable image")
}

func TestTheKeyFollowsHowAnImageIsDecoded(t *testing.T) {
	w, labels := bitmaps(t)
	deep := image.NewGray16(image.Rect(0, 0, 2, 2))
	deep.SetGray16(0, 0, color.Gray16{Y: 4000})
	deep.SetGray16(1, 0, color.Gray16{Y: 60_000})
	var file bytes.Buffer
	testkit.OK(t, png.Encode(&file, deep))
	w.write("deep.png", file.String())
	labels += "deep.png,3,1\n"
	t.Setenv(picture.RangeVariable, "0:65535")
	before := w.mustOpen(labels).Info().Key
	t.Setenv(picture.RangeVariable, "0:4095")
	if w.mustOpen(labels).Info().Key == before {
		t.Error("other pixels from the same bytes have the same key")
	}
}

func TestEveryGraphOverTheSameVariablesGivesOneSortedKey(t *testing.T) {
	w, labels := bitmaps(t)
	sortedKey := func(set dataset.Set) string {
		sorted, _, err := dataset.SortVariables(set)
		testkit.OK(t, err)
		return sorted.Info().Key
	}
	want := sortedKey(w.mustOpen(labels))
	for _, graph := range []string{"size -> wet", "Wet -> size"} {
		w.write("graph.dag", graph)
		own := w.mustOpen(labels)
		testkit.OK(t, os.Remove(w.path("graph.dag")))
		if given := testkit.Must(w.open(labels, under(graph))); sortedKey(own) != want || sortedKey(given) != want {
			t.Errorf("%s gives another key", graph)
		}
	}
}
