package picture

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// DecoderVersion rises whenever [Read] starts to give other pixels for some file.
const DecoderVersion = 2

// DecodingKey is what a stored result's key needs, beside the bytes of an image file, to identify its pixels.
// It is empty for a file that still decodes as in version 1, such as an ordinary PNG or JPEG, so that results
// stored for such files are kept.
func DecodingKey(content []byte) string {
	file := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	format, err := identify("", file)
	if err != nil {
		return ""
	}
	header, err := format.header(file)
	if err != nil || float64(header.Width)*float64(header.Height) > MaxPixels {
		return ""
	}
	key := ""
	if format.revised != nil && format.revised(content) {
		key = "decoder 2"
	}
	if given, _ := givenRange(); given != nil && isDeep(header.ColorModel) {
		// The full range is what version 1 assumed. It did not read Netpbm files, which may state another.
		if *given != fullRange || key != "" || format == netpbm {
			key += fmt.Sprintf(" range %d:%d", given.black, given.white)
		}
	}
	return key
}

// DecoderSettings identifies all that [DecodingKey] depends on, other than the file.
// It belongs in the key of anything that remembers decoding keys.
func DecoderSettings() string {
	return fmt.Sprintf("decoder %d %s", DecoderVersion, os.Getenv(RangeVariable))
}
