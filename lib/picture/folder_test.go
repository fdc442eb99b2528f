package picture_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/guard"
	"cfrlab/lib/picture"
)

var onePixel = string(picture.White(1, 1).PNG())

func folderOf(t *testing.T, contents map[string]string) string {
	root := t.TempDir()
	for name, content := range contents {
		path := filepath.Join(root, name)
		testkit.OK(t, os.MkdirAll(filepath.Dir(path), 0o777))
		testkit.OK(t, os.WriteFile(path, []byte(content), 0o666))
	}
	return root
}

func checkNames(t *testing.T, files []picture.File, want ...string) {
	t.Helper()
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	if !slices.Equal(names, want) {
		t.Errorf("listed %v, want %v", names, want)
	}
}

func TestListFindsEveryImageAndNothingElse(t *testing.T) {
	root := folderOf(t, map[string]string{
		"a.png": onePixel, "a.HEIC": "converted to a.png", "b.pgm": "P2 1 1 255 0", "c.jfif": onePixel, "d": onePixel,
		"README": "P1 is the first patient", "labels.csv": "file", "chart.svg": "<svg/>",
	})
	checkNames(t, testkit.Must(picture.List(root)), "a.png", "b.pgm", "c.jfif", "d")
}

func TestListExceptLeavesOutANestedFolder(t *testing.T) {
	root := folderOf(t, map[string]string{"a.png": onePixel, "runs/out/b.png": onePixel})
	out := filepath.Join(root, "runs", "out")
	checkNames(t, testkit.Must(picture.ListExcept(root, out)), "a.png")
	checkNames(t, testkit.Must(picture.ListExcept(root, root)), "a.png", "runs/out/b.png")
	checkNames(t, testkit.Must(picture.ListExcept(out, root)), "b.png")
}

func TestUnreadableImagesInAFolderAreNotSkipped(t *testing.T) {
	dicom := strings.Repeat("\x00", 128) + "DICM"
	for _, c := range []struct{ name, content, cause string }{
		{name: "b.heic", content: "\x00\x00\x00\x18ftypheic", cause: "a HEIC image"},
		{name: "b.avif", content: "\x00\x00\x00\x18ftypavif", cause: "an AVIF image"},
		{name: "b.jp2", content: "\xff\x4f\xff\x51", cause: "a JPEG 2000 image"},
		{name: "b.CR3", content: "raw", cause: "a camera's RAW file"},
		{name: "b.nii.gz", content: "volume", cause: "a NIfTI volume"},
		{name: "b.dcm", content: dicom, cause: "a DICOM file"},
		{name: "im0001", content: dicom, cause: "a DICOM file"},
		{name: "b.2.840.7", content: dicom, cause: "a DICOM file"},
	} {
		root := folderOf(t, map[string]string{"a.png": onePixel, c.name: c.content})
		_, err := picture.List(root)
		testkit.Fails(t, err, c.name+" is "+c.cause)
		checkNames(t, testkit.Must(picture.Names(root)), "a.png", c.name)
	}
}

func TestPipesAreNeverOpened(t *testing.T) {
	root := folderOf(t, map[string]string{"a.png": onePixel})
	testkit.OK(t, syscall.Mkfifo(filepath.Join(root, "log"), 0o666))
	checkNames(t, testkit.Must(picture.List(root)), "a.png")

	pipe := filepath.Join(root, "pipe.png")
	testkit.OK(t, syscall.Mkfifo(pipe, 0o666))
	for _, path := range []string{root, pipe} {
		_, err := picture.List(path)
		testkit.Fails(t, err, "pipe.png is a pipe")
	}
	_, err := picture.Read(pipe)
	testkit.Fails(t, err, "pipe.png is a pipe")
}

func TestAFolderThatHoldsItsOutputsIsListedWithoutThem(t *testing.T) {
	root := folderOf(t, map[string]string{"a.png": onePixel, "more/b.png": onePixel})
	for _, name := range []string{"out/fog/1/a.png", "out/fog/5/a.png"} {
		output := guard.File{Path: filepath.Join(root, name), Data: []byte(onePixel)}
		testkit.OK(t, guard.New(t.Context(), picture.CorruptWork).Write(output))
	}
	checkNames(t, testkit.Must(picture.ListExcept(root, root+"/out/fog/5")), "a.png", "more/b.png")
	checkNames(t, testkit.Must(picture.ListFor(root, root+"/new")), "a.png", "more/b.png")
	checkNames(t, testkit.Must(picture.ListFor(root+"/out", root+"/out/twice")), "fog/1/a.png", "fog/5/a.png")

	t.Chdir(root)
	_, err := picture.ListFor(".", "")
	testkit.Fails(t, err, "holds the input")
}
