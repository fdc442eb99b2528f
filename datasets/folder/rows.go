package folder

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/datasets/internal/labels"
	"cfrlab/internal/names"
	"cfrlab/internal/sheet"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// labelledImage is a row whose image is there.
type labelledImage struct {
	item     dataset.Item // with no labels yet
	hasSplit bool         // a column gave it
	table    *tableReader
	line     int
}

// readTables returns the items that have an image and every label. Of each row it keeps only the cells in use.
func (r *reader) readTables(ctx context.Context) ([]dataset.Item, error) {
	where := func(row int) string { return fmt.Sprintf("%s: line %d", r.rows[row].table.Path, r.rows[row].line) }
	for _, name := range r.info.Graph.Names() {
		r.columns = append(r.columns, r.newColumn(name, where))
	}
	var tables []*tableReader
	for _, path := range r.tables {
		table, err := r.openTable(ctx, path)
		if err != nil {
			return nil, err
		}
		if err := r.readTable(ctx, table); err != nil {
			return nil, err
		}
		table.images = nil // the index is large, and every row now has its image
		tables = append(tables, table)
	}
	if err := labels.Read(r.columns, r.settings.Decimal); err != nil {
		return nil, err
	}
	items, hasSplit := r.completeItems()
	for _, table := range tables {
		if err := table.missing.Report(table.Path, r.options.SkipMissing, &r.info); err != nil {
			return nil, err
		}
	}
	dirs := make([]string, len(items))
	for i, item := range items {
		dirs[i] = path.Dir(item.Name)
	}
	r.splitByFolders(items, dirs, hasSplit)
	r.settleSubjects(items)
	return items, nil
}

// completeItems gives each row its labels, and leaves out those that lack one.
func (r *reader) completeItems() (items []dataset.Item, hasSplit []bool) {
	for k, row := range r.rows {
		row.item.Labels = make([]float64, len(r.columns))
		for v, column := range r.columns {
			row.item.Labels[v] = column.Values[k]
		}
		v := slices.IndexFunc(row.item.Labels, math.IsNaN)
		if v < 0 {
			items = append(items, row.item)
			hasSplit = append(hasSplit, row.hasSplit)
			continue
		}
		column, missing := r.columns[v], &row.table.missing
		missing.Add(row.line, "%s has no %s", row.item.Name, column.Name)
		if column.Cells[k] == "" && missing.Advice == "" {
			missing.Advice = "If a blank stands for a value, say so in dataset.json: " + column.BlankExample()
		}
	}
	return items, hasSplit
}

// splitByFolders gives the items that no column has placed the split of their folder, such as test/.
func (r *reader) splitByFolders(items []dataset.Item, dirs []string, hasSplit []bool) {
	if r.settings.Split == noSplit {
		return
	}
	overruled := 0
	for i, split := range splitsByFolder(dirs) {
		switch {
		case !hasSplit[i]:
			mark(&items[i], split)
			r.splitOrigin = "the names of the subfolders"
		case split == dataset.Test && !items[i].Test:
			overruled++
		}
	}
	if overruled > 0 {
		r.note("Images in a test folder that the table gives another split, which is followed: %d.", overruled)
	}
}

// tableReader is one table, the images beside it, and the part that each column plays.
type tableReader struct {
	*labels.Table
	subfolder string // of the table, below the set's folder; "." if it is at the top
	images    *index
	variables []int        // the column of each
	file      *fileColumn  // nil if no images are read
	split     *splitColumn // nil if there is none
	subject   int          // the column, or noColumn
	lineOf    []int        // for each image, the line that labels it, or 0
	missing   labels.Missing
}

func (r *reader) openTable(ctx context.Context, tablePath string) (*tableReader, error) {
	var variables []string
	for _, column := range r.columns {
		variables = append(variables, column.Name)
	}
	table, err := labels.Open(ctx, tablePath, variables...)
	if err != nil {
		return nil, err
	}
	if hasRowNames(table) {
		table.Header = slices.Insert(table.Header, 0, "")
	}
	t := &tableReader{Table: table}
	for _, name := range variables {
		k, err := table.Index(name)
		if err != nil {
			return nil, err
		}
		t.variables = append(t.variables, k)
	}
	if err := r.settings.checkNames(table); err != nil {
		return nil, err
	}
	if t.subject, err = chooseSubjectColumn(table, r.declaredSubject(), t.variables); err != nil {
		return nil, err
	}
	if t.subject != noColumn {
		r.subjectHeader = table.Header[t.subject]
	}
	if t.subfolder, err = filepath.Rel(r.dir, filepath.Dir(tablePath)); err != nil {
		return nil, err
	}
	if t.split, err = chooseSplitColumn(table, r.settings.Split, t.variables); err != nil {
		return nil, err
	}
	if r.info.NoImages {
		return t, nil
	}
	files, err := picture.Names(filepath.Dir(tablePath))
	if errors.Is(err, picture.ErrNoImage) {
		return nil, fmt.Errorf("%w, and %w", err, ErrNoImages)
	}
	if err != nil {
		return nil, err
	}
	t.images = newIndex(files)
	t.lineOf = make([]int, len(files))
	t.file, err = chooseFileColumn(ctx, table, t.images, r.settings.File, t.usedColumns())
	return t, err
}

