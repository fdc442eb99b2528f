package picture

import (
	"bytes"
	"encoding/base64"
	"image/png"
	"sync"
)

// PNG encodes m.
func (m *Image) PNG() []byte {
	var file bytes.Buffer
	// Encoding into memory fails only for an empty image, which then has no file.
	_ = encoder.Encode(&file, m.NRGBA())
	return file.Bytes()
}

// DataURI returns m as a "data:" URI of a PNG file, for the src attribute of an HTML image.
func (m *Image) DataURI() string {
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(m.PNG())
}

// encoder reuses its buffers, because allocating a compressor would take most of the time for a small image.
var encoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: &bufferPool{}}

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get() *png.EncoderBuffer {
	buffer, _ := p.pool.Get().(*png.EncoderBuffer)
	return buffer
}

func (p *bufferPool) Put(buffer *png.EncoderBuffer) { p.pool.Put(buffer) }
