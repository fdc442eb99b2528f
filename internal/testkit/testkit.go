// Package testkit holds the assertions and temporary files that the tests of several packages share.
// Read testkit.go first. Its subpackages hold small data sets and a check of gradients.
package testkit

import (
	"encoding/csv"
	"errors"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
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

// ScratchStore runs a whole package's tests and examples with a temporary store. Call it from TestMain.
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

// Fetched takes the error of something that set-up downloads. It skips the test if the network cannot be reached.
// Any other error, a wrong checksum above all, fails the test.
func Fetched(t testing.TB, err error) {
	t.Helper()
	if offline(err) {
		t.Skipf("there is no network: %v", err)
	}
	OK(t, err)
}

// offlinePhrases are how the downloaders that run as other programs, or cfrlab itself, report a missing network.
var offlinePhrases = []string{
	"HF_HUB_OFFLINE forbids",
	"Failed to establish a new connection",                  // pip
	"Could not resolve host",                                // curl
	"Failed to connect to",                                  // curl
	"EAI_AGAIN", "ENOTFOUND", "ENETUNREACH", "ECONNREFUSED", // npm
}

func offline(err error) bool {
	if err == nil {
		return false
	}
	if failure, is := errors.AsType[*net.OpError](err); is {
		return failure.Op == "dial" || failure.Op == "proxyconnect"
	}
	message := err.Error()
	return slices.ContainsFunc(offlinePhrases, func(phrase string) bool { return strings.Contains(message, phrase) })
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
	text := string(Must(os.ReadFile(path)))
	rows := Must(csv.NewReader(strings.NewReader(text)).ReadAll())
	records := make([]Record, len(rows)-1)
	for i, row := range rows[1:] {
		records[i] = Record{}
		for k, cell := range row {
			records[i][rows[0][k]] = cell
		}
	}
	return records
}
