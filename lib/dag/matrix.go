package dag

import (
	"fmt"
	"slices"
	"strconv"

	"cfrlab/internal/names"
	"cfrlab/internal/sheet"
)

// matrix is the square part of a table.
type matrix struct {
	columns, index []string
	rows           []sheet.Row // without their index
}

// counts reports whether cells count up from 0 or 1.
func counts(cells []string) bool {
	for i, c := range cells {
		if cells[0] != "0" && cells[0] != "1" || c != strconv.Itoa(i+int(cells[0][0]-'0')) {
			return false
		}
	}
	return true
}

func findMatrix(t *sheet.Table) (m matrix, err error) {
	isName := func(c string) bool {
		_, err := t.Number(c)
		return c != "" && err != nil
	}
	m.rows = t.Rows
	first, n := t.Rows[0].Cells, len(t.Rows)
	var firstColumn []string
	for _, r := range t.Rows {
		firstColumn = append(firstColumn, r.Cells[0])
	}
	// An empty corner above an index tells a header of numbers from data.
	corner := n > 1 && first[0] == "" && len(first) == n && !slices.Contains(firstColumn[1:], "") && !slices.Contains(first[1:], "") &&
		(counts(firstColumn[1:]) && counts(first[1:]) || slices.Equal(firstColumn, first))
	switch {
	case corner, len(first) > 1 && isName(first[len(first)-1]) && isName(first[1]), counts(first) && len(first) == n-1, n == 2 && t.Width == 1:
		m.columns, m.rows, firstColumn, n = first, t.Rows[1:], firstColumn[1:], n-1
	case len(t.Comment) == n && !slices.Contains(t.Comment, ""): // NumPy's header
		m.columns = t.Comment
	}
	if n > 0 && (t.Width == n+1 && (m.columns != nil || counts(firstColumn) || isName(firstColumn[0]))) {
		m.index, m.rows = firstColumn, slices.Clone(m.rows)
		for i := range m.rows {
			m.rows[i].Cells = m.rows[i].Cells[1:]
		}
		if len(m.columns) == n+1 {
			m.columns = m.columns[1:]
		}
	} else if t.Width != n {
		return m, fmt.Errorf("it has %d rows of numbers and %d columns, but a matrix must be square; an edge list needs the header from,to", n, t.Width)
	}
	if m.columns == nil {
		m.columns = m.index
	}
	if m.columns == nil {
		for i := range n {
			m.columns = append(m.columns, "x"+strconv.Itoa(i))
		}
	}
	if len(m.columns) != n {
		return m, fmt.Errorf("the header names %d variables, but there are %d rows", len(m.columns), n)
	}
	for _, r := range m.rows {
		for _, c := range r.Cells {
			if _, err := t.Number(c); c != "" && err != nil {
				return m, fmt.Errorf("line %d: %w", r.Line, err)
			}
		}
	}
	return m, nil
}

func (m matrix) hasLoop(t *sheet.Table) bool {
	for i, r := range m.rows {
		if weight, _ := t.Number(cell(r.Cells, i)); weight != 0 {
			return true
		}
	}
	return false
}

func (m matrix) read(b *builder, t *sheet.Table) error {
	for k, name := range m.columns {
		if i, err := b.node(name); err != nil {
			return err
		} else if i != k {
			return fmt.Errorf("two columns are named %s", name)
		}
	}
	// pandas and R number the rows of a matrix that has only column names.
	numbered := m.index == nil || counts(m.index) && !slices.Equal(slices.Sorted(slices.Values(m.index)), slices.Sorted(slices.Values(m.columns)))
	seen := make([]bool, len(m.rows))
	var blank error
	zeros := false
	for i, r := range m.rows {
		if !numbered {
			var err error
			if i, err = names.Find("row name", m.index[i], m.columns); err != nil {
				return fmt.Errorf("line %d: %w", r.Line, err)
			}
		}
		if seen[i] {
			return fmt.Errorf("line %d: two rows are named %s", r.Line, m.columns[i])
		}
		seen[i] = true
		for j, to := range m.columns {
			weight, _ := t.Number(cell(r.Cells, j))
			switch {
			case cell(r.Cells, j) == "" && i != j && blank == nil:
				blank = fmt.Errorf("line %d: the cell of %s and %s is empty though others hold 0, as pandas writes NaN: fill it in", r.Line, m.columns[i], to)
			case cell(r.Cells, j) == "":
			case weight == 0:
				zeros = zeros || i != j
			default:
				if err := b.edge(m.columns[i], to, weight); err != nil {
					return fmt.Errorf("line %d: %w", r.Line, err)
				}
			}
		}
	}
	if zeros {
		return blank
	}
	return nil
}
