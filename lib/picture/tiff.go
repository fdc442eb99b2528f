package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"

	"golang.org/x/image/tiff"
)

// The tags and values of TIFF 6.0 that we look at.
const (
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagFillOrder       = 266
	tagOrientation     = 274
	tagSamplesPerPixel = 277
	tagPlanar          = 284
	tagGroup3Options   = 292
	tagExtraSamples    = 338
	tagSampleFormat    = 339

	compressionGroup3 = 3
	compressionGroup4 = 4

	photometricBlackIsZero = 1
	photometricRGB         = 2
	photometricPalette     = 3

	lowBitFirst          = 2 // a fill order
	separatePlanes       = 2
	group3TwoDimensional = 1 << 0
	group3FillBits       = 1 << 2
)

// unreadableTIFFs describes the values of single tags that the decoder lacks.
var unreadableTIFFs = []struct {
	tag    uint16
	values map[int]string
}{
	{tag: tagSampleFormat, values: map[int]string{
		2: "signed samples", 3: "float samples", 4: "untyped samples", 5: "complex samples", 6: "complex samples",
	}},
	{tag: tagCompression, values: map[int]string{
		2: "CCITT run-length compression", 6: "JPEG compression", 7: "JPEG compression",
		34712: "JPEG 2000 compression", 34925: "LZMA compression", 50000: "Zstandard compression",
		50001: "WebP compression",
	}},
	{tag: tagPhotometric, values: map[int]string{
		5: "CMYK colour", 6: "YCbCr colour", 8: "Lab colour", 32803: "a camera's RAW data",
	}},
}

func tiffHeader(file *io.SectionReader) (image.Config, error) {
	if feature := readTags(file).unreadableFeature(); feature != "" {
		return image.Config{}, unsupportedError("a TIFF with " + feature)
	}
	header, err := tiff.DecodeConfig(file)
	return header, nameTIFFVariant(err)
}

// decodeTIFF reads only the first page, so a long stack of pages is never held in memory.
func decodeTIFF(file *io.SectionReader) (*Image, error) {
	decoded, err := tiff.Decode(file)
	if err != nil {
		return nil, nameTIFFVariant(err)
	}
	tags := readTags(file)
	if grey, is := decoded.(*image.Gray); is && tags.decodesInverted() {
		for i, level := range grey.Pix {
			grey.Pix[i] = 255 - level
		}
	}
	m, err := toEightBits(decoded, statedDepth{})
	if err != nil {
		return nil, err
	}
	return orientation(tags[tagOrientation]).upright(m), nil
}

func nameTIFFVariant(err error) error {
	if feature, is := errors.AsType[tiff.UnsupportedError](err); is {
		return unsupportedError("a TIFF of a rare kind (" + string(feature) + ")")
	}
	return err
}

func revisedTIFF(content []byte) bool {
	tags := readTags(bytes.NewReader(content))
	return tags.decodesInverted() || orientation(tags[tagOrientation]).needsTurn()
}

// tiffTags holds the first value of each integer tag of a TIFF file's first page. EXIF data has the same layout.
type tiffTags map[uint16]int

func (t tiffTags) isFax() bool {
	return t[tagCompression] == compressionGroup3 || t[tagCompression] == compressionGroup4
}

// decodesInverted reports whether the library swaps black and white in this file. It takes a fax's "white" runs to
// be white, whereas they are runs of zeros, whose colour the photometric tag gives.
func (t tiffTags) decodesInverted() bool {
	return t.isFax() && t[tagPhotometric] == photometricBlackIsZero
}

// unreadableFeature names a feature that the library would misread, or would call invalid. It is empty if none.
func (t tiffTags) unreadableFeature() string {
	for _, unreadable := range unreadableTIFFs {
		if feature, found := unreadable.values[t[unreadable.tag]]; found {
			return feature
		}
	}
	bits, samples := max(t[tagBitsPerSample], 1), t[tagSamplesPerPixel]
	isRGB := t[tagPhotometric] == photometricRGB
	hasAlpha := t[tagExtraSamples] != 0
	switch {
	case bits != 1 && bits != 8 && bits != 16:
		return fmt.Sprintf("%d-bit samples", bits)
	case samples > 1 && t[tagPlanar] == separatePlanes:
		return "a separate plane for each channel"
	case samples == 2 && hasAlpha:
		return "grey and alpha channels"
	case samples > 1 && !isRGB, samples > 4, samples == 4 && !hasAlpha:
		return fmt.Sprintf("%d channels that are not RGB or RGBA", samples)
	case t[tagPhotometric] == photometricPalette && (bits == 16 || t.isFax()):
		return "a palette for 16-bit or fax data"
	case t[tagFillOrder] == lowBitFirst && !t.isFax():
		return "the bits of each byte in reverse order"
	case t[tagCompression] == compressionGroup3 && t[tagGroup3Options]&group3TwoDimensional != 0:
		return "two-dimensional Group 3 compression"
	case t[tagCompression] == compressionGroup3 && t[tagGroup3Options]&group3FillBits != 0:
		return "Group 3 compression that pads its rows"
	}
	return ""
}

// readTags reads the first directory of a TIFF structure. If that is damaged, it returns the tags before the damage.
func readTags(file io.ReaderAt) tiffTags {
	const (
		entryBytes  = 12 // a tag, a type, a count, and the values or their offset
		inlineBytes = 4
		typeShort   = 3
		typeLong    = 4
	)
	read := func(offset int64, length int) []byte {
		data := make([]byte, length)
		n, _ := file.ReadAt(data, offset)
		return data[:n]
	}
	header := read(0, 8)
	var order binary.ByteOrder
	switch {
	case hasSignature(header, "II*\x00????"):
		order = binary.LittleEndian
	case hasSignature(header, "MM\x00*????"):
		order = binary.BigEndian
	default:
		return nil
	}
	directory := int64(order.Uint32(header[4:]))
	count := read(directory, 2)
	if len(count) < 2 {
		return nil
	}
	tags := tiffTags{}
	entries := read(directory+2, entryBytes*int(order.Uint16(count)))
	for ; len(entries) >= entryBytes; entries = entries[entryBytes:] {
		tag, kind := order.Uint16(entries), order.Uint16(entries[2:])
		values, value := int64(order.Uint32(entries[4:])), entries[8:entryBytes]
		if kind == typeShort && 2*values > inlineBytes {
			value = read(int64(order.Uint32(value)), 2)
		}
		switch {
		case kind == typeShort && values > 0 && len(value) >= 2:
			tags[tag] = int(order.Uint16(value))
		case kind == typeLong && values == 1:
			tags[tag] = int(order.Uint32(value))
		}
	}
	return tags
}
