package picture

import (
	"errors"
	"fmt"
	"image"
	"io"
	"os"
)

// MaxPixels is the size of the largest image that [Read] accepts.
const MaxPixels = 64_000_000

// Read decodes a PNG, JPEG, GIF, BMP, TIFF, WebP, PBM, PGM or PPM file, and turns it upright by its EXIF tag.
// Of an animation or a file with several pages it gives the first image. For files with more than 8 bits a
// sample, see [RangeVariable].
func Read(path string) (*Image, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	defer file.close()
	m, err := file.format.decode(file.content)
	if err != nil {
		return nil, explain(path, err)
	}
	return m, nil
}

// Size checks a file's header alone, and returns the size that it states, before any EXIF turn.
func Size(path string) (w, h int, err error) {
	file, err := open(path)
	if err != nil {
		return 0, 0, err
	}
	file.close()
	return file.header.Width, file.header.Height, nil
}

// imageFile is an open file whose header has been checked.
type imageFile struct {
	handle  *os.File
	content *io.SectionReader
	format  *format
	header  image.Config
}

func (f *imageFile) close() { _ = f.handle.Close() }

func open(path string) (*imageFile, error) {
	// The kind of file is checked first, because opening a named pipe waits for a writer.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fmt.Errorf("%s is a folder, not an image file", path)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a pipe, socket or device, not an image file: save the image in a file", path)
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	file := &imageFile{handle: handle, content: io.NewSectionReader(handle, 0, info.Size())}
	if err := file.readHeader(path); err != nil {
		file.close()
		return nil, err
	}
	return file, nil
}

func (f *imageFile) readHeader(path string) error {
	var err error
	f.format, err = identify(path, f.content)
	if err != nil {
		return explain(path, err)
	}
	f.header, err = f.format.header(f.content)
	if err != nil {
		return explain(path, err)
	}
	pixels := float64(f.header.Width) * float64(f.header.Height)
	if pixels > MaxPixels || pixels == 0 {
		return fmt.Errorf("%s is %d×%d pixels: an image must have from 1 pixel to the limit of %d megapixels",
			path, f.header.Width, f.header.Height, MaxPixels/1_000_000)
	}
	return nil
}

// unsupportedError describes a valid file that has no decoder here, such as "a TIFF with CMYK colour".
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }

// explain turns a decoder's error into one that names the file and says what to do.
func explain(path string, err error) error {
	if unsupported, is := errors.AsType[unsupportedError](err); is {
		return fmt.Errorf("%s is %w, which cfrlab cannot read: convert it to PNG, or remove it", path, unsupported)
	}
	if errors.Is(err, errRange) {
		return fmt.Errorf("%s: %w", path, err)
	}
	return fmt.Errorf("%s is not a readable image (%w): replace or remove it", path, err)
}
