package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/jpeg"
	"io"
	"iter"
)

// The second bytes of the JPEG markers that we look at. The first is always markerPrefix.
const (
	markerPrefix          = 0xff
	markerBaseline        = 0xc0 // SOF0
	markerProgressive     = 0xc2 // SOF2
	markerLossless        = 0xc3 // SOF3
	markerHuffmanTables   = 0xc4 // DHT
	markerFirstArithmetic = 0xc9 // SOF9
	markerLastArithmetic  = 0xcf // SOF15
	markerFirstRestart    = 0xd0 // RST0
	markerLastRestart     = 0xd7 // RST7
	markerStartOfImage    = 0xd8 // SOI
	markerEndOfImage      = 0xd9 // EOI
	markerScan            = 0xda // SOS
	markerRestartInterval = 0xdd // DRI
	markerMetadata        = 0xe1 // APP1
	markerJPEGLS          = 0xf7 // SOF55
)

const xmpPrefix = "http://ns.adobe.com/xap/1.0/\x00"

func jpegHeader(file *io.SectionReader) (image.Config, error) {
	header, err := jpeg.DecodeConfig(fromStart(file))
	if err != nil {
		const maxHeaderBytes = 16 << 20
		content, _ := io.ReadAll(io.LimitReader(fromStart(file), maxHeaderBytes))
		return header, nameJPEGVariant(content, err)
	}
	return header, nil
}

func decodeJPEG(content []byte) (*Image, error) {
	decoded, err := jpeg.Decode(bytes.NewReader(content))
	if err != nil {
		decoded, err = decodeWithoutRestarts(content, err)
	}
	if err != nil {
		return nil, nameJPEGVariant(content, err)
	}
	return jpegMetadata(content).orientation().upright(From(decoded)), nil
}

// nameJPEGVariant replaces the standard decoder's error if the file is of a valid kind that it lacks.
func nameJPEGVariant(content []byte, err error) error {
	for s := range jpegHeaderSegments(content) {
		switch {
		case s.marker == markerLossless:
			return unsupportedError("a lossless JPEG")
		case s.marker == markerJPEGLS:
			return unsupportedError("a JPEG-LS image")
		case markerFirstArithmetic <= s.marker && s.marker <= markerLastArithmetic:
			return unsupportedError("a JPEG with arithmetic coding")
		case s.isFrame() && len(s.payload) > 0 && s.payload[0] == 12:
			return unsupportedError("a JPEG with 12-bit samples")
		}
	}
	if feature, is := errors.AsType[jpeg.UnsupportedError](err); is {
		return unsupportedError("a JPEG of a rare kind (" + string(feature) + ")")
	}
	return err
}

// revisedJPEG reports the files for which version 1 missed the orientation or did not interpolate chroma.
// It interpolated only 4:2:0 and 4:2:2, and only if it did not turn the image. It saw only EXIF in the first APP1.
func revisedJPEG(content []byte) bool {
	var frame jpegFrame
	var firstMetadata []byte
	for s := range jpegHeaderSegments(content) {
		if s.isFrame() {
			frame = parseFrame(s.payload)
		}
		if s.marker == markerMetadata && firstMetadata == nil {
			firstMetadata = s.payload
		}
	}
	across, down := frame.chromaSubsampling()
	if across == 1 && down == 2 {
		return true
	}
	wanted := jpegMetadata(content).orientation()
	seen := metadata{exif: firstMetadata}.orientation()
	return wanted.needsTurn() && (across == 2 || seen != wanted)
}

func jpegMetadata(content []byte) metadata {
	var found metadata
	for s := range jpegHeaderSegments(content) {
		switch {
		case s.marker != markerMetadata:
		case found.exif == nil && bytes.HasPrefix(s.payload, []byte(exifPrefix)):
			found.exif = s.payload
		case bytes.HasPrefix(s.payload, []byte(xmpPrefix)):
			found.xmp = s.payload
		}
	}
	return found
}

// jpegSegment is a marker and the bytes that its length covers.
type jpegSegment struct {
	marker     byte
	payload    []byte
	start, end int // in the file, with the marker
}

func (s jpegSegment) isFrame() bool {
	return markerBaseline <= s.marker && s.marker <= markerProgressive
}

func isRestart(marker byte) bool { return markerFirstRestart <= marker && marker <= markerLastRestart }

// jpegSegments yields the segments of a file, up to the end of its image. It passes over the coded data of scans.
func jpegSegments(content []byte) iter.Seq[jpegSegment] {
	const markerBytes, lengthBytes = 2, 2
	return func(yield func(jpegSegment) bool) {
		for at := markerBytes; at+markerBytes <= len(content); {
			marker := content[at+1]
			if content[at] != markerPrefix || marker == 0 || marker == markerPrefix || isRestart(marker) {
				at++
				continue
			}
			if marker == markerEndOfImage {
				yield(jpegSegment{marker: marker, start: at, end: at + markerBytes})
				return
			}
			payloadStart := at + markerBytes + lengthBytes
			if payloadStart > len(content) {
				return
			}
			end := at + markerBytes + int(binary.BigEndian.Uint16(content[at+markerBytes:]))
			if end < payloadStart || end > len(content) {
				return
			}
			if !yield(jpegSegment{marker: marker, payload: content[payloadStart:end], start: at, end: end}) {
				return
			}
			at = end
		}
	}
}

// jpegHeaderSegments yields the segments before the first scan.
func jpegHeaderSegments(content []byte) iter.Seq[jpegSegment] {
	return func(yield func(jpegSegment) bool) {
		for s := range jpegSegments(content) {
			if s.marker == markerScan || !yield(s) {
				return
			}
		}
	}
}

// jpegFrame is the size and the components of an image. The first component is luma.
type jpegFrame struct {
	width, height int
	components    []jpegComponent
}

// jpegComponent has across×down blocks of 8×8 samples in each minimum coded unit.
type jpegComponent struct {
	id           byte
	across, down int
}

func parseFrame(payload []byte) jpegFrame {
	const fixedBytes, componentBytes = 6, 3
	if len(payload) < fixedBytes {
		return jpegFrame{}
	}
	frame := jpegFrame{
		height: int(binary.BigEndian.Uint16(payload[1:])),
		width:  int(binary.BigEndian.Uint16(payload[3:])),
	}
	for rest := payload[fixedBytes:]; len(rest) >= componentBytes; rest = rest[componentBytes:] {
		component := jpegComponent{id: rest[0], across: int(rest[1] >> 4), down: int(rest[1] & 15)}
		frame.components = append(frame.components, component)
	}
	return frame
}

// chromaSubsampling returns how many luma samples there are to one of chroma, along each axis.
func (f jpegFrame) chromaSubsampling() (across, down int) {
	if len(f.components) != 3 {
		return 1, 1
	}
	luma, chroma := f.components[0], f.components[1]
	return luma.across / max(chroma.across, 1), luma.down / max(chroma.down, 1)
}
