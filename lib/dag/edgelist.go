package dag

import (
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/internal/sheet"
)

// The names of the columns of an edge list, as foldKey writes them. The first that a table has is used.
var (
	causeKeys  = []string{"from", "cause", "source", "parent", "tail", "src", "fromnode", "node1"}
	effectKeys = []string{"to", "effect", "target", "child", "head", "dst", "destination", "tonode", "node2"}
)

// isMissingValue reports whether a word is how R, Python or a spreadsheet writes that there is no value.
func isMissingValue(word string) bool {
	switch word {
	case "NA", "<NA>", "N/A", "#N/A", "NaN", "nan", "None", "NULL", "null":
		return true
	}
	return false
}

// edgeColumns says where the parts of an edge are in a row.
type edgeColumns struct {
	from, to, weight int            // weight is -1 if there is none
	marks            map[string]int // the columns that say how an edge is directed, by their keys
	unused           []string
}

func findEdgeColumns(header []string) (c edgeColumns, found bool) {
	keys := make([]string, len(header))
	for i, name := range header {
		keys[i] = foldKey(name)
	}
	find := func(candidates ...string) int {
		for _, key := range candidates {
			if i := slices.Index(keys, key); i >= 0 {
				return i
			}
		}
		return -1
	}
	c = edgeColumns{from: find(causeKeys...), to: find(effectKeys...), weight: find(weightKeys...)}
	switch {
	case c.from < 0 && find("to") >= 0: // ggdag's tidy table
		c.from = find("name")
	case c.from < 0 && c.to < 0 && find("v") >= 0 && find("w") == find("v")+1 && find("e") == find("v")+2:
		// The table of dagitty's edges().
		c.from = find("v")
		c.to = find("w")
	}
	if c.from < 0 || c.to < 0 {
		return c, false
	}
	c.marks = map[string]int{}
	for i, key := range keys {
		switch {
		case slices.Contains(markKeys, key):
			c.marks[key] = i
		case key != "" && i != c.from && i != c.to && i != c.weight:
			c.unused = append(c.unused, header[i])
		}
	}
	return c, true
}

// edgeList reads a table that has an edge in each row.
type edgeList struct {
	table *sheet.Table
	text  string // that the table came from

	columns          edgeColumns
	weighted         bool            // whether any row has a weight
	namedLikeMissing map[string]bool // the causes with a name such as NA
	lines            []string        // of text, once they are needed
}

func (l *edgeList) readWithHeader(b *builder, columns edgeColumns) error {
	header := l.table.Rows[0].Cells
	rows := l.withoutRowNames(l.table.Rows[1:], len(header), columns)
	for _, row := range rows {
		if len(row.Cells) > len(header) {
			return fmt.Errorf("line %d has more cells than the header: name every column, "+
				"quote names with separators in them, and write numbers with a decimal point", row.Line)
		}
	}
	if columns.weight < 0 && columns.unused != nil {
		b.note(fmt.Sprintf("No column is named weight, so every edge weighs 1, and %s is not used.",
			names.List(columns.unused)))
	}
	return l.read(b, rows, columns)
}

// withoutRowNames drops the row numbers that have no cell in the header, as R's write.table writes them
// and as R and pandas print a table. Rows that do not start with such numbers are returned as they are.
func (l *edgeList) withoutRowNames(rows []sheet.Row, width int, columns edgeColumns) []sheet.Row {
	var shortened []sheet.Row
	for _, row := range rows {
		if len(row.Cells) != width+1 || !isInteger(row.Cells[0]) {
			return rows
		}
		cells := row.Cells[1:]
		// In 1,2,0.5 the first number may as well be the cause.
		isName := func(text string) bool { return !isNumber(l.table, text) || isMissingValue(text) }
		if (!isName(cells[columns.from]) || !isName(cells[columns.to])) && !l.isQuoted(row.Cells[0], row.Line) {
			return rows
		}
		shortened = append(shortened, sheet.Row{Line: row.Line, Cells: cells})
	}
	return shortened
}

func (l *edgeList) readWithoutHeader(b *builder) error {
	rows := l.table.Rows
	first := rows[0].Cells
	third := cell(first, 2)
	if third != "" && !isNumber(l.table, third) {
		return fmt.Errorf("line %d: name the columns from, to and weight, so that it is clear which is the cause. "+
			"The formats read are %s", rows[0].Line, FormatsRead)
	}
	if err := l.checkNames(); err != nil {
		return err
	}
	repeatsFirstRow := func(row sheet.Row) bool {
		return slices.Contains(row.Cells, first[0]) || slices.Contains(row.Cells, cell(first, 1))
	}
	if third == "" && len(rows) > 1 && !slices.ContainsFunc(rows[1:], repeatsFirstRow) {
		return fmt.Errorf("line %d could be a header or an edge: make the first line from,to", rows[0].Line)
	}
	b.note("The list has no header, so its first column is taken as the cause.")
	return l.read(b, rows, edgeColumns{from: 0, to: 1, weight: 2})
}

