package picture

import (
	"bufio"
	"errors"
	"image"
	"image/gif"
	"image/png"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/image/webp"
)

// format is a kind of image file. One that has no decoder is listed so that a message can name it.
type format struct {
	name       string   // with its article, for messages
	extensions []string // in lower case
	signatures []string // how a file may start; "?" matches any byte

	header func(file *io.SectionReader) (image.Config, error)
	decode func(file *io.SectionReader) (*Image, error)
	// revised reports whether version 1 of the decoder gave other pixels for a file. It may be nil.
	revised func(content []byte) bool
}

var readableFormats = []*format{
	{
		name: "a PNG", extensions: []string{".png", ".apng"}, signatures: []string{pngSignature},
		header: buffered(png.DecodeConfig), decode: inMemory(decodePNG), revised: revisedPNG,
	},
	{
		name: "a JPEG", extensions: []string{".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"},
		signatures: []string{"\xff\xd8"},
		header:     jpegHeader, decode: inMemory(decodeJPEG), revised: revisedJPEG,
	},
	{
		name: "a GIF", extensions: []string{".gif"}, signatures: []string{"GIF87a", "GIF89a"},
		header: buffered(gif.DecodeConfig), decode: inMemory(decodeGIF), revised: revisedGIF,
	},
	{
		name: "a BMP", extensions: []string{".bmp"}, signatures: []string{"BM????\x00\x00\x00\x00"},
		header: bmpHeader, decode: inMemory(decodeBMP),
	},
	{
		name: "a TIFF", extensions: []string{".tif", ".tiff"}, signatures: []string{"II*\x00", "MM\x00*"},
		header: tiffHeader, decode: decodeTIFF, revised: revisedTIFF,
	},
	{
		name: "a WebP", extensions: []string{".webp"}, signatures: []string{"RIFF????WEBP"},
		header: buffered(webp.DecodeConfig), decode: inMemory(decodeWebP), revised: revisedWebP,
	},
	netpbm,
}

var netpbm = &format{
	name: "a Netpbm image", extensions: []string{".pbm", ".pgm", ".ppm", ".pnm"},
	signatures: []string{"P1", "P2", "P3", "P4", "P5", "P6"},
	header:     buffered(netpbmConfig), decode: decodeNetpbm,
}

// cameraRaw is known by its extensions alone. Most such files start as a TIFF whose first page is a thumbnail.
var cameraRaw = &format{
	name:       "a camera's RAW file",
	extensions: strings.Fields(".dng .cr2 .cr3 .crw .nef .nrw .arw .sr2 .raf .orf .rw2 .pef .srw .3fr .x3f"),
}

// dicomPreamble is the number of bytes, of any value, before a DICOM file's signature.
const dicomPreamble = 128

var unreadableFormats = []*format{
	cameraRaw,
	{name: "an AVIF image", extensions: []string{".avif"}, signatures: []string{"????ftypavi"}},
	{
		name: "a HEIC image", extensions: []string{".heic", ".heif", ".hif"},
		signatures: []string{"????ftyphei", "????ftyphev", "????ftypmif1", "????ftypmsf1"},
	},
	{
		name: "a DICOM file", extensions: []string{".dcm", ".dicom", ".ima"},
		signatures: []string{strings.Repeat("?", dicomPreamble) + "DICM"},
	},
	{
		name: "a JPEG 2000 image", extensions: []string{".jp2", ".j2k", ".j2c", ".jpf", ".jpx"},
		signatures: []string{"\x00\x00\x00\x0cjP  ", "\xff\x4f\xff\x51"},
	},
	{name: "a JPEG XL image", extensions: []string{".jxl"}, signatures: []string{"\x00\x00\x00\x0cJXL ", "\xff\x0a"}},
	{name: "a BigTIFF", extensions: []string{".btf", ".tf8"}, signatures: []string{"II+\x00", "MM\x00+"}},
	{name: "a Photoshop document", extensions: []string{".psd"}, signatures: []string{"8BPS"}},
	{name: "an OpenEXR image", extensions: []string{".exr"}, signatures: []string{"v/1\x01"}},
	{name: "a PAM image", extensions: []string{".pam"}, signatures: []string{"P7\n"}},
	{name: "a PFM image", extensions: []string{".pfm"}, signatures: []string{"PF\n", "Pf\n"}},
	{name: "a QOI image", extensions: []string{".qoi"}, signatures: []string{"qoif"}},
	{name: "a FITS image", extensions: []string{".fits", ".fts"}, signatures: []string{"SIMPLE  ="}},
	{name: "a NIfTI volume", extensions: []string{".nii", ".nii.gz"}},
	{name: "a microscope's image", extensions: []string{".czi", ".nd2", ".lif", ".svs", ".ndpi"}},
	{name: "a Targa image", extensions: []string{".tga"}},
	{name: "a PCX image", extensions: []string{".pcx"}},
	{name: "an SGI image", extensions: []string{".sgi"}},
	{name: "a DirectDraw surface", extensions: []string{".dds"}},
}

var allFormats = slices.Concat(readableFormats, unreadableFormats)

// identify finds the decoder of a file. The content decides, because files are often saved under a wrong extension.
func identify(path string, file *io.SectionReader) (*format, error) {
	byName := formatByName(path)
	found := formatByContent(file)
	if byName == cameraRaw || (found == nil && byName != nil && byName.signatures == nil) {
		found = byName
	}
	switch {
	case file.Size() == 0:
		return nil, errors.New("the file is empty")
	case found == nil:
		return nil, errors.New("it does not start as any known image format does")
	case found.decode == nil:
		return nil, unsupportedError(found.name)
	}
	return found, nil
}

// formatByName returns the format that a file's extension stands for, or nil.
func formatByName(path string) *format {
	name := strings.ToLower(filepath.Base(path))
	for _, f := range allFormats {
		for _, extension := range f.extensions {
			if strings.HasSuffix(name, extension) {
				return f
			}
		}
	}
	return nil
}

// formatByContent returns the format whose signature a file starts with, or nil.
func formatByContent(file io.ReaderAt) *format {
	start := make([]byte, dicomPreamble+len("DICM"))
	n, _ := file.ReadAt(start, 0) // a shorter file is matched by what it has
	for _, f := range allFormats {
		for _, signature := range f.signatures {
			if hasSignature(start[:n], signature) {
				return f
			}
		}
	}
	return nil
}

func hasSignature(start []byte, signature string) bool {
	if len(start) < len(signature) {
		return false
	}
	for i := range len(signature) {
		if signature[i] != '?' && signature[i] != start[i] {
			return false
		}
	}
	return true
}

// fromStart returns a new buffered reader of the whole file.
func fromStart(file *io.SectionReader) *bufio.Reader {
	return bufio.NewReader(io.NewSectionReader(file, 0, file.Size()))
}

// buffered adapts a standard DecodeConfig function to the header field of a [format].
func buffered(decodeConfig func(io.Reader) (image.Config, error)) func(*io.SectionReader) (image.Config, error) {
	return func(file *io.SectionReader) (image.Config, error) { return decodeConfig(fromStart(file)) }
}

// inMemory adapts a decoder that takes the whole file to the decode field of a [format].
func inMemory(decode func(content []byte) (*Image, error)) func(*io.SectionReader) (*Image, error) {
	return func(file *io.SectionReader) (*Image, error) {
		content := make([]byte, file.Size())
		if _, err := file.ReadAt(content, 0); err != nil {
			return nil, err
		}
		return decode(content)
	}
}
