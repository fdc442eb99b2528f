package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// Row is a record and its line in the file. It has at least one cell that is not empty.
type Row struct {
	Line  int
	Cells []string
}

// Cell returns the cell in a column, or "" if the row ends before it.
func (r Row) Cell(column int) string {
	if column < len(r.Cells) {
		return r.Cells[column]
	}
	return ""
}

// Filled counts the cells that are not empty.
func (r Row) Filled() (n int) {
	for _, cell := range r.Cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// Scanner reads a table whose cells are separated by commas, semicolons, tabs, bars or spaces.
// It holds one row in memory at a time.
type Scanner struct {
	Separator rune
	Comment   []string // the cells of the last # line above the rows, where NumPy puts a header

	source      *recordSource
	reader      *csv.Reader
	bareQuotes  bool // a quote inside an unquoted cell is text, as in: a 5" nail
	linesAbove  int  // comments and blank lines, which reader never sees
	rowsAllowed int
	rowsRead    int
}

// NewScanner starts to read a file, in the encodings of [Decode].
func NewScanner(file io.Reader, maxRows, maxColumns int) (*Scanner, error) {
	s, err := newScanner(NewLines(file), maxRows, maxColumns)
	if err != nil {
		return nil, err
	}
	s.bareQuotes = true
	return s, nil
}

func newScanner(lines *Lines, maxRows, maxColumns int) (*Scanner, error) {
	const sampleBytes = 64 << 10 // enough text to tell the separator from
	s := &Scanner{rowsAllowed: maxRows}
	var comment []byte
	var sample bytes.Buffer
	for sample.Len() < sampleBytes {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		// Comments above the table are cut before quotes are read, because they need not balance theirs.
		if trimmed := bytes.TrimSpace(line); sample.Len() == 0 && isPreamble(trimmed) {
			s.linesAbove++
			if text, found := bytes.CutPrefix(trimmed, []byte("#")); found {
				comment = bytes.Clone(bytes.TrimSpace(text))
			}
			continue
		}
		sample.Write(line)
		sample.WriteByte('\n')
	}
	s.Separator = separator(string(sample.Bytes()[:min(sample.Len(), sampleBytes)]))
	s.source = &recordSource{sample: sample.Bytes(), lines: lines, separator: s.Separator, maxColumns: maxColumns}
	s.reader = s.csvReader(s.source)
	if comment, err := s.source.prepare(comment); err == nil {
		cells, err := s.csvReader(bytes.NewReader(comment)).Read()
		if row := (Row{Cells: trimCells(cells)}); err == nil && row.Filled() > 0 {
			s.Comment = row.Cells
		}
	}
	return s, nil
}

// isPreamble reports whether a line is blank, a comment, or Excel's "sep=;".
func isPreamble(line []byte) bool {
	const hint = "sep="
	start := string(line[:min(len(line), len(hint))])
	return len(line) == 0 || line[0] == '#' || strings.EqualFold(start, hint)
}

func (s *Scanner) csvReader(text io.Reader) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma = s.Separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = s.Separator != '\t' && s.Separator != ' '
	return reader
}

// Next returns the next row that is not empty, with its cells trimmed, or io.EOF.
func (s *Scanner) Next() (Row, error) {
	for {
		row, err := s.read()
		if err != nil {
			return Row{}, err
		}
		if row.Filled() == 0 {
			continue
		}
		s.rowsRead++
		if s.rowsRead > s.rowsAllowed {
			return Row{}, fmt.Errorf("it has more rows than the limit of %d", s.rowsAllowed)
		}
		return row, nil
	}
}

func (s *Scanner) read() (Row, error) {
	s.source.startRecord()
	cells, err := s.reader.Read()
	if err == nil {
		line, _ := s.reader.FieldPos(0)
		return Row{Line: s.linesAbove + line, Cells: trimCells(cells)}, nil
	}
	malformed, ok := errors.AsType[*csv.ParseError](err)
	if !ok {
		return Row{}, err
	}
	line := s.linesAbove + malformed.StartLine
	if !s.bareQuotes || !errors.Is(err, csv.ErrBareQuote) {
		return Row{}, fmt.Errorf("line %d: %w", line, malformed.Err)
	}
	// LazyQuotes is for this record alone. Over the whole file, it would let an unclosed quote swallow rows.
	lazy := s.csvReader(bytes.NewReader(s.source.record))
	lazy.LazyQuotes = true
	cells, err = lazy.Read()
	return Row{Line: line, Cells: trimCells(cells)}, err
}

func trimCells(cells []string) []string {
	for i, cell := range cells {
		cells[i] = trimApostrophe(strings.TrimSpace(cell))
	}
	return cells
}

// recordSource gives a csv.Reader one line at a time, and keeps the text of the record that is being read.
type recordSource struct {
	sample     []byte // whole lines that were read ahead, which come before those of lines
	lines      *Lines
	separator  rune
	maxColumns int
	record     []byte
	given      int // how much of record the reader has
}

func (r *recordSource) startRecord() {
	r.record = r.record[:0]
	r.given = 0
}

func (r *recordSource) Read(p []byte) (int, error) {
	if r.given == len(r.record) {
		line, err := r.nextLine()
		if err != nil {
			return 0, err
		}
		if line, err = r.prepare(line); err != nil {
			return 0, err
		}
		if len(r.record) > r.lines.maxBytes {
			return 0, fmt.Errorf("a row is past the limit of %d MiB: look for a quote that is not closed",
				r.lines.maxBytes>>20)
		}
		r.record = append(append(r.record, line...), '\n')
	}
	n := copy(p, r.record[r.given:])
	r.given += n
	return n, nil
}

func (r *recordSource) nextLine() (line []byte, err error) {
	if len(r.sample) == 0 {
		return r.lines.Next()
	}
	line, r.sample, _ = bytes.Cut(r.sample, []byte("\n"))
	return line, nil
}

// prepare turns each run of blanks into one space if spaces separate the cells, and refuses a line that is too wide.
func (r *recordSource) prepare(line []byte) ([]byte, error) {
	if r.separator == ' ' {
		line = bytes.Join(bytes.Fields(line), []byte(" "))
	}
	// Twice the limit leaves room for separators in quotes, and for empty margins.
	if bytes.Count(line, []byte{byte(r.separator)}) > 2*r.maxColumns {
		return nil, fmt.Errorf("a line has more cells than the limit of %d", r.maxColumns)
	}
	return line, nil
}

var quotedText = regexp.MustCompile(`"[^"]*"`)

// separator returns the one on the most lines. A comma loses a tie, since it may be a decimal mark.
func separator(sample string) rune {
	if strings.HasPrefix(sample, ",") { // the empty corner of a matrix
		return ','
	}
	var lines []string
	for line := range strings.Lines(quotedText.ReplaceAllString(sample, "q")) {
		if strings.TrimSpace(line) != "" {
			// Tabs that only indent a pasted table separate nothing.
			lines = append(lines, strings.TrimLeft(strings.TrimLeft(line, " "), "\t"))
		}
	}
	best, most := ' ', 0
	for _, candidate := range "\t;|," {
		count := 0
		for _, line := range lines {
			if strings.ContainsRune(line, candidate) {
				count++
			}
		}
		if count > most {
			best, most = candidate, count
		}
	}
	if 3*most < len(lines) { // on under a third of the lines, it is only part of a title
		return ' '
	}
	return best
}
