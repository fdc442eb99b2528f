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
	table    *sheet.Table
	columns  []string    // the name of each column
	rowNames []string    // nil if the rows have none
	rows     []sheet.Row // without their names
}

// countsUp reports whether cells are 0, 1, 2, ... or 1, 2, 3, ...
func countsUp(cells []string) bool {
	start := 0
	if cell(cells, 0) == "1" {
		start = 1
	}
	for i, text := range cells {
		if text != strconv.Itoa(start+i) {
			return false
		}
	}
	return true
}

// defaultNames names the variables of a matrix that has no header.
func defaultNames(count int) []string {
	list := make([]string, count)
	for i := range list {
		list[i] = "x" + strconv.Itoa(i)
	}
	return list
}

func firstColumn(rows []sheet.Row) []string {
	cells := make([]string, len(rows))
	for i, row := range rows {
		cells[i] = row.Cells[0]
	}
	return cells
}

func isNameCell(t *sheet.Table, text string) bool { return text != "" && !isNumber(t, text) }

// hasMatrixHeader reports whether the first row names the columns, and is not a row of weights.
func hasMatrixHeader(t *sheet.Table) bool {
	first := t.Rows[0].Cells
	hasWords := len(first) > 1 && isNameCell(t, first[1]) && isNameCell(t, first[len(first)-1])
	numbersColumns := countsUp(first) && len(first) == len(t.Rows)-1
	oneVariable := len(t.Rows) == 2 && t.Width == 1
	// A printed table has no cell above the names of its rows.
	repeatsRowNames := len(first) == t.Width-1 && len(first) > 1 && slices.Equal(first, firstColumn(t.Rows[1:]))
	return hasWords || numbersColumns || repeatsRowNames || oneVariable || hasEmptyCorner(t)
}

// hasEmptyCorner reports whether the first row and column name the variables, and meet in an empty cell.
// That cell tells a header of numbers from a row of weights.
func hasEmptyCorner(t *sheet.Table) bool {
	first := t.Rows[0].Cells
	if len(t.Rows) < 2 || first[0] != "" || len(first) != len(t.Rows) {
		return false
	}
	columnNames := first[1:]
	rowNames := firstColumn(t.Rows[1:])
	if slices.Contains(rowNames, "") || slices.Contains(columnNames, "") {
		return false
	}
	return slices.Equal(rowNames, columnNames) || (countsUp(rowNames) && countsUp(columnNames))
}

// findMatrix separates the weights of a table from the names above and beside them.
func findMatrix(t *sheet.Table) (matrix, error) {
	m := matrix{table: t, rows: t.Rows}
	if hasMatrixHeader(t) {
		m.columns = t.Rows[0].Cells
		m.rows = t.Rows[1:]
	} else if len(t.Comment) == len(t.Rows) && !slices.Contains(t.Comment, "") {
		m.columns = t.Comment // NumPy's savetxt writes its header as a comment
	}
	size := len(m.rows)
	if m.hasRowNames() {
		m.cutRowNames()
	} else if t.Width != size {
		return m, fmt.Errorf("it has %d rows of numbers and %d columns, but a matrix must be square; "+
			"an edge list needs the header from,to", size, t.Width)
	}
	if m.columns == nil {
		m.columns = m.rowNames
	}
	if m.columns == nil {
		m.columns = defaultNames(size)
	}
	if len(m.columns) != size {
		return m, fmt.Errorf("the header names %d variables, but there are %d rows", len(m.columns), size)
	}
	return m, m.checkNumbers()
}

// hasRowNames reports whether there is one column too many, and it can be the names of the rows.
func (m matrix) hasRowNames() bool {
	if len(m.rows) == 0 || m.table.Width != len(m.rows)+1 {
		return false
	}
	first := firstColumn(m.rows)
	return m.columns != nil || countsUp(first) || isNameCell(m.table, first[0])
}

func (m *matrix) cutRowNames() {
	m.rowNames = firstColumn(m.rows)
	m.rows = slices.Clone(m.rows)
	for i := range m.rows {
		m.rows[i].Cells = m.rows[i].Cells[1:]
	}
	if len(m.columns) == len(m.rows)+1 {
		m.columns = m.columns[1:]
	}
}

func (m matrix) checkNumbers() error {
	for _, row := range m.rows {
		for _, text := range row.Cells {
			if text == "" {
				continue
			}
			if _, err := m.table.Number(text); err != nil {
				return fmt.Errorf("line %d: %w", row.Line, err)
			}
		}
	}
	return nil
}

// number returns the value in one column of a row. An empty cell is 0.
func (m matrix) number(row sheet.Row, column int) float64 {
	text := cell(row.Cells, column)
	if text == "" {
		return 0
	}
	value, _ := m.table.Number(text) // every cell was checked when the matrix was found
	return value
}

func (m matrix) hasSelfLoop() bool {
	for i, row := range m.rows {
		if m.number(row, i) != 0 {
			return true
		}
	}
	return false
}

func (m matrix) read(b *builder) error {
	for position, name := range m.columns {
		index, err := b.node(name)
		if err != nil {
			return err
		}
		if index != position {
			return fmt.Errorf("two columns are named %s", name)
		}
	}
	rows, err := m.rowsInColumnOrder()
	if err != nil {
		return err
	}
	m.rows = rows
	if coding, found := m.findEndpointCoding(); found {
		return m.readEndpoints(b, coding)
	}
	return m.readWeights(b)
}

// rowsInColumnOrder returns the rows so that row i and column i are the same variable.
func (m matrix) rowsInColumnOrder() ([]sheet.Row, error) {
	// pandas and R number the rows of a matrix that has only column names.
	if m.rowNames == nil || (countsUp(m.rowNames) && !sameNames(m.rowNames, m.columns)) {
		return m.rows, nil
	}
	ordered := make([]sheet.Row, len(m.rows))
	for k, row := range m.rows {
		i, err := names.Find("row name", m.rowNames[k], m.columns)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", row.Line, err)
		}
		if ordered[i].Line != 0 {
			return nil, fmt.Errorf("line %d: two rows are named %s", row.Line, m.columns[i])
		}
		ordered[i] = row
	}
	return ordered, nil
}

// readWeights adds an edge from each row to each column whose cell is not 0.
func (m matrix) readWeights(b *builder) error {
	b.weightMatrix = true
	var firstEmptyCell error
	hasZeros := false
	for i, row := range m.rows {
		for j, effect := range m.columns {
			weight := m.number(row, j)
			switch {
			case weight != 0:
				if err := b.edge(m.columns[i], effect, weight); err != nil {
					return fmt.Errorf("line %d: %w", row.Line, err)
				}
			case i == j: // the diagonal may be empty or 0
			case cell(row.Cells, j) != "":
				hasZeros = true
			case firstEmptyCell == nil:
				firstEmptyCell = fmt.Errorf("line %d: the cell of %s and %s is empty though others hold 0, "+
					"as pandas writes NaN: fill it in", row.Line, m.columns[i], effect)
			}
		}
	}
	if hasZeros {
		return firstEmptyCell
	}
	return nil
}
