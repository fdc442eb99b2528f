// Package sheet reads CSV as people save it, and writes CSV that is safe to open in a spreadsheet.
package sheet

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"strings"
)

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
