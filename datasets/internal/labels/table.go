// Package labels reads a table of labels as people save it, and turns its columns into variables.
//
// Start with table.go, which streams the rows. column.go reads a column's cells as numbers, and words.go as words.
// decimal.go settles what a point or a comma means, and variable.go finds a variable's kind, centre and scale.
package labels

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"cfrlab/datasets/internal/source"
	"cfrlab/internal/names"
	"cfrlab/internal/sheet"
)

const (
	maxRows    = 2_000_000
	maxColumns = 2000
	// A table's head ends at whichever of these comes first.
	headRows  = 1000
	headBytes = 4 << 20
)

// errStop ends a pass over a table early.
var errStop = errors.New("enough rows were read")

// Table is a file of CSV or of JSON Lines. Only its head is kept in memory.
type Table struct {
	Path      string
	Header    []string
	Head      []sheet.Row // the first rows below the header
	Separator rune

	headerLine int // 0 if the header is a comment, or the keys of JSON objects
}

// Open reads the head of a table. Its header is the first row that names the most of the wanted columns.
func Open(ctx context.Context, path string, wanted ...string) (*Table, error) {
	t := &Table{Path: path, Separator: ','}
	size := 0
	comment, err := t.scan(ctx, func(row sheet.Row) error {
		t.Head = append(t.Head, row)
		for _, cell := range row.Cells {
			size += len(cell) + 1
		}
		const fewestRows = 2 // a header, and a row below it
		if len(t.Head) >= headRows || size >= headBytes && len(t.Head) >= fewestRows {
			return errStop
		}
		return nil
	})
	if err != nil && !errors.Is(err, errStop) {
		return nil, err
	}
	if !t.isJSON() && len(t.Head) > 0 {
		t.findHeader(comment, wanted)
	}
	if len(t.Head) == 0 {
		return nil, fmt.Errorf("%s: it needs a header, and a row for each image", path)
	}
	return t, nil
}

func (t *Table) findHeader(comment, wanted []string) {
	const maxTitleRows = 100
	named := func(cells []string) (n int) {
		for _, name := range wanted {
			if len(columnsNamed(cells, name)) > 0 {
				n++
			}
		}
		return n
	}
	best := max(0, slices.IndexFunc(t.Head, func(row sheet.Row) bool { return row.Filled() > 1 }))
	most := named(t.Head[best].Cells)
	for k, row := range t.Head[:min(maxTitleRows, len(t.Head))] {
		if most == len(wanted) {
			break
		}
		if n := named(row.Cells); n > most {
			best, most = k, n
		}
	}
	if named(comment) > most {
		t.Header = comment
		return
	}
	t.Header = t.Head[best].Cells
	t.headerLine = t.Head[best].Line
	t.Head = t.Head[best+1:]
}

func (t *Table) isJSON() bool { return strings.EqualFold(filepath.Ext(t.Path), ".jsonl") }

// scan passes every row of the file to visit, and returns the cells of the comment above them.
func (t *Table) scan(ctx context.Context, visit func(sheet.Row) error) (comment []string, err error) {
	if t.isJSON() {
		return nil, t.scanJSON(ctx, visit)
	}
	err = source.ReadText(t.Path, func(file io.Reader) error {
		scanner, err := sheet.NewScanner(file, maxRows, maxColumns)
		if err != nil {
			return err
		}
		t.Separator = scanner.Separator
		comment = scanner.Comment
		for ctx.Err() == nil {
			row, err := scanner.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			if err := visit(row); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	return comment, err
}

// Each reads the file again, and passes each row below the header to visit. Errors get the file's name.
// A cell shares memory with its whole row, so store it with [Keep].
func (t *Table) Each(ctx context.Context, visit func(sheet.Row) error) error {
	_, err := t.scan(ctx, func(row sheet.Row) error {
		// Tables that were joined repeat their header.
		if row.Line <= t.headerLine || slices.Equal(row.Cells, t.Header) {
			return nil
		}
		beyond := sheet.Row{Cells: row.Cells[min(len(t.Header), len(row.Cells)):]}
		if beyond.Filled() > 0 {
			return fmt.Errorf("line %d has more cells than the header: "+
				"name every column, and put any cell that holds %q in quotes", row.Line, t.Separator)
		}
		return visit(row)
	})
	return err
}

// Keep returns a cell in memory of its own. It joins accents to their letters, so that a word has one spelling.
func Keep(cell string) string { return strings.Clone(norm.NFC.String(cell)) }

func columnsNamed(header []string, name string) (columns []int) {
	name = names.Fold(name)
	for k, cell := range header {
		if names.Fold(cell) == name {
			columns = append(columns, k)
		}
	}
	return columns
}

// Has reports whether some column has a name, in any letter case and with spaces for underscores.
func (t *Table) Has(name string) bool { return len(columnsNamed(t.Header, name)) > 0 }

// Index returns the number of the one column that has a name, compared as in [Table.Has].
func (t *Table) Index(name string) (int, error) {
	switch columns := columnsNamed(t.Header, name); len(columns) {
	case 0:
		return 0, fmt.Errorf("%s: it has no column %q: its header is %.1000s", t.Path, name, names.List(t.Header))
	case 1:
		return columns[0], nil
	}
	return 0, fmt.Errorf("%s: two of its columns are named %q: rename one", t.Path, name)
}
