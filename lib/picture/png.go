package picture

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"image/png"
	"io"
	"slices"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

func decodePNG(content []byte) (*Image, error) {
	decoded, err := png.Decode(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	chunks := readPNGChunks(content)
	m, err := toEightBits(decoded, statedDepth{significantBits: chunks.significantBits})
	if err != nil {
		return nil, err
	}
	return chunks.orientation().upright(m), nil
}

func revisedPNG(content []byte) bool {
	chunks := readPNGChunks(content)
	return chunks.significantBits != 0 || chunks.orientation().needsTurn()
}

// pngChunks is what we need from the chunks that the standard decoder skips.
type pngChunks struct {
	metadata
	significantBits int // of a 16-bit file that states fewer; else 0
}

func readPNGChunks(content []byte) pngChunks {
	const (
		headerBytes   = 8 // the length and the type
		checksumBytes = 4
		depthOffset   = 8 // in IHDR, after the width and height
	)
	var chunks pngChunks
	deep := false
	rest := content[len(pngSignature):]
	for len(rest) >= headerBytes+checksumBytes {
		length := int64(binary.BigEndian.Uint32(rest))
		if length > int64(len(rest)-headerBytes-checksumBytes) {
			break
		}
		data := rest[headerBytes:][:length]
		switch kind := string(rest[4:headerBytes]); kind {
		case "IHDR":
			deep = len(data) > depthOffset && data[depthOffset] == 16
		case "sBIT":
			if deep {
				chunks.significantBits = significantBits(data)
			}
		case "eXIf":
			chunks.exif = data
		case "tEXt", "zTXt", "iTXt":
			chunks.readText(kind, data)
		}
		rest = rest[headerBytes+length+checksumBytes:]
	}
	return chunks
}

// significantBits returns the depth of the deepest colour channel in an sBIT chunk, or 0 if that is all 16 bits.
func significantBits(depths []byte) int {
	if len(depths) == 0 {
		return 0
	}
	if hasAlpha := len(depths)%2 == 0; hasAlpha {
		depths = depths[:len(depths)-1]
	}
	if bits := int(slices.Max(depths)); bits < 16 {
		return bits
	}
	return 0
}

// readText takes the metadata from a text chunk, if it has any.
func (c *pngChunks) readText(kind string, data []byte) {
	keyword, rest, _ := bytes.Cut(data, []byte{0})
	switch string(keyword) {
	case "XML:com.adobe.xmp":
		c.xmp = pngText(kind, rest)
	case "Raw profile type exif":
		// ImageMagick writes a name and a length, and then the EXIF data in lines of hexadecimal.
		const leadingFields = 2
		fields := bytes.Fields(pngText(kind, rest))
		if c.exif == nil && len(fields) > leadingFields {
			c.exif, _ = hex.AppendDecode(nil, bytes.Join(fields[leadingFields:], nil))
		}
	}
}

// pngText returns the text of a chunk, given what follows its keyword.
func pngText(kind string, data []byte) []byte {
	const maxTextBytes = 1 << 20
	if kind == "tEXt" || len(data) < 2 {
		return data
	}
	text := data[1:] // zTXt has one byte for the compression method
	if kind == "iTXt" {
		// A compression flag and method come first, then a language and a translated keyword.
		parts := bytes.SplitN(data[2:], []byte{0}, 3)
		text = parts[len(parts)-1]
		if data[0] == 0 {
			return text
		}
	}
	inflated, err := zlib.NewReader(bytes.NewReader(text))
	if err != nil {
		return nil
	}
	text, _ = io.ReadAll(io.LimitReader(inflated, maxTextBytes))
	return text
}
