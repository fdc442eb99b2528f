package folder_test

import (
	"fmt"
	"testing"

	"cfrlab/internal/testkit"
)

// In these tests, row i is about image (i+5) mod 12, and its x is ten times that number.
func shifted(i int) int { return (i + 5) % 12 }

func twelveImagesAndMasks(t *testing.T) workspace {
	w := newWorkspace(t, "x")
	w.images(numbered("%d.png", 12)...)
	w.images(numbered("%d_mask.png", 12)...)
	return w
}

// rows returns a table whose cells have the row's number for %[1]d and its image's for %[2]d.
func rows(header, cells string) string {
	return table(header+",x", 12, func(i int) string {
		return fmt.Sprintf(cells+",%[3]d", i, shifted(i), 10*shifted(i))
	})
}

func checkOwnLabels(w workspace, labels, column string) {
	w.Helper()
	set := w.mustOpen(labels)
	testkit.Holds(w, notes(set), fmt.Sprintf("the column %q names the images", column))
	for i, name := range numbered("%d.png", 12) {
		if got := itemNamed(w, set, name).Labels[0]; got != float64(10*i) {
			w.Errorf("by the column %s, %s has the label %v", column, name, got)
		}
	}
}

func TestTheFileColumnIsChosenByEvidence(t *testing.T) {
	w := twelveImagesAndMasks(t)
	for _, c := range []struct{ header, cells, want string }{
		{header: "id,image_file", cells: "%[1]d,%[2]d.png", want: "image_file"},
		{header: "id,scan", cells: "%[1]d,%[2]d.png", want: "scan"},
		{header: ",scan", cells: "%[1]d,%[2]d.png", want: "scan"},
		{header: "id,image_id", cells: "%[1]d,%[2]d", want: "image_id"},
		{header: "id,file", cells: "%[2]d,%[2]d.png", want: "file"},
		{header: "mask,image", cells: "%[2]d_mask.png,%[2]d.png", want: "image"},
		{header: "id,url", cells: "%[2]d,https://example.org/p/%[1]d.jpg", want: "id"},
		{header: "serial", cells: "%[2]d", want: "serial"},
	} {
		checkOwnLabels(w, rows(c.header, c.cells), c.want)
	}
}

func TestAnAmbiguousFileColumnIsRefusedUntilItIsDeclared(t *testing.T) {
	for _, c := range []struct{ header, cells, declared string }{
		{header: "left,right", cells: "%[1]d.png,%[2]d.png", declared: "right"},
		{header: "id,serial", cells: "%[1]d,%[2]d", declared: "serial"},
		{header: "id,mask", cells: "%[2]d,%[2]d_mask.png", declared: "id"},
		{header: "id,image_file", cells: "%[2]d,%[1]d.jpg", declared: "id"},
	} {
		w := twelveImagesAndMasks(t)
		w.refuses(rows(c.header, c.cells), "several columns may name the images", `{"file": `)
		w.write("dataset.json", fmt.Sprintf(`{"file": %q}`, c.declared))
		checkOwnLabels(w, rows(c.header, c.cells), c.declared)
	}
}

func TestImagesWithNoExtension(t *testing.T) {
	w := newWorkspace(t, "x")
	w.images(numbered("scans/IM%04d", 6)...)
	set := w.mustOpen(table("file,x", 6, func(i int) string { return fmt.Sprintf("IM%04d,%d", i, i) }))
	testkit.Near(t, "a label", itemNamed(t, set, "scans/IM0004").Labels[0], 4, 0)
}

func TestNamesThatDifferOnlyInCaseStayApart(t *testing.T) {
	w := newWorkspace(t, "x")
	names := []string{"ab.png", "aB.png", "Ab.png", "AB.png", "c.png"}
	w.images(names...)
	set := w.mustOpen(table("file,x", 5, func(i int) string { return fmt.Sprint(names[i], ",", i) }))
	for i, name := range names {
		testkit.Near(t, name, itemNamed(t, set, name).Labels[0], float64(i), 0)
	}
}
