// Package npy reads and writes NumPy's .npy and .npz files, a few rows at a time.
// A row is all the values that share a first index, such as one image of an N × H × W × 3 array.
//
// The Go libraries for the format cannot start at a given row or write an array in parts, and so
// hold it all in memory. Read array.go first.
package npy

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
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

// newArray reads the header of content. It takes over closer, also when it fails.
func newArray(ctx context.Context, name string, content *io.SectionReader, closer io.Closer) (*Array, error) {
	array := &Array{Name: name, closer: closer}
	head, err := readHeader(content)
	if err != nil {
		array.Close()
		return nil, fmt.Errorf("%s is not a readable .npy array: %w", name, err)
	}
	array.Type, array.Shape = head.valueType, head.shape
	available := content.Size() - head.length
	if !head.fitsIn(available) {
		array.Close()
		return nil, fmt.Errorf("%s is cut short: it is too small for %s", name, array)
	}
	array.data = io.NewSectionReader(content, head.length, available)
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
func (a *Array) String() string { return fmt.Sprintf("%s of shape %s", a.Type, tuple(a.Shape)) }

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
	rowBytes := a.RowSize() * a.Type.Size
	data := make([]byte, n*rowBytes)
	read, err := a.data.ReadAt(data, int64(first)*int64(rowBytes))
	if read < len(data) {
		return nil, fmt.Errorf("cannot read %s: %w", a.Name, err)
	}
	return data, nil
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
