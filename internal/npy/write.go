package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"unicode/utf8"
)

// Writer writes one array in C order, in as many parts as the caller likes.
type Writer[T Number] struct {
	to      io.Writer
	missing int // the values that the shape still calls for
}

// NewWriter writes the header of an array of the given shape. No shape means a scalar.
func NewWriter[T Number](to io.Writer, shape ...int) (*Writer[T], error) {
	if _, err := to.Write(encodeHeader(typeOf[T](), shape)); err != nil {
		return nil, err
	}
	return &Writer[T]{to: to, missing: product(shape)}, nil
}

// Write appends values.
func (w *Writer[T]) Write(values []T) error {
	if len(values) > w.missing {
		return fmt.Errorf("an array was given %d values more than its shape holds", len(values)-w.missing)
	}
	w.missing -= len(values)
	return binary.Write(w.to, binary.LittleEndian, values)
}

// Close checks that the array is whole. It does not close the underlying writer.
func (w *Writer[T]) Close() error {
	if w.missing > 0 {
		return fmt.Errorf("an array was given %d values fewer than its shape holds", w.missing)
	}
	return nil
}

// Write writes a whole array of the given shape.
func Write[T Number](to io.Writer, values []T, shape ...int) error {
	writer, err := NewWriter[T](to, shape...)
	if err != nil {
		return err
	}
	if err := writer.Write(values); err != nil {
		return err
	}
	return writer.Close()
}

// WriteStrings writes an array of text, which numpy.load reads without allow_pickle.
func WriteStrings(to io.Writer, texts []string, shape ...int) error {
	if len(texts) != product(shape) {
		return fmt.Errorf("%d strings do not fill the shape %s", len(texts), Tuple(shape))
	}
	longest := 1
	for _, text := range texts {
		longest = max(longest, utf8.RuneCountInString(text))
	}
	if _, err := to.Write(encodeHeader(Type{Kind: Text, Size: longest * codePointSize}, shape)); err != nil {
		return err
	}
	for _, text := range texts {
		padded := make([]rune, longest)
		copy(padded, []rune(text))
		if err := binary.Write(to, binary.LittleEndian, padded); err != nil {
			return err
		}
	}
	return nil
}