// checkNames refuses cells that are no names. With no header to say that a table is an edge list,
// its cells may be pieces of any other text.
func (l *edgeList) checkNames() error {
	checked := map[string]bool{}
	for _, row := range l.table.Rows {
		for _, name := range row.Cells[:min(2, len(row.Cells))] {
			if isPlainName(name) || isMissingValue(name) || checked[name] {
				continue
			}
			checked[name] = true
			if len(checked) > MaxNodes {
				return errTooManyNodes
			}
			if err := checkUnquotedName(name); err != nil && !l.isQuoted(name, row.Line) {
				return fmt.Errorf("line %d: %w. The formats read are %s", row.Line, err, FormatsRead)
			}
		}
	}
	return nil
}

// isQuoted reports whether a cell stands in double quotes on its line.
func (l *edgeList) isQuoted(text string, line int) bool {
	if l.lines == nil {
		l.lines = strings.Split(l.text, "\n")
	}
	return strings.Contains(cell(l.lines, line-1), quoteCell(text))
}

func (l *edgeList) read(b *builder, rows []sheet.Row, columns edgeColumns) error {
	l.columns = columns
	l.weighted = slices.ContainsFunc(rows, func(row sheet.Row) bool { return cell(row.Cells, columns.weight) != "" })
	l.namedLikeMissing = map[string]bool{}
	for _, row := range rows {
		if from := cell(row.Cells, columns.from); isMissingValue(from) {
			l.namedLikeMissing[from] = true
		}
	}
	for _, row := range rows {
		if err := l.readRow(b, row); err != nil {
			return fmt.Errorf("line %d: %w", row.Line, err)
		}
	}
	return nil
}

func (l *edgeList) readRow(b *builder, row sheet.Row) error {
	if len(row.Cells) == 1 {
		return fmt.Errorf("%.40q is no edge: remove it, or end it with a separator if it is a variable with none",
			row.Cells[0])
	}
	from := cell(row.Cells, l.columns.from)
	to := cell(row.Cells, l.columns.to)
	weightText := cell(row.Cells, l.columns.weight)
	noCause := isMissingValue(from) && !l.isQuoted(from, row.Line)
	noEffect := isMissingValue(to) && (to == from || !l.isQuoted(to, row.Line))
	noWeight := weightText == "" || isMissingValue(weightText)
	switch {
	case noCause:
		return ambiguousMissingValue(from)
	case noEffect && !noWeight:
		return ambiguousMissingValue(to)
	case !noEffect && isMissingValue(to) && weightText == "" && !l.namedLikeMissing[to]:
		// Some programs quote every cell, the missing ones too.
		return fmt.Errorf(`"%s" could be a missing value or a variable: empty the cell, or add a row `+
			"with it as the cause and no effect", to)
	case noEffect:
		b.note(fmt.Sprintf("A row whose effect is %s only declares a variable.", to))
		fallthrough
	case to == "" && noWeight:
		_, err := b.node(from)
		return err
	}
	mark, err := l.mark(row.Cells)
	if err != nil {
		return err
	}
	weight, err := l.weight(from, to, weightText)
	if err != nil {
		return err
	}
	return b.join([]string{from}, mark, []string{to}, weight)
}

func ambiguousMissingValue(word string) error {
	return fmt.Errorf(`%s could be a missing value or a variable: remove the row, or write "%s" in quotes`, word, word)
}

func (l *edgeList) mark(cells []string) (string, error) {
	if len(l.columns.marks) == 0 {
		return forwardMark, nil
	}
	edge := attributes{}
	for key, column := range l.columns.marks {
		edge[key] = cell(cells, column)
	}
	return edge.mark(true)
}

func (l *edgeList) weight(from, to, text string) (float64, error) {
	if !l.weighted {
		return 1, nil
	}
	if text == "" {
		return 0, fmt.Errorf("the edge %s -> %s has no weight, though others have; pandas writes NaN so", from, to)
	}
	weight, err := l.table.Number(text)
	if err != nil {
		return 0, fmt.Errorf("the weight of %s -> %s: %w", from, to, err)
	}
	return weight, nil
}
