package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// Number is the Go types that values are read as and written from.
type Number interface {
	uint8 | int32 | int64 | float32 | float64
}

// Kind is NumPy's letter for a kind of value.
type Kind byte

// The kinds that can be read.
const (
	Bool     Kind = 'b'
	Signed   Kind = 'i'
	Unsigned Kind = 'u'
	Float    Kind = 'f'
	Text     Kind = 'U' // UTF-32, padded with zeros to one length
)

// codePointSize is the number of bytes in a character of [Text].
const codePointSize = 4

// Type is a NumPy dtype.
type Type struct {
	Kind      Kind
	Size      int // the bytes in one value
	BigEndian bool
}

var numberSizes = map[Kind][]int{Bool: {1}, Signed: {1, 2, 4, 8}, Unsigned: {1, 2, 4, 8}, Float: {2, 4, 8}}

// descrPattern matches a byte order, a kind and a size, as in "<f4".
var descrPattern = regexp.MustCompile(`^([<>|=]?)([biufU])([1-9]\d{0,6})$`)

func parseType(descr string) (Type, error) {
	if descr == "|O" {
		return Type{}, errors.New("it holds pickled Python objects, such as a dict or arrays of unequal sizes")
	}
	unknown := fmt.Errorf("its values are of the type %q, and not real numbers of up to 64 bits", descr)
	parts := descrPattern.FindStringSubmatch(descr)
	if parts == nil {
		return Type{}, unknown
	}
	size, _ := strconv.Atoi(parts[3]) // the pattern admits only a short number
	parsed := Type{Kind: Kind(parts[2][0]), Size: size, BigEndian: parts[1] == ">"}
	if parsed.Kind == Text {
		parsed.Size *= codePointSize
	} else if !slices.Contains(numberSizes[parsed.Kind], size) {
		return Type{}, unknown
	}
	return parsed, nil
}

// descr is the little-endian type as a header spells it.
func (t Type) descr() string {
	switch {
	case t.Kind == Text:
		return fmt.Sprintf("<U%d", t.Size/codePointSize)
	case t.Size == 1:
		return fmt.Sprintf("|%c1", t.Kind)
	}
	return fmt.Sprintf("<%c%d", t.Kind, t.Size)
}

// String is NumPy's name for the type, such as "float32".
func (t Type) String() string {
	name := map[Kind]string{Bool: "bool", Signed: "int", Unsigned: "uint", Float: "float", Text: "text"}[t.Kind]
	if t.Kind == Bool || t.Kind == Text {
		return name
	}
	return name + strconv.Itoa(8*t.Size)
}

func typeOf[T Number]() Type {
	var value T
	found := Type{Kind: Signed, Size: binary.Size(value)}
	switch any(value).(type) {
	case uint8:
		found.Kind = Unsigned
	case float32, float64:
		found.Kind = Float
	}
	return found
}

// decode converts values of type t to T. It overwrites data if that is big-endian.
func decode[T Number](t Type, data []byte) []T {
	if t.BigEndian {
		for value := range slices.Chunk(data, t.Size) {
			slices.Reverse(value)
		}
	}
	values := make([]T, len(data)/t.Size)
	if t.Kind == Float && t.Size == 2 {
		halves := allHalves()
		for i := range values {
			values[i] = T(halves[binary.LittleEndian.Uint16(data[2*i:])])
		}
		return values
	}
	if t.Kind == Float && t.Size == 4 {
		for i := range values {
			values[i] = T(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i : 4*i+4])))
		}
		return values
	}
	for i := range values {
		bits := littleEndian(data[i*t.Size:], t.Size)
		switch t.Kind {
		case Float:
			values[i] = T(math.Float64frombits(bits))
		case Signed:
			unused := 64 - 8*t.Size
			values[i] = T(int64(bits<<unused) >> unused) // the shift back copies the sign bit
		default:
			values[i] = T(bits)
		}
	}
	return values
}

// littleEndian returns the first size bytes of data as an unsigned integer.
func littleEndian(data []byte, size int) uint64 {
	switch size {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(data))
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	}
	return binary.LittleEndian.Uint64(data)
}

// allHalves has the value of every float16, by its bits. Looking one up is far quicker than decoding it.
var allHalves = sync.OnceValue(func() *[1 << 16]float32 {
	var values [1 << 16]float32
	for bits := range values {
		values[bits] = float32(halfPrecision(uint16(bits)))
	}
	return &values
})

// halfPrecision decodes an IEEE float16: a sign, 5 bits of exponent and 10 bits of fraction.
func halfPrecision(bits uint16) float64 {
	const fractionBits, bias, maxExponent = 10, 15, 31
	sign := 1 - 2*float64(bits>>15)
	exponent := int(bits >> fractionBits & maxExponent)
	fraction := float64(bits%(1<<fractionBits)) / (1 << fractionBits)
	switch {
	case exponent == 0: // zero or subnormal
		return sign * math.Ldexp(fraction, 1-bias)
	case exponent < maxExponent:
		return sign * math.Ldexp(1+fraction, exponent-bias)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}
