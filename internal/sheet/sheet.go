// Package sheet reads CSV as people save it, and writes CSV that is safe to open in a spreadsheet.
package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode turns a file of UTF-8, or of UTF-16 with a byte-order mark, into text with plain newlines.
func Decode(file string) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(encoding.UTF8Validator), file)
	if err != nil || strings.ContainsRune(text, 0) {
		return "", errors.New("it is not UTF-8 text: save it as that (in a spreadsheet, as CSV UTF-8)")
	}
	return newlines.Replace(text), nil
}

// Text makes a cell of a user's text. A spreadsheet would run one that starts
// like a formula, so that gets the apostrophe which marks text.
func Text(s string) string {
	if needsMark(s) {
		return "'" + s
	}
	return s
}

// Number makes a cell that reads back as exactly x.
func Number(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

// Encode returns rows as a CSV file.
func Encode(rows [][]string) []byte {
	var file bytes.Buffer
	_ = csv.NewWriter(&file).WriteAll(rows) // writing to memory cannot fail
	return file.Bytes()
}

func needsMark(s string) bool { return s != "" && strings.IndexByte("=+-@\t\r'", s[0]) >= 0 }

// unmark undoes [Text].
func unmark(cell string) string {
	if rest, marked := strings.CutPrefix(cell, "'"); marked && needsMark(rest) {
		return rest
	}
	return cell
}
