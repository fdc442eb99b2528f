// Package testkit holds what the tests of several packages share.
package testkit

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Must returns value, and stops the test run if there is an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// OK fails the test on an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails checks that err is an error whose message holds each of the phrases.
func Fails(t testing.TB, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", phrases)
	}
	Holds(t, err.Error(), phrases...)
}

// Holds checks that text holds each of the phrases.
func Holds(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in: %.2000s", phrase, text)
		}
	}
}

// Near checks that got is within tolerance of want.
func Near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.12g, want %.12g ± %.3g", what, got, want, tolerance)
	}
}

// EmptyStore gives the test a store of its own. Installed tools stay shared.
func EmptyStore(t testing.TB) string {
	dir := t.TempDir()
	t.Setenv("CFRLAB_STORE", dir)
	return dir
}

// ScratchStore is [EmptyStore] for a whole package, whose examples have no test to ask. Call it from TestMain.
func ScratchStore(m *testing.M) {
	dir := Must(os.MkdirTemp("", "cfrlab-store"))
	defer func() { _ = os.RemoveAll(dir) }()
	Must(0, os.Setenv("CFRLAB_STORE", dir))
	m.Run()
}

// Reference returns a path under CFRLAB_REFERENCE, and skips the test if that is not set.
func Reference(t testing.TB, elem ...string) string {
	t.Helper()
	root := os.Getenv("CFRLAB_REFERENCE")
	if root == "" {
		t.Skip("CFRLAB_REFERENCE does not name the folder of reference outputs")
	}
	return filepath.Join(root, filepath.Join(elem...))
}

// File writes a file in a new temporary folder, and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	OK(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

// Record is a row of a CSV file, by column name.
type Record map[string]string

// Number returns a cell as a number.
func (r Record) Number(column string) float64 { return Must(strconv.ParseFloat(r[column], 64)) }

// Records reads a CSV file with a header.
func Records(path string) []Record {
	rows := Must(csv.NewReader(strings.NewReader(string(Must(os.ReadFile(path))))).ReadAll())
	records := make([]Record, len(rows)-1)
	for i, row := range rows[1:] {
		records[i] = Record{}
		for k, cell := range row {
			records[i][rows[0][k]] = cell
		}
	}
	return records
}
