// Package npy reads and writes NumPy's .npy and .npz files, a few rows at a time.
// A row is all the values that share a first index, such as one image of an N × H × W × 3 array.
//
// The Go libraries for the format cannot start at a given row or write an array in parts, and so
// hold it all in memory. Read array.go first.
package npy

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"
	"unsafe"
)

// Array is an open array. Its rows may be read concurrently, and in any order.
type Array struct {
	// Name says where the array is, for messages: "a.npy", or "mu in stats.npz".
	Name  string
	Type  Type
	Shape []int

	data   io.ReaderAt // the values in C order, from offset 0
	closer io.Closer   // nil if the data belongs to an archive
}

// Open opens a .npy file. An array in Fortran order is first copied to temporary space in C order.
func Open(ctx context.Context, path string) (*Array, error) {
	file, size, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	return newArray(ctx, path, io.NewSectionReader(file, 0, size), file)
}

// openRegular refuses a pipe before it opens one, since that would wait for a writer.
func openRegular(path string) (file *os.File, size int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is a folder, a pipe or a device, not a regular file", path)
	}
	file, err = os.Open(path)
	return file, info.Size(), err
}

// Describe returns the type and the shape of a .npy file, and reads none of its values.
// Like [Open], it fails if the file is cut short.
func Describe(path string) (Type, []int, error) {
	file, size, err := openRegular(path)
	if err != nil {
		return Type{}, nil, err
	}
	defer func() { _ = file.Close() }()
	head, err := checkedHeader(path, io.NewSectionReader(file, 0, size))
	return head.valueType, head.shape, err
}

// checkedHeader reads the header of content, and checks that all the values follow it.
func checkedHeader(name string, content *io.SectionReader) (header, error) {
	head, err := readHeader(content)
	if err != nil {
		return head, fmt.Errorf("%s is not a readable .npy array: %w", name, err)
	}
	if !head.fitsIn(content.Size() - head.length) {
		return head, fmt.Errorf("%s is cut short: it is too small for %s", name,
			&Array{Type: head.valueType, Shape: head.shape})
	}
	return head, nil
}

// newArray reads the header of content. It takes over closer, also when it fails.
func newArray(ctx context.Context, name string, content *io.SectionReader, closer io.Closer) (*Array, error) {
	head, err := checkedHeader(name, content)
	array := &Array{Name: name, Type: head.valueType, Shape: head.shape, closer: closer}
	if err != nil {
		array.Close()
		return nil, err
	}
	array.data = io.NewSectionReader(content, head.length, content.Size()-head.length)
	if !head.fortranOrder {
		return array, nil
	}
	defer array.Close()
	return inCOrder(ctx, array)
}

// Close releases the array's file.
func (a *Array) Close() {
	if a.closer != nil {
		_ = a.closer.Close() // nothing was written that must be kept
	}
}

// String describes the array as NumPy would, as in "float32 of shape (6, 4)".
func (a *Array) String() string { return fmt.Sprintf("%s of shape %s", a.Type, Tuple(a.Shape)) }

// Len is the number of rows. A scalar has one.
func (a *Array) Len() int {
	if len(a.Shape) == 0 {
		return 1
	}
	return a.Shape[0]
}

// RowSize is the number of values in a row.
func (a *Array) RowSize() int {
	if len(a.Shape) == 0 {
		return 1
	}
	return product(a.Shape[1:])
}

func product(shape []int) int {
	count := 1
	for _, size := range shape {
		count *= size
	}
	return count
}

// Bytes returns n rows from row first on, in C order and not decoded.
func (a *Array) Bytes(first, n int) ([]byte, error) {
	if first < 0 || n < 0 || first+n > a.Len() {
		return nil, fmt.Errorf("%s has %d rows, and no rows %d to %d", a.Name, a.Len(), first+1, first+n)
	}
	data := make([]byte, n*a.RowSize()*a.Type.Size)
	if err := a.readAt(data, first); err != nil {
		return nil, err
	}
	return data, nil
}

// readAt fills data from the start of row first on.
func (a *Array) readAt(data []byte, first int) error {
	rowBytes := a.RowSize() * a.Type.Size
	if read, err := a.data.ReadAt(data, int64(first)*int64(rowBytes)); read < len(data) {
		return fmt.Errorf("cannot read %s: %w", a.Name, err)
	}
	return nil
}

// Rows returns n rows from row first on, in C order. It converts each value to T as Go's conversions do.
func Rows[T Number](a *Array, first, n int) ([]T, error) {
	if a.Type.Kind == Text {
		return nil, fmt.Errorf("%s holds text, not numbers", a.Name)
	}
	data, err := a.Bytes(first, n)
	if err != nil {
		return nil, err
	}
	return decode[T](a.Type, data), nil
}

// ReadRows is [Rows] into a slice of the caller's, which holds a whole number of rows.
// Values that are stored as T are read straight into it.
func ReadRows[T Number](a *Array, first int, into []T) error {
	littleEndianMachine := binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	if a.Type != typeOf[T]() || !littleEndianMachine {
		values, err := Rows[T](a, first, len(into)/max(a.RowSize(), 1))
		copy(into, values)
		return err
	}
	data := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(into))), len(into)*a.Type.Size)
	return a.readAt(data, first)
}

// All is [Rows] for the whole array.
func All[T Number](a *Array) ([]T, error) { return Rows[T](a, 0, a.Len()) }

// Strings returns all the values of an array of text.
func (a *Array) Strings() ([]string, error) {
	if a.Type.Kind != Text {
		return nil, fmt.Errorf("%s holds numbers, not text", a.Name)
	}
	data, err := a.Bytes(0, a.Len())
	if err != nil {
		return nil, err
	}
	codePoint := Type{Kind: Signed, Size: codePointSize, BigEndian: a.Type.BigEndian}
	var texts []string
	for start := 0; start < len(data); start += a.Type.Size {
		padded := string(decode[rune](codePoint, data[start:][:a.Type.Size]))
		texts = append(texts, strings.TrimRight(padded, "\x00"))
	}
	return texts, nil
}
