package picture_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"slices"
	"testing"

	"golang.org/x/image/tiff"

	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
)

func grey16(samples ...uint16) *image.Gray16 {
	m := image.NewGray16(image.Rect(0, 0, len(samples), 1))
	for x, sample := range samples {
		m.SetGray16(x, 0, color.Gray16{Y: sample})
	}
	return m
}

// deepPNG encodes a row of 16-bit samples, with an sBIT chunk unless significantBits is 0.
func deepPNG(significantBits byte, samples ...uint16) []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, grey16(samples...))
	if significantBits == 0 {
		return file.Bytes()
	}
	const afterHeader = 33
	chunk := append([]byte("\x00\x00\x00\x01sBIT"), significantBits)
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
	return slices.Insert(file.Bytes(), afterHeader, chunk...)
}

func TestDeepImagesKeepTheirContrast(t *testing.T) {
	for _, c := range []struct {
		name, setting string
		file          []byte
		want          []uint8
	}{
		{name: "full range", file: deepPNG(0, 0, 0x8001, 0xffff), want: []uint8{0, 128, 255}},
		{name: "dark 8 bits saved as 16", file: deepPNG(0, 0, 0x0303), want: []uint8{0, 3}},
		{name: "sBIT, not scaled", file: deepPNG(12, 0, 2048, 4095), want: []uint8{0, 128, 255}},
		{name: "sBIT, not scaled, dim", file: deepPNG(12, 0, 1001), want: []uint8{0, 62}},
		{name: "sBIT, scaled", file: deepPNG(12, 0, 0xffff), want: []uint8{0, 255}},
		{name: "sBIT, scaled, dark", file: deepPNG(12, 0, 0x0aa0), want: []uint8{0, 10}},
		{name: "given", setting: "0:4095", file: deepPNG(0, 0, 2048, 4095), want: []uint8{0, 128, 255}},
		{name: "given, dim", setting: "0:4095", file: deepPNG(0, 0, 1024), want: []uint8{0, 64}},
		{name: "given in full", setting: "0:65535", file: deepPNG(0, 0, 4095), want: []uint8{0, 15}},
		{name: "window", setting: "1000:1100", file: deepPNG(0, 0, 1020, 1100, 9999), want: []uint8{0, 51, 255, 255}},
	} {
		t.Setenv(picture.RangeVariable, c.setting)
		m := testkit.Must(picture.Read(testkit.File(t, "x.png", string(c.file))))
		for x, want := range c.want {
			if m.Pix[3*x] != want {
				t.Errorf("%s: pixel %d is %d, want %d", c.name, x, m.Pix[3*x], want)
			}
		}
	}
}

func TestDeepImagesOfUnknownRangeAreRefused(t *testing.T) {
	t.Setenv(picture.RangeVariable, "")
	var scan, colour bytes.Buffer
	testkit.OK(t, tiff.Encode(&scan, grey16(0, 16383), nil))
	rgb := image.NewRGBA64(image.Rect(0, 0, 1, 1))
	rgb.SetRGBA64(0, 0, color.RGBA64{R: 5, G: 600, B: 1023, A: 0xffff})
	testkit.OK(t, png.Encode(&colour, rgb))
	for found, file := range map[string][]byte{
		"from 0 to 4095":      deepPNG(0, 0, 4095),
		"from 31744 to 35000": deepPNG(0, 31744, 35000),
		"from 0 to 16383":     scan.Bytes(),
		"from 5 to 1023":      colour.Bytes(),
		"from 1 to 4000":      []byte("P2 2 1 65535 1 4000"),
	} {
		_, err := picture.Read(testkit.File(t, "scan", string(file)))
		testkit.Fails(t, err, "scan", found, "CFRLAB_IMAGE_RANGE", "0:4095")
	}
	for _, setting := range []string{"12", "5:5", "0:65536", "-1:9", "a:b"} {
		t.Setenv(picture.RangeVariable, setting)
		_, err := picture.Read(testkit.File(t, "x.png", string(deepPNG(0, 0, 0xffff))))
		testkit.Fails(t, err, "CFRLAB_IMAGE_RANGE is", setting)
	}
}

func TestTheRangeIsPartOfADeepFilesKey(t *testing.T) {
	var keys, settings []string
	for _, setting := range []string{"", "0:65535", "0:4095", "0:1023"} {
		t.Setenv(picture.RangeVariable, setting)
		keys = append(keys, picture.DecodingKey(deepPNG(0, 0, 0xffff)))
		settings = append(settings, picture.DecoderSettings())
	}
	if keys[0] != "" || keys[1] != "" || keys[2] == "" || keys[2] == keys[3] || settings[2] == settings[3] {
		t.Errorf("the keys are %q, and the settings %q", keys, settings)
	}
}
