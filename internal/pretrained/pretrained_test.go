package pretrained

import (
	"hash/crc32"
	"path/filepath"
	"reflect"
	"syscall"
	"testing"

	"cfrlab/internal/hub"
	"cfrlab/internal/params"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/pattern"
)

// Each file is torch.save of the transpose of arange(6).reshape(2, 3), beside an integer.
func TestBothFormatsOfPyTorch(t *testing.T) {
	want := map[string]params.Array{"a": {Dims: []int{3, 2}, Values: []float32{0, 3, 1, 4, 2, 5}}}
	for _, path := range []string{"testdata/zip.pth", "testdata/legacy.pth"} {
		if got := testkit.Must(Read(path)).arrays; !reflect.DeepEqual(got, want) {
			t.Errorf("%s holds %v", path, got)
		}
	}
}

func TestTheFirstWrongTensorIsNamed(t *testing.T) {
	state := testkit.Must(Read("testdata/zip.pth"))
	state.Take("a", 2, 3)
	state.Take("b")
	testkit.Fails(t, state.Err(), "a has the shape [3 2], not [2 3]")
}

func TestOtherFilesAreRefused(t *testing.T) {
	for content, phrase := range map[string]string{
		"some text":                            "not a readable",
		"\xff\xff\x00\x00\x00\x00\x00\x00{":    "not a readable",
		"\n\n<!DOCTYPE html>\n<title>w.pth":    "is a web page",
		"<html><body>Not Found":                "is a web page",
		"version https://git-lfs.github.com/…": "git lfs pull",
	} {
		_, err := Read(testkit.File(t, "w.pth", content))
		testkit.Fails(t, err, "w.pth", phrase)
	}
	pipe := filepath.Join(t.TempDir(), "pipe.pth")
	testkit.OK(t, syscall.Mkfifo(pipe, 0o666))
	catalog := Catalog{Named: map[string]hub.Checkpoint{"published": {}}}
	for path, phrase := range map[string]string{
		pipe: "a pipe", "models/absent.pth": "no such file", "pub": "published",
	} {
		_, err := catalog.Find(t.Context(), path)
		testkit.Fails(t, err, phrase)
	}
}

// The expected values are the CRC-32 of what Image.resize gives with BICUBIC, in Pillow 13.0.0.
func TestBicubicGivesPillowsBytes(t *testing.T) {
	for _, c := range []struct {
		from, to [2]int
		want     uint32
	}{
		{from: [2]int{96, 64}, to: [2]int{224, 224}, want: 0xeb41f7c5},
		{from: [2]int{640, 333}, to: [2]int{224, 224}, want: 0x1742827e},
		{from: [2]int{1, 1}, to: [2]int{5, 3}, want: 0xc68097a4},
		{from: [2]int{224, 500}, to: [2]int{224, 224}, want: 0xad883a86},
		{from: [2]int{301, 7}, to: [2]int{13, 7}, want: 0x78deb1da},
		{from: [2]int{40, 400}, to: [2]int{224, 224}, want: 0xeef72ccf},
		{from: [2]int{230, 236}, to: [2]int{224, 224}, want: 0xc2faa7cc}, // the last with the width first
		{from: [2]int{230, 237}, to: [2]int{224, 224}, want: 0x60186727}, // the first with the height first
	} {
		scaled := Bicubic(pattern.Rings(c.from[0], c.from[1]), c.to[0], c.to[1])
		if got := crc32.ChecksumIEEE(scaled.Pix); got != c.want {
			t.Errorf("%v to %v: %#x, want %#x", c.from, c.to, got, c.want)
		}
	}
}
