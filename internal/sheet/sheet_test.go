package sheet_test

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"cfrlab/internal/seed"
	"cfrlab/internal/sheet"
	"cfrlab/internal/testkit"
)

const maxRows, maxColumns = 10_000, 50

func scanAll(file io.Reader) (rows []sheet.Row, err error) {
	scanner, err := sheet.NewScanner(file, maxRows, maxColumns)
	for err == nil {
		var row sheet.Row
		if row, err = scanner.Next(); err == nil {
			rows = append(rows, row)
		}
	}
	if errors.Is(err, io.EOF) {
		return rows, nil
	}
	return nil, err
}

func TestRowsKeepTheirLines(t *testing.T) {
	const text = "# it's \"odd\nsep=;\na;b\n\n5\" nail;\"x;y\"\n\"two\nlines\";2\n;\nlast; 3 "
	const want = `[{3 [a b]} {5 [5" nail x;y]} {6 [two` + "\n" + `lines 2]} {9 [last 3]}]`
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		file := iotest.OneByteReader(strings.NewReader(strings.ReplaceAll(text, "\n", ending)))
		if got := fmt.Sprint(testkit.Must(scanAll(file))); got != want {
			t.Errorf("with %q: %s", ending, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for phrase, text := range map[string]string{
		"line 2: extraneous or missing": "a,b\n\"open,1\nc,2\n",
		"not UTF-8":                     "a,b\n" + strings.Repeat("1234567890,1234567890\n", 5000) + "\xe9,1\n",
		"more rows than the limit":      strings.Repeat("1,2\n", maxRows+1),
		"more cells than the limit":     strings.Repeat("1,", 3*maxColumns),
		"a line is past the limit":      "a,b\n" + strings.Repeat("1", 17<<20),
	} {
		_, err := scanAll(strings.NewReader(text))
		testkit.Fails(t, err, phrase)
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rng := seed.Rand(0, "sheet")
	pieces := []string{"a", "é", ",", ";", "\"", "\n", " ", "=", "-", "'", "|", "1.5"}
	want := [][]string{{"first", "second"}}
	written := [][]string{want[0]}
	for range 5000 { // more text than is sampled for the separator
		cell := ""
		for range 8 {
			cell += pieces[rng.IntN(len(pieces))]
		}
		cell += "z"
		cell = strings.TrimSpace(cell)
		want = append(want, []string{"some text", cell})
		written = append(written, []string{"some text", sheet.Text(cell)})
	}
	var got [][]string
	for _, row := range testkit.Must(scanAll(strings.NewReader(string(sheet.Encode(written))))) {
		got = append(got, row.Cells)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%d rows differ from the %d that were written", len(got), len(want))
	}
}

// FuzzScanner checks that no file panics, and that a stream of single bytes gives the rows that a whole file does.
func FuzzScanner(f *testing.F) {
	f.Add("a,b\n1,2")
	f.Add("# x y\r1 2\r\n")
	f.Add("t\n;a;\"b\nc\"\n;1,5;5\"")
	f.Add("\xff\xfea\x00\t\x00b\x00")
	f.Fuzz(func(t *testing.T, file string) {
		whole, wholeErr := scanAll(strings.NewReader(file))
		bytewise, bytewiseErr := scanAll(iotest.OneByteReader(strings.NewReader(file)))
		if (wholeErr == nil) != (bytewiseErr == nil) || !reflect.DeepEqual(whole, bytewise) {
			t.Errorf("%v, %v differs from %v, %v", whole, wholeErr, bytewise, bytewiseErr)
		}
		text, err := sheet.Decode(file)
		if err != nil {
			return
		}
		if table, err := sheet.Parse(text, maxRows, maxColumns); err == nil && len(table.Rows) > len(whole) {
			t.Errorf("Parse has %d rows, and a Scanner %d: %v", len(table.Rows), len(whole), wholeErr)
		}
	})
}