// hasRowNames reports whether each row starts with a cell that has no header, as R's write.table makes them.
// The proof is that the file names stand one column to the right of their header.
func hasRowNames(table *labels.Table) bool {
	k := slices.IndexFunc(table.Header, func(header string) bool { return fileHeader.MatchString(names.Fold(header)) })
	return k >= 0 && !slices.ContainsFunc(table.Head, func(row sheet.Row) bool {
		shifted := !hasImageExtension(row.Cell(k)) && hasImageExtension(row.Cell(k+1))
		return !shifted || len(row.Cells) != len(table.Header)+1
	})
}

func (t *tableReader) usedColumns() []int {
	used := slices.Clone(t.variables)
	if t.file != nil {
		used = append(used, t.file.index)
	}
	if t.split != nil {
		used = append(used, t.split.index)
	}
	return used
}

func (r *reader) readTable(ctx context.Context, t *tableReader) error {
	err := t.Each(ctx, func(row sheet.Row) error {
		image, usable, err := t.place(row)
		if usable {
			r.rows = append(r.rows, image)
			for v, k := range t.variables {
				r.columns[v].Cells = append(r.columns[v].Cells, labels.Keep(row.Cell(k)))
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, column := range r.columns {
		column.Separator = t.Separator
	}
	if t.split != nil {
		if err := t.split.check(); err != nil {
			return fmt.Errorf("%s: %w", t.Path, err)
		}
		r.splitOrigin = fmt.Sprintf("the column %q", t.split.header)
	}
	if t.file == nil {
		return nil
	}
	return r.describeTable(t)
}

// imageName returns the path of a row's image, or "" if it is not there. Where no images are read, it names the row.
func (t *tableReader) imageName(row sheet.Row) (string, error) {
	if t.file == nil {
		return path.Join(t.subfolder, fmt.Sprint("row ", row.Line)), nil
	}
	cell := row.Cell(t.file.index)
	found := t.file.find(t.images, row)
	switch {
	case found.image == noImage:
		t.missing.Add(row.Line, "there is no image %.200q", cell)
		return "", nil
	case !found.unique():
		return "", fmt.Errorf("line %d: %q may be %s or %s: give its whole path",
			row.Line, cell, t.images.files[found.image].Name, t.images.files[found.other].Name)
	case t.lineOf[found.image] > 0:
		return "", fmt.Errorf("lines %d and %d both label %s: keep one",
			t.lineOf[found.image], row.Line, cell)
	}
	t.lineOf[found.image] = row.Line
	return path.Join(t.subfolder, t.images.files[found.image].Name), nil
}

// place finds the image, the subject and the split of a row. usable is false if it lacks the image or the split.
func (t *tableReader) place(row sheet.Row) (image labelledImage, usable bool, err error) {
	image = labelledImage{table: t, line: row.Line, hasSplit: t.split != nil}
	image.item.Name, err = t.imageName(row)
	if image.item.Name == "" {
		return image, false, err
	}
	if t.subject != noColumn {
		image.item.Subject = labels.Keep(row.Cell(t.subject))
	}
	if t.split == nil {
		return image, true, nil
	}
	if row.Cell(t.split.index) == "" {
		t.missing.Add(row.Line, "%s has no split", image.item.Name)
		return image, false, nil
	}
	split, err := t.split.parse(row.Cell(t.split.index))
	if err != nil {
		return image, false, fmt.Errorf("line %d: %w", row.Line, err)
	}
	mark(&image.item, split)
	return image, true, nil
}

// describeTable notes which column named the images, and which columns and images were not used.
// It refuses a table that labels no image.
func (r *reader) describeTable(t *tableReader) error {
	var unlisted []string
	for i, line := range t.lineOf {
		if line == 0 {
			unlisted = append(unlisted, path.Join(t.subfolder, t.images.files[i].Name))
		}
	}
	if len(unlisted) == len(t.lineOf) {
		return fmt.Errorf("%s: no row names an image in its folder: the column %q has %.200q, but the images "+
			"have names such as %s, and %w",
			t.Path, t.file.header, t.Head[0].Cell(t.file.index), t.images.files[0].Name, ErrNoImages)
	}
	name := path.Join(t.subfolder, filepath.Base(t.Path))
	text := fmt.Sprintf("In %s, the column %q names the images.", name, t.file.header)
	var unused []string
	used := t.usedColumns()
	for k, header := range t.Header {
		if header != "" && k != t.subject && !slices.Contains(used, k) {
			unused = append(unused, header)
		}
	}
	if len(unused) > 0 {
		text += fmt.Sprintf(" Columns that are not used: %.1000s.", names.List(unused))
	}
	r.note("%s", text)
	if len(unlisted) > 0 {
		const examples = 5
		r.note("Images with no row of labels, which are not used: %d, such as %s.",
			len(unlisted), strings.Join(unlisted[:min(len(unlisted), examples)], ", "))
	}
	return nil
}
