package picture

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"iter"
	"os"
	"strconv"
	"strings"
)

// RangeVariable names the environment variable that says which 16-bit samples are black and white, as in "0:4095".
// It applies to every file with more than 8 bits a sample, and samples outside the range are clipped.
//
// Without it, a file is read over the range that it states, or else over 0:65535. If that would leave it with
// little contrast, as when 12-bit samples are stored in 16 bits, it is refused. An image is never stretched by its
// own extremes, because that would erase the differences in brightness between the images of a data set.
const RangeVariable = "CFRLAB_IMAGE_RANGE"

// sampleRange is the 16-bit samples that become levels 0 and 255.
type sampleRange struct{ black, white int }

const maxSample = 1<<16 - 1

var fullRange = sampleRange{black: 0, white: maxSample}

// A file that states no range is refused if all its samples fit in 14 bits, or lie in a band of 12 bits.
// The second is how a CT scan looks once its signed samples have been shifted by 32768.
const (
	darkLimit   = 1 << 14
	narrowLimit = 1 << 12
)

var errRange = errors.New("the range of its 16-bit samples is not known")

// givenRange returns the range in [RangeVariable], or nil if that is not set.
func givenRange() (*sampleRange, error) {
	setting := os.Getenv(RangeVariable)
	if setting == "" {
		return nil, nil
	}
	blackText, whiteText, _ := strings.Cut(setting, ":")
	black, blackErr := strconv.ParseUint(strings.TrimSpace(blackText), 10, 16)
	white, whiteErr := strconv.ParseUint(strings.TrimSpace(whiteText), 10, 16)
	if blackErr != nil || whiteErr != nil || black >= white {
		return nil, fmt.Errorf("%w: %s is %q, and must be two rising numbers from 0 to %d, such as 0:4095",
			errRange, RangeVariable, setting, maxSample)
	}
	return &sampleRange{black: int(black), white: int(white)}, nil
}

// level divides the range into 256 equal parts, and returns the part that holds the sample.
func (r sampleRange) level(sample int) uint8 {
	if r.white-r.black < 255 { // too few samples for every part to have one
		return uint8(min(max((sample-r.black)*255/(r.white-r.black), 0), 255))
	}
	return uint8(min(max((sample-r.black)*256/(r.white-r.black+1), 0), 255))
}

func isDeep(model color.Model) bool {
	return model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model
}

// statedDepth is what a file says about its 16-bit samples. A field is 0 if the file does not say.
type statedDepth struct {
	maxValue        int // Netpbm's maxval: the sample that is white
	significantBits int // PNG's sBIT: the depth of the source that the samples came from
}

// toEightBits is [From] for an image that has just been decoded. It may change the image's samples.
func toEightBits(decoded image.Image, stated statedDepth) (*Image, error) {
	samples, deep := deepSamplesOf(decoded)
	if !deep {
		return From(decoded), nil
	}
	used, err := samples.chooseRange(stated)
	if err != nil {
		return nil, err
	}
	if used != fullRange {
		for offset, sample := range samples.all() {
			samples.pix[offset] = used.level(sample) // the high byte, which From keeps
		}
	}
	return From(decoded), nil
}

// deepSamples is the pixels of a standard image with 16 bits a sample.
type deepSamples struct {
	pix      []uint8
	hasAlpha bool // if so, every fourth sample is alpha
}

func deepSamplesOf(decoded image.Image) (samples deepSamples, deep bool) {
	switch m := decoded.(type) {
	case *image.Gray16:
		return deepSamples{pix: m.Pix}, true
	case *image.RGBA64:
		return deepSamples{pix: m.Pix, hasAlpha: true}, true
	case *image.NRGBA64:
		return deepSamples{pix: m.Pix, hasAlpha: true}, true
	}
	return deepSamples{}, false
}

// all yields the offset and value of each sample but alpha.
func (s deepSamples) all() iter.Seq2[int, int] {
	const pixelBytes, alphaOffset = 8, 6
	return func(yield func(int, int) bool) {
		for offset := 0; offset < len(s.pix); offset += 2 {
			if s.hasAlpha && offset%pixelBytes == alphaOffset {
				continue
			}
			if !yield(offset, int(binary.BigEndian.Uint16(s.pix[offset:]))) {
				return
			}
		}
	}
}

func (s deepSamples) chooseRange(stated statedDepth) (sampleRange, error) {
	given, err := givenRange()
	switch {
	case err != nil:
		return sampleRange{}, err
	case given != nil:
		return *given, nil
	case stated.maxValue != 0 && stated.maxValue != maxSample:
		return sampleRange{white: stated.maxValue}, nil
	}
	lowest, highest := maxSample, 0
	for _, sample := range s.all() {
		lowest = min(lowest, sample)
		highest = max(highest, sample)
		if highest >= darkLimit && highest-lowest >= narrowLimit && stated.significantBits == 0 {
			return fullRange, nil
		}
	}
	// The PNG standard asks writers to scale their samples up to 16 bits. Some set sBIT and do not scale.
	if bits := stated.significantBits; bits != 0 {
		if highest < 1<<bits && !s.scaledFrom(bits) {
			return sampleRange{white: 1<<bits - 1}, nil
		}
		return fullRange, nil
	}
	flatAndBright := lowest == highest && highest >= darkLimit
	if flatAndBright || s.repeatEachByte() {
		return fullRange, nil
	}
	return sampleRange{}, fmt.Errorf("%w: they run only from %d to %d of %d. Set %s to the samples for black and "+
		"white in all your images, such as 0:4095 for 12 bits, or to 0:%d if the image really is so faint",
		errRange, lowest, highest, maxSample, RangeVariable, maxSample)
}

// scaledFrom reports whether every sample is a value of the given depth, shifted or scaled up to 16 bits.
func (s deepSamples) scaledFrom(bits int) bool {
	shift := 16 - bits
	for _, sample := range s.all() {
		original := sample >> shift
		fromScaled := sample - original*maxSample/(1<<bits-1)
		if sample != original<<shift && max(fromScaled, -fromScaled) > 1 {
			return false
		}
	}
	return true
}

// repeatEachByte reports whether both bytes of every sample are equal, as in an 8-bit image saved with 16 bits.
func (s deepSamples) repeatEachByte() bool {
	for offset := range s.all() {
		if s.pix[offset] != s.pix[offset+1] {
			return false
		}
	}
	return true
}
