package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/draw"
	"iter"
	"slices"

	"golang.org/x/image/webp"
)

// The layout of a WebP file, from RFC 9649.
const (
	webpHeaderBytes  = 12 // "RIFF", a length and "WEBP"
	chunkHeaderBytes = 8  // a type and a length
	frameHeaderBytes = 16 // in ANMF: x/2, y/2, width-1 and height-1 in 3 bytes each, a duration and flags
	webpAlphaFlag    = 0x10
)

func decodeWebP(content []byte) (*Image, error) {
	chunks := readWebPChunks(content)
	var m *Image
	var err error
	if chunks.firstFrame == nil {
		m, err = decodeStillWebP(content)
	} else {
		m, err = decodeFirstFrame(content, chunks.firstFrame)
	}
	if err != nil {
		return nil, err
	}
	return chunks.orientation().upright(m), nil
}

func decodeStillWebP(content []byte) (*Image, error) {
	decoded, err := webp.Decode(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	switch decoded := decoded.(type) {
	case *image.YCbCr:
		return fromVideoYCbCr(decoded), nil
	case *image.NYCbCrA:
		m := fromVideoYCbCr(&decoded.YCbCr)
		if !decoded.Opaque() {
			m.Alpha = decoded.A
		}
		return m, nil
	}
	return From(decoded), nil
}

// decodeFirstFrame draws the first frame of an animation on a transparent canvas.
// The library reads only still images, so the frame's chunks are wrapped as one.
func decodeFirstFrame(content, frameData []byte) (*Image, error) {
	canvas, err := webp.DecodeConfig(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	header, frameChunks := frameData[:frameHeaderBytes], frameData[frameHeaderBytes:]
	field := func(i int) int { return int(binary.LittleEndian.Uint32(header[3*i:]) & 0xffffff) }
	box := image.Rect(0, 0, field(2)+1, field(3)+1).Add(image.Pt(2*field(0), 2*field(1)))
	whole := image.Rect(0, 0, canvas.Width, canvas.Height)
	if !box.In(whole) {
		return nil, errors.New("the first frame lies outside the canvas")
	}

	extendedHeader := slices.Concat([]byte{0, 0, 0, 0}, header[6:12]) // flags, and the frame's size
	if bytes.HasPrefix(frameChunks, []byte("ALPH")) {
		extendedHeader[0] = webpAlphaFlag
	}
	still := riffChunk("RIFF", slices.Concat([]byte("WEBP"), riffChunk("VP8X", extendedHeader), frameChunks))
	frame, err := decodeStillWebP(still)
	if err != nil {
		return nil, err
	}
	drawn := image.NewNRGBA(whole)
	draw.Draw(drawn, box, frame.NRGBA(), image.Point{}, draw.Src)
	return From(drawn), nil
}

func riffChunk(kind string, data []byte) []byte {
	header := binary.LittleEndian.AppendUint32([]byte(kind), uint32(len(data)))
	return slices.Concat(header, data, make([]byte, len(data)%2))
}

func revisedWebP(content []byte) bool {
	chunks := readWebPChunks(content)
	return chunks.lossy || chunks.orientation().needsTurn()
}

// webpChunks is what we need from the chunks of a file, beside its pixels.
type webpChunks struct {
	metadata
	lossy      bool
	firstFrame []byte // nil unless the file is an animation
}

func readWebPChunks(content []byte) webpChunks {
	var chunks webpChunks
	for kind, data := range riffChunks(content[webpHeaderBytes:]) {
		switch kind {
		case "VP8 ":
			chunks.lossy = true
		case "ANMF":
			if chunks.firstFrame == nil && len(data) > frameHeaderBytes {
				chunks.firstFrame = data
			}
		case "EXIF":
			chunks.exif = data
		case "XMP ":
			chunks.xmp = data
		}
	}
	return chunks
}

// riffChunks yields the type and data of each whole chunk. Data of odd length is followed by a byte of padding.
func riffChunks(rest []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for len(rest) >= chunkHeaderBytes {
			end := chunkHeaderBytes + int64(binary.LittleEndian.Uint32(rest[4:]))
			if end > int64(len(rest)) || !yield(string(rest[:4]), rest[chunkHeaderBytes:end]) {
				return
			}
			rest = rest[min(end+end%2, int64(len(rest))):]
		}
	}
}
