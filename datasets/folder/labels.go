package folder

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/names"
	"cfrlab/internal/sheet"
	"cfrlab/lib/dataset"
)

const maxRows, maxColumns = 2_000_000, 2000

// Table is a table of labels, with its header found.
type Table struct {
	*sheet.Table // the rows below the header
	Header       []string
}

// ReadTable reads a table whose header is the first row that names the most of the wanted columns.
func ReadTable(path string, wanted ...string) (*Table, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	cells, err := sheet.Parse(text, maxRows, maxColumns)
	if err == nil && len(cells.Rows) < 2 {
		err = errors.New("it needs a header, and a row for each image")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	candidates := append([]sheet.Row{{Cells: cells.Comment}}, cells.Rows[:min(20, len(cells.Rows)-1)]...)
	best, most := 1, 0
	for k, row := range candidates {
		named := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return len(columnsOf(row.Cells, name)) == 0 })
		if len(named) > most || len(named) == most && k == 1 { // a comment is the header only if no row is
			best, most = k, len(named)
		}
	}
	cells.Rows = cells.Rows[best:]
	return &Table{cells, candidates[best].Cells}, nil
}

func columnsOf(header []string, name string) (columns []int) {
	for k, cell := range header {
		if names.Fold(cell) == names.Fold(name) {
			columns = append(columns, k)
		}
	}
	return columns
}

// Column returns the number of a column, in any letter case and with spaces for underscores.
func (t *Table) Column(name string) (int, error) {
	switch columns := columnsOf(t.Header, name); len(columns) {
	case 0:
		return 0, fmt.Errorf("it has no column %q: its header is %.1000s", name, names.List(t.Header))
	case 1:
		return columns[0], nil
	}
	return 0, fmt.Errorf("two of its columns are named %q: rename one", name)
}

func cell(row sheet.Row, column int) string {
	if column < len(row.Cells) {
		return row.Cells[column]
	}
	return ""
}

var answers = map[string]float64{"yes": 1, "y": 1, "t": 1, "no": 0, "n": 0, "f": 0}

// Label reads a cell: a number, or 1 for yes and 0 for no. One that is missing is NaN.
func (t *Table) Label(row sheet.Row, column int) (float64, error) {
	text := cell(row, column)
	if answer, is := answers[strings.ToLower(text)]; is {
		return answer, nil
	}
	if slices.Contains([]string{"", "-", "?", "n/a", "null", "none"}, strings.ToLower(text)) {
		return math.NaN(), nil
	}
	number, err := t.Number(text)
	if err == nil && math.Abs(number) > 1e100 {
		err = fmt.Errorf("%.40s is infinite or huge", text)
	}
	if err != nil {
		return 0, fmt.Errorf("line %d, column %s: %w; a label is a number, or yes or no", row.Line, t.Header[column], err)
	}
	return number, nil
}

// fileColumn is the first with a usual name that names images, or else the first with image files' whole names.
func (t *Table) fileColumn(images *index, taken []int) (int, error) {
	var candidates []int
	for _, name := range strings.Fields("file filename file_name path filepath file_path image image_path image_name image_id img name id") {
		candidates = append(candidates, columnsOf(t.Header, name)...)
	}
	usual := len(candidates)
	for k := range t.Header {
		candidates = append(candidates, k)
	}
	for n, k := range candidates {
		if !slices.Contains(taken, k) && slices.ContainsFunc(t.Rows, func(row sheet.Row) bool {
			return (n < usual || strings.Contains(cell(row, k), ".")) && len(images.find(cell(row, k))) > 0
		}) {
			return k, nil
		}
	}
	return 0, fmt.Errorf("none of its columns names an image in its folder, such as %s: add one called file", images.files[0].Name)
}

// reader turns the rows of a labels.csv into items.
type reader struct {
	*Table
	images      *index
	file, split int // split is -1 if there is none
	columns     []int
	lines       []int // where each image is listed, or 0
	missing     Missing
}

