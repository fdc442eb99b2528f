// Package sheet reads CSV as people save it, and writes CSV that is safe to open in a spreadsheet.
//
// Start with scan.go: a [Scanner] reads a table a row at a time. [Parse] collects the rows of a small one.
package sheet

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"strings"
)

// Text makes a cell of a user's text. A spreadsheet would run text that starts like a formula,
// so such text gets the leading apostrophe that marks a cell as text.
func Text(s string) string {
	if needsApostrophe(s) {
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

func needsApostrophe(s string) bool { return s != "" && strings.IndexByte("=+-@\t\r'", s[0]) >= 0 }

// trimApostrophe undoes [Text].
func trimApostrophe(cell string) string {
	if rest, found := strings.CutPrefix(cell, "'"); found && needsApostrophe(rest) {
		return rest
	}
	return cell
}
