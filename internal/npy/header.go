package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A .npy file is the magic, two bytes of version, the length of a Python dict, that dict, and the values.
const magic = "\x93NUMPY"

// maxDictLength is far more than the dict of any array of plain numbers needs.
const maxDictLength = 1 << 16

// alignment is what NumPy pads the length of a header to a multiple of.
const alignment = 64

type header struct {
	valueType    Type
	shape        []int
	fortranOrder bool
	length       int64 // the offset of the first value
}

var (
	descrField = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([^'"]*)['"]`)
	orderField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

var errCutHeader = errors.New("its header is cut short")

func readHeader(from io.Reader) (header, error) {
	start := make([]byte, len(magic)+2)
	if _, err := io.ReadFull(from, start); err != nil || string(start[:len(magic)]) != magic {
		return header{}, errors.New("it does not start as the files of numpy.save do")
	}
	// Version 1 gives the dict's length in two bytes, and versions 2 and 3 in four.
	lengthSize := 4
	if majorVersion := start[len(magic)]; majorVersion == 1 {
		lengthSize = 2
	}
	var lengthBytes [4]byte
	if _, err := io.ReadFull(from, lengthBytes[:lengthSize]); err != nil {
		return header{}, errCutHeader
	}
	dictLength := binary.LittleEndian.Uint32(lengthBytes[:])
	if dictLength > maxDictLength {
		return header{}, fmt.Errorf("its header is past the limit of %d bytes", maxDictLength)
	}
	dict := make([]byte, dictLength)
	if _, err := io.ReadFull(from, dict); err != nil {
		return header{}, errCutHeader
	}
	head, err := parseDict(string(dict))
	head.length = int64(len(start) + lengthSize + len(dict))
	return head, err
}

func parseDict(dict string) (header, error) {
	order := orderField.FindStringSubmatch(dict)
	shape := shapeField.FindStringSubmatch(dict)
	if order == nil || shape == nil {
		return header{}, errors.New("its header gives no order or no shape")
	}
	descr := descrField.FindStringSubmatch(dict)
	if descr == nil {
		return header{}, errors.New("it holds records with named fields, not plain numbers")
	}
	valueType, err := parseType(descr[1])
	if err != nil {
		return header{}, err
	}
	head := header{valueType: valueType, fortranOrder: order[1] == "True"}
	for field := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		size, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 5L for 5
		if err != nil || size < 0 {
			return header{}, fmt.Errorf("its shape (%s) is not a list of sizes", shape[1])
		}
		head.shape = append(head.shape, size)
	}
	return head, nil
}

// fitsIn reports whether the values take at most the given bytes. It counts in floats, which cannot overflow.
func (h header) fitsIn(available int64) bool {
	needed := float64(h.valueType.Size)
	for _, size := range h.shape {
		needed *= float64(max(size, 1))
	}
	if slices.Contains(h.shape, 0) {
		const maxEmptyShape = 1 << 40 // keeps the products of an empty array's other sizes within an int
		return needed <= maxEmptyShape
	}
	return needed <= float64(available)
}

// encodeHeader returns a header of version 1 for an array in C order.
func encodeHeader(valueType Type, shape []int) []byte {
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", valueType.descr(), Tuple(shape))
	const start = magic + "\x01\x00"
	unpadded := len(start) + 2 + len(dict) + len("\n")
	dict += strings.Repeat(" ", alignment-unpadded%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(start), uint16(len(dict))), dict...)
}

// Tuple formats a shape as Python does.
func Tuple(shape []int) string {
	var sizes []string
	for _, size := range shape {
		sizes = append(sizes, strconv.Itoa(size))
	}
	if len(sizes) == 1 {
		return "(" + sizes[0] + ",)"
	}
	return "(" + strings.Join(sizes, ", ") + ")"
}