// readLabels returns the items of dir, and gives info its variables.
func readLabels(dir string, variables []string, o Options, info *dataset.Info) ([]dataset.Item, error) {
	path := labelsIn(dir)
	table, err := ReadTable(path, variables...)
	if err != nil {
		return nil, err
	}
	r := &reader{Table: table}
	if r.images, err = newIndex(dir); err != nil {
		return nil, err
	}
	items, err := r.items(variables, info)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := r.missing.Report(path, o, info); err != nil {
		return nil, err
	}
	var unlisted []string
	for i, line := range r.lines {
		if line == 0 {
			unlisted = append(unlisted, r.images.files[i].Name)
		}
	}
	if n := len(unlisted); n > 0 {
		info.Notes = append(info.Notes, fmt.Sprintf("Images with no row of labels, which are not used: %d, such as %s.", n, strings.Join(unlisted[:min(n, 5)], ", ")))
	}
	if err := HoldOut(items, info); err != nil {
		return nil, err
	}
	return items, normalise(items, info.Variables)
}

func (r *reader) items(variables []string, info *dataset.Info) (items []dataset.Item, err error) {
	for _, name := range variables {
		k, err := r.Column(name)
		if err != nil {
			return nil, err
		}
		r.columns, info.Variables = append(r.columns, k), append(info.Variables, dataset.Variable{Name: name})
	}
	if r.file, err = r.fileColumn(r.images, r.columns); err != nil {
		return nil, err
	}
	r.split, r.lines = -1, make([]int, len(r.images.files))
	for _, name := range []string{"partition", "split"} {
		if k := columnsOf(r.Header, name); k != nil && !slices.Contains(r.columns, k[0]) {
			r.split = k[0]
		}
	}
	for _, row := range r.Rows {
		if slices.Equal(row.Cells, r.Header) { // tables that were joined
			continue
		}
		item, usable, err := r.item(row)
		if err != nil {
			return nil, err
		}
		if usable {
			items = append(items, item)
		}
	}
	return items, nil
}

func (r *reader) item(row sheet.Row) (item dataset.Item, usable bool, err error) {
	if extra := row.Cells[min(len(r.Header), len(row.Cells)):]; strings.Join(extra, "") != "" {
		return item, false, fmt.Errorf("line %d has more cells than the header: put any cell with a comma in quotes", row.Line)
	}
	name := cell(row, r.file)
	found := r.images.find(name)
	switch {
	case len(found) == 0:
		r.missing.Add(row.Line, "there is no image %.200q", name)
		return item, false, nil
	case len(found) > 1:
		return item, false, fmt.Errorf("line %d: %q may be %s or %s: give its whole path", row.Line, name, r.images.files[found[0]].Name, r.images.files[found[1]].Name)
	case r.lines[found[0]] > 0:
		return item, false, fmt.Errorf("lines %d and %d both label %s: keep one", r.lines[found[0]], row.Line, name)
	}
	item.Name, r.lines[found[0]] = r.images.files[found[0]].Name, row.Line
	for _, k := range r.columns {
		label, err := r.Label(row, k)
		if err != nil {
			return item, false, err
		}
		if item.Labels = append(item.Labels, label); math.IsNaN(label) {
			r.missing.Add(row.Line, "%s has no %s", name, r.Header[k])
			return item, false, nil
		}
	}
	if r.split >= 0 {
		switch split := strings.ToLower(cell(row, r.split)); split {
		case "train", "training":
		case "val", "valid", "validation", "dev":
			item.Validation = true
		case "test", "testing":
			item.Test = true
		case "":
			r.missing.Add(row.Line, "%s has no split", name)
			return item, false, nil
		default:
			return item, false, fmt.Errorf("line %d: the split is %.40q, and must be train, validation or test", row.Line, split)
		}
	}
	return item, true, nil
}

// normalise takes a variable of only 0 and 1, or -1 and 1, for yes or no. Any other is centred
// on its mean over the images that are not held out, and scaled by two standard deviations.
func normalise(items []dataset.Item, variables []dataset.Variable) error {
	for v := range variables {
		var seen []float64
		for _, item := range items {
			if !item.Test {
				seen = append(seen, item.Labels[v])
			}
		}
		slices.Sort(seen) // so that the order of the rows does not reach the last bits
		variable, low, high := &variables[v], seen[0], seen[len(seen)-1]
		if low == high {
			return fmt.Errorf("%s is %v in every training image, so nothing can be learned of it: take it out of the graph", variable.Name, low)
		}
		third := slices.ContainsFunc(items, func(item dataset.Item) bool { return item.Labels[v] != low && item.Labels[v] != high })
		if variable.Binary = high == 1 && (low == 0 || low == -1) && !third; variable.Binary {
			variable.Centre, variable.Scale = (high+low)/2, (high-low)/2
			continue
		}
		mean, deviation := stat.MeanStdDev(seen, nil)
		variable.Centre, variable.Scale = mean, 2*deviation
	}
	return nil
}
