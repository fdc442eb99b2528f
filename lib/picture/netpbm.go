package picture

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"strings"
)

// netpbmFile is a PBM, PGM or PPM file whose header has been read.
type netpbmFile struct {
	in            *bufio.Reader
	width, height int
	channels      int
	maxValue      int
	plain         bool // samples are decimal text, not bytes
	bitmap        bool // a sample is one bit, and 1 is black
}

func readNetpbmHeader(in *bufio.Reader) (*netpbmFile, error) {
	var magic [2]byte
	if _, err := io.ReadFull(in, magic[:]); err != nil {
		return nil, err
	}
	kind := magic[1]
	f := &netpbmFile{in: in, channels: 1, maxValue: 1, plain: kind <= '3', bitmap: kind == '1' || kind == '4'}
	if kind == '3' || kind == '6' {
		f.channels = 3
	}
	fields := []*int{&f.width, &f.height}
	if !f.bitmap {
		fields = append(fields, &f.maxValue)
	}
	for _, field := range fields {
		value, err := f.number()
		if err != nil {
			return nil, err
		}
		*field = value
	}
	if f.maxValue < 1 || f.maxValue > maxSample {
		return nil, fmt.Errorf("its maxval is %d, and must be from 1 to %d", f.maxValue, maxSample)
	}
	return f, nil
}

func (f *netpbmFile) deep() bool { return f.maxValue > 255 }

func netpbmConfig(in io.Reader) (image.Config, error) {
	f, err := readNetpbmHeader(bufio.NewReader(in))
	if err != nil {
		return image.Config{}, err
	}
	header := image.Config{ColorModel: color.RGBAModel, Width: f.width, Height: f.height}
	if f.deep() {
		header.ColorModel = color.RGBA64Model
	}
	return header, nil
}

func decodeNetpbm(file *io.SectionReader) (*Image, error) {
	f, err := readNetpbmHeader(fromStart(file))
	if err != nil {
		return nil, err
	}
	if f.deep() {
		return f.decodeDeep()
	}
	var levels [256]uint8
	for sample := range f.maxValue + 1 {
		levels[sample] = uint8(math.RoundToEven(float64(sample) / float64(f.maxValue) * 255))
	}
	if f.bitmap {
		levels = [256]uint8{0: 255, 1: 0}
	}
	m := New(f.width, f.height)
	err = f.eachPixel(func(i int, r, g, b uint16) {
		*(*[3]uint8)(m.Pix[3*i:]) = [3]uint8{levels[r], levels[g], levels[b]}
	})
	return m, err
}

func (f *netpbmFile) decodeDeep() (*Image, error) {
	deep := image.NewRGBA64(image.Rect(0, 0, f.width, f.height))
	err := f.eachPixel(func(i int, r, g, b uint16) {
		deep.SetRGBA64(i%f.width, i/f.width, color.RGBA64{R: r, G: g, B: b, A: maxSample})
	})
	if err != nil {
		return nil, err
	}
	return toEightBits(deep, statedDepth{maxValue: f.maxValue})
}

// eachPixel reads the pixels in order. Grey gives three equal samples.
func (f *netpbmFile) eachPixel(visit func(i int, r, g, b uint16)) error {
	samples := make([]uint16, f.width*f.channels)
	raw := make([]byte, 2*len(samples))
	step := f.channels / 3 // from one colour's sample to the next
	for y := range f.height {
		var err error
		if f.plain {
			err = f.readPlainRow(samples)
		} else {
			err = f.readRawRow(samples, raw)
		}
		if err != nil {
			return err
		}
		for x := range f.width {
			pixel := samples[x*f.channels:]
			visit(y*f.width+x, pixel[0], pixel[step], pixel[2*step])
		}
	}
	return nil
}

var errAboveMaxValue = errors.New("a sample is above the file's maxval")

func (f *netpbmFile) readRawRow(samples []uint16, buffer []byte) error {
	length := len(samples)
	if f.bitmap {
		length = (length + 7) / 8
	} else if f.deep() {
		length *= 2
	}
	if _, err := io.ReadFull(f.in, buffer[:length]); err != nil {
		return io.ErrUnexpectedEOF
	}
	for i := range samples {
		switch {
		case f.bitmap:
			samples[i] = uint16(buffer[i/8] >> (7 - i%8) & 1)
		case f.deep():
			samples[i] = binary.BigEndian.Uint16(buffer[2*i:])
		default:
			samples[i] = uint16(buffer[i])
		}
		if int(samples[i]) > f.maxValue {
			return errAboveMaxValue
		}
	}
	return nil
}

func (f *netpbmFile) readPlainRow(samples []uint16) error {
	next := f.number
	if f.bitmap {
		next = f.firstDigit // the bits of a plain PBM need no spaces between them
	}
	for i := range samples {
		sample, err := next()
		if err != nil {
			return err
		}
		if sample > f.maxValue {
			return errAboveMaxValue
		}
		samples[i] = uint16(sample)
	}
	return nil
}

// number reads a decimal number, and the one white space character that ends it.
func (f *netpbmFile) number() (int, error) {
	value, err := f.firstDigit()
	if err != nil {
		return 0, err
	}
	for value < math.MaxInt32/10 {
		c, err := f.character()
		if errors.Is(err, io.EOF) || isSpace(c) {
			return value, nil
		}
		digit, err := digitValue(c, err)
		if err != nil {
			return 0, err
		}
		value = 10*value + digit
	}
	return 0, errors.New("a number is too large")
}

// firstDigit reads a digit that may follow white space.
func (f *netpbmFile) firstDigit() (int, error) {
	for {
		c, err := f.character()
		if err != nil || !isSpace(c) {
			return digitValue(c, err)
		}
	}
}

// character reads a byte of text. A comment, from "#" to the end of its line, counts as that line's end.
func (f *netpbmFile) character() (byte, error) {
	c, err := f.in.ReadByte()
	if c == '#' {
		for err == nil && c != '\n' && c != '\r' {
			c, err = f.in.ReadByte()
		}
	}
	return c, err
}

func digitValue(c byte, readErr error) (int, error) {
	if readErr != nil {
		return 0, io.ErrUnexpectedEOF
	}
	if c < '0' || c > '9' {
		return 0, fmt.Errorf("it has %q where a number should be", c)
	}
	return int(c - '0'), nil
}

func isSpace(c byte) bool { return strings.IndexByte(" \t\n\v\f\r", c) >= 0 }
