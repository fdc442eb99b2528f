package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLineBytes bounds the memory that one row of a stream may take.
const maxLineBytes = 16 << 20

var (
	errNotText = errors.New("it is not UTF-8 text: save it as that (in a spreadsheet, as CSV UTF-8)")
	newlines   = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

func decoder() transform.Transformer { return unicode.BOMOverride(encoding.UTF8Validator) }

// Decode turns a file of UTF-8, or of UTF-16 with a byte-order mark, into text with plain newlines.
func Decode(file string) (string, error) {
	text, _, err := transform.String(decoder(), file)
	if err != nil || strings.ContainsRune(text, 0) {
		return "", errNotText
	}
	return newlines.Replace(text), nil
}

// Lines reads a text file a line at a time, in the encodings of [Decode].
type Lines struct {
	scanner  *bufio.Scanner
	maxBytes int
}

// NewLines returns the lines of file. A line past 16 MiB is an error.
func NewLines(file io.Reader) *Lines {
	return newLines(transform.NewReader(file, decoder()), maxLineBytes)
}

func newLines(text io.Reader, maxBytes int) *Lines {
	const firstBuffer = 64 << 10
	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, min(firstBuffer, maxBytes)), maxBytes)
	scanner.Split(splitLines)
	return &Lines{scanner: scanner, maxBytes: maxBytes}
}

// Next returns the next line without its ending, or io.EOF. The bytes are valid until the next call.
func (l *Lines) Next() ([]byte, error) {
	found := l.scanner.Scan()
	switch err := l.scanner.Err(); {
	case errors.Is(err, encoding.ErrInvalidUTF8), bytes.IndexByte(l.scanner.Bytes(), 0) >= 0:
		return nil, errNotText
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("a line is past the limit of %d MiB", l.maxBytes>>20)
	case err != nil:
		return nil, err
	case !found:
		return nil, io.EOF
	}
	return l.scanner.Bytes(), nil
}

// splitLines is bufio.ScanLines, but also ends a line at a lone carriage return, as Excel for the Mac does.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	searched := line
	if advance == 0 && len(data) > 0 {
		searched = data[:len(data)-1] // a carriage return at the very end may be half of \r\n
	}
	if end := bytes.IndexByte(searched, '\r'); end >= 0 {
		return end + 1, data[:end], nil
	}
	return advance, line, err
}
