package picture_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
)

func TestEveryKindOfPNGGivesTheSamePixels(t *testing.T) {
	box := image.Rect(0, 0, 1, 1)
	grey := color.Gray{Y: 90}
	for _, source := range []draw.Image{
		image.NewGray(box), image.NewGray16(box), image.NewRGBA(box), image.NewNRGBA64(box),
		image.NewPaletted(box, color.Palette{grey}),
	} {
		source.Set(0, 0, grey)
		var file bytes.Buffer
		testkit.OK(t, png.Encode(&file, source))
		m := testkit.Must(picture.Read(testkit.File(t, "x.JPG", file.String())))
		if !bytes.Equal(m.Pix, []byte{90, 90, 90}) || m.Alpha != nil {
			t.Errorf("%T gives %+v", source, m)
		}
	}
}

func TestAlphaIsKeptInFilesAndLaidOverWhiteForNetworks(t *testing.T) {
	m := &picture.Image{W: 3, H: 1, Pix: []byte{1, 2, 3, 0, 100, 200, 7, 8, 9}, Alpha: []byte{0, 51, 255}}
	if again := testkit.Must(picture.Read(testkit.File(t, "x.png", string(m.PNG())))); !reflect.DeepEqual(again, m) {
		t.Errorf("read back %+v", again)
	}
	flat := m.Fit(3, 1)
	if !bytes.Equal(flat.Pix, []byte{255, 255, 255, 204, 224, 244, 7, 8, 9}) || flat.Alpha != nil {
		t.Errorf("fitted to %+v", flat)
	}
}

// The expected levels are those of Pillow's Image.resize with BILINEAR.
func TestFitIsAnAntialiasedBilinearFilter(t *testing.T) {
	levels := []uint8{0, 200, 40, 255, 90, 10, 130}
	for _, want := range [][]uint8{{112}, {94, 148, 70}, {0, 133, 129, 88, 255, 127, 46, 50, 130}} {
		var pix []uint8
		for _, level := range levels {
			pix = append(pix, level, level, level)
		}
		row := (&picture.Image{W: len(levels), H: 1, Pix: pix}).Fit(len(want), 1)
		column := (&picture.Image{W: 1, H: len(levels), Pix: pix}).Fit(1, len(want))
		for i, level := range want {
			if row.Pix[3*i] != level || column.Pix[3*i] != level {
				t.Fatalf("got %v and %v, want the levels %v", row.Pix, column.Pix, want)
			}
		}
	}
}

func TestBrokenAndHugeFilesAreNamed(t *testing.T) {
	whole := picture.White(40, 40).PNG()
	for _, content := range [][]byte{nil, []byte("text"), whole[:len(whole)/2]} {
		_, err := picture.Read(testkit.File(t, "broken.png", string(content)))
		testkit.Fails(t, err, "broken.png is not a readable image")
	}
	binary.BigEndian.PutUint32(whole[16:], 2_000_000) // the header's width, and then its checksum
	binary.BigEndian.PutUint32(whole[29:], crc32.ChecksumIEEE(whole[12:29]))
	_, err := picture.Read(testkit.File(t, "huge.png", string(whole)))
	testkit.Fails(t, err, "huge.png", "64 megapixels")
}

func TestFoldersAsTheyAre(t *testing.T) {
	root := t.TempDir()
	add := func(name string) { testkit.OK(t, picture.White(1, 1).Write(filepath.Join(root, name))) }
	for _, name := range []string{"b.JPEG", "a.png", "sub/a.png", "notes.txt", "._a.png", ".hidden/c.png"} {
		add(name)
	}
	testkit.OK(t, os.Symlink(root, filepath.Join(root, "sub", "loop")))
	var names []string
	for _, file := range testkit.Must(picture.ListFor(root, filepath.Join(root, "out"))) {
		names = append(names, file.Name)
	}
	if !slices.Equal(names, []string{"a.png", "b.JPEG", "sub/a.png"}) {
		t.Errorf("listed %v", names)
	}
	for _, in := range []string{root, filepath.Join(root, "a.png")} {
		_, err := picture.ListFor(in, root)
		testkit.Fails(t, err, "holds the input")
	}
	add("a.jpg")
	_, err := picture.ListFor(root, t.TempDir())
	testkit.Fails(t, err, "a.jpg", "a.png", "both")
	_, err = picture.List(t.TempDir())
	testkit.Fails(t, err, "holds no image")
}
