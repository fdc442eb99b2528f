package picture

import (
	"bytes"
	"errors"
	"image"
	"io"

	"golang.org/x/image/bmp"
)

func bmpHeader(file *io.SectionReader) (image.Config, error) {
	header, err := bmp.DecodeConfig(fromStart(file))
	if errors.Is(err, bmp.ErrUnsupported) {
		return header, unsupportedError("a BMP with compression, 16-bit pixels, bit masks or a rare header")
	}
	return header, err
}

func decodeBMP(content []byte) (*Image, error) {
	decoded, err := bmp.Decode(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return From(decoded), nil
}
