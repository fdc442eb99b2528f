package picture_test

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
)

// validFiles lists the files that testdata/generate.py wrote, each with Pillow's decoding in testdata/pillow.
func validFiles(t testing.TB) []string {
	paths := testkit.Must(filepath.Glob("testdata/valid/*"))
	if len(paths) == 0 {
		t.Fatal("testdata/valid is empty")
	}
	return paths
}

func TestFilesDecodeAsInPillow(t *testing.T) {
	for _, path := range validFiles(t) {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			expected := testkit.Must(os.ReadFile("testdata/pillow/" + name + ".png"))
			want := picture.From(testkit.Must(png.Decode(bytes.NewReader(expected))))
			got, err := picture.Read(path)
			testkit.OK(t, err)
			if got.W != want.W || got.H != want.H {
				t.Fatalf("the size is %d×%d, want %d×%d", got.W, got.H, want.W, want.H)
			}
			if !bytes.Equal(got.Alpha, want.Alpha) {
				t.Errorf("alpha is %v, want %v", got.Alpha, want.Alpha)
			}
			tolerance := 0.0
			if strings.HasSuffix(name, ".jpg") {
				tolerance = 0.3 // Go's decoder rounds some samples the other way
			}
			testkit.Near(t, "the mean difference", picture.MeanDifference(got, want), 0, tolerance)
		})
	}
}

func TestOnlyFilesWhosePixelsChangedHaveADecodingKey(t *testing.T) {
	// Version 1 gave the right pixels for these, or refused them.
	unchanged := []string{
		"orientation1.png", "ordinary.jpg", "turned-444.jpg", "ordinary.bmp", "group4-white-is-zero.tif",
		"restart-rows.jpg", "restart-blocks.jpg", "animated.webp", "animated-inset.webp",
		"colour.ppm", "grey.pgm", "bilevel.pbm",
	}
	t.Setenv(picture.RangeVariable, "0:4095") // which applies to none of them
	for _, path := range validFiles(t) {
		key := picture.DecodingKey(testkit.Must(os.ReadFile(path)))
		if (key == "") != slices.Contains(unchanged, filepath.Base(path)) {
			t.Errorf("%s has the key %q", path, key)
		}
	}
}

func TestValidFilesThatHaveNoDecoderAreNamed(t *testing.T) {
	for name, cause := range map[string]string{
		"arithmetic.jpg": "a JPEG with arithmetic coding",
		"big.tif":        "a BigTIFF",
		"jpeg.tif":       "a TIFF with JPEG compression",
		"cmyk.tif":       "a TIFF with CMYK colour",
		"grey-alpha.tif": "a TIFF with grey and alpha",
		"float.tif":      "a TIFF with float samples",
		"signed.tif":     "a TIFF with signed samples",
		"planar.tif":     "a TIFF with a separate plane",
		"group3-2d.tif":  "a TIFF with two-dimensional Group 3",
		"reversed.tif":   "a TIFF with the bits of each byte in reverse order",
	} {
		_, _, err := picture.Size("testdata/unsupported/" + name)
		testkit.Fails(t, err, name+" is "+cause, "convert it")
	}
	_, err := picture.Read(testkit.File(t, "renamed.jpg", "\x00\x00\x00\x18ftypheic"))
	testkit.Fails(t, err, "renamed.jpg is a HEIC image")
	thumbnail := testkit.Must(os.ReadFile("testdata/valid/turned.tif"))
	_, err = picture.Read(testkit.File(t, "photo.NEF", string(thumbnail)))
	testkit.Fails(t, err, "photo.NEF is a camera's RAW file")
}

func TestNetpbmAsPeopleWriteIt(t *testing.T) {
	for content, want := range map[string][]uint8{
		"P5 2 1 255\n\n ":                       {10, 10, 10, 32, 32, 32}, // samples that look like white space
		"P2\r\n# a note\r\n2 1#\n15\r\n3\t15":   {51, 51, 51, 255, 255, 255},
		"P3 2 1 100 0 20 40 60 80 100\n":        {0, 51, 102, 153, 204, 255},
		"P1 2 1 10":                             {0, 0, 0, 255, 255, 255},
		"P5 2 1 4095\n\x08\x00\x0f\xff":         {128, 128, 128, 255, 255, 255},
		"P6 1 1 1023\n\x00\x00\x00\x04\x03\xff": {0, 1, 255},
	} {
		if got := testkit.Must(picture.Read(testkit.File(t, "x.pnm", content))); !bytes.Equal(got.Pix, want) {
			t.Errorf("%q gives %v, want %v", content, got.Pix, want)
		}
	}
	for content, cause := range map[string]string{
		"P5 2 1 255\n\x00":         "unexpected EOF",
		"P2 1 1 15 16":             "above the file's maxval",
		"P2 1 1 0 0":               "maxval is 0",
		"P2 1 1 255 -1":            "where a number should be",
		"P5 99999 99999 255 ":      "64 megapixels",
		"P5 9999999999999 1 255 x": "too large",
	} {
		_, err := picture.Read(testkit.File(t, "x.pgm", content))
		testkit.Fails(t, err, "x.pgm", cause)
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range validFiles(f) {
		f.Add(testkit.Must(os.ReadFile(path)))
	}
	path := filepath.Join(f.TempDir(), "image")
	f.Fuzz(func(t *testing.T, content []byte) {
		testkit.OK(t, os.WriteFile(path, content, 0o666))
		w, h, err := picture.Size(path)
		if err != nil || w*h > 1<<16 {
			return
		}
		picture.DecodingKey(content)
		m, err := picture.Read(path)
		if err == nil && (len(m.Pix) != 3*w*h || (m.Alpha != nil && len(m.Alpha) != w*h)) {
			t.Errorf("a header of %d×%d gave %d samples and %d of alpha", w, h, len(m.Pix), len(m.Alpha))
		}
	})
}
