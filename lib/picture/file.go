package picture

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"sync"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // imaging registers the other formats
)

// MaxPixels is the size of the largest image that [Read] accepts.
const MaxPixels = 64_000_000

// Read decodes a PNG, JPEG, GIF, BMP, TIFF or WebP file, upright by its EXIF tag.
func Read(path string) (*Image, error) { return read(path, true) }

// Size checks a file's header alone, and returns the size that it states, before any EXIF turn.
func Size(path string) (w, h int, err error) {
	m, err := read(path, false)
	if err != nil {
		return 0, 0, err
	}
	return m.W, m.H, nil
}

// read checks the file's header, and goes on to the pixels if whole is set.
func read(path string, whole bool) (*Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	broken := func(err error) error {
		return fmt.Errorf("%s is not a readable image (%w): replace or remove it", path, err)
	}
	header, _, err := image.DecodeConfig(file)
	if err != nil {
		return nil, broken(err)
	}
	if pixels := float64(header.Width) * float64(header.Height); pixels > MaxPixels || pixels == 0 {
		return nil, fmt.Errorf("%s is %d×%d pixels: an image must have from 1 pixel to the limit of %d megapixels",
			path, header.Width, header.Height, MaxPixels/1_000_000)
	}
	if !whole {
		return &Image{W: header.Width, H: header.Height}, nil
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	decoded, err := imaging.Decode(file, imaging.AutoOrientation(true))
	if err != nil {
		return nil, broken(err)
	}
	return From(decoded), nil
}

// PNG encodes m.
func (m *Image) PNG() []byte {
	var file bytes.Buffer
	// Encoding into memory fails only for an empty image, which then has no file.
	_ = encoder.Encode(&file, m.NRGBA())
	return file.Bytes()
}

// DataURI is m as the address of an image in a page.
func (m *Image) DataURI() string {
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(m.PNG())
}

// Without the pool, most of the time for a small image goes to allocating the compressor.
var encoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: &bufferPool{}}

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get() *png.EncoderBuffer {
	buffer, _ := p.pool.Get().(*png.EncoderBuffer)
	return buffer
}

func (p *bufferPool) Put(buffer *png.EncoderBuffer) { p.pool.Put(buffer) }
