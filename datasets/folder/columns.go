package folder

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"cfrlab/datasets/internal/labels"
	"cfrlab/internal/names"
	"cfrlab/internal/sheet"
	"cfrlab/lib/dag"
)

// idHeader matches the folded headers of row counters, identifiers and other files, such as image_id.
// "Unnamed: 0" is what pandas calls a counter that had no header.
var idHeader = regexp.MustCompile(`^(unnamed:.*|row|(.*_)?(id|idx|index|uid|file_names?))$`)

// usableColumns returns the columns that can be variables, for tables with no graph. It notes why others cannot.
func (r *reader) usableColumns(ctx context.Context) (variables []string, err error) {
	columns, err := r.readCandidates(ctx)
	if err != nil {
		return nil, err
	}
	var reasons []string
	for _, column := range columns {
		isDeclared := column.Declared.Name != "" // so the user wants it, and should see its errors
		if reason := r.whyUnusable(column); reason != "" && !isDeclared {
			reasons = append(reasons, column.Name+" "+reason)
			continue
		}
		variables = append(variables, column.Name)
	}
	leftOut := ""
	if len(reasons) > 0 {
		leftOut = fmt.Sprintf(" Left out: %.1000s.", strings.Join(reasons, "; "))
	}
	if len(variables) == 0 {
		return nil, fmt.Errorf("%s has no column that can be a variable: that takes numbers, or a few words.%s",
			r.tables[0], leftOut)
	}
	r.note("There is no graph, so each column that can be a variable is one, and none causes another. "+
		"To choose, save a graph.dag in the folder.%s", leftOut)
	return variables, nil
}

// readCandidates returns the cells of each column of the first table that may be a variable, from all the tables.
func (r *reader) readCandidates(ctx context.Context) (columns []*labels.Column, err error) {
	for t, path := range r.tables {
		table, err := labels.Open(ctx, path, "file_name")
		if err != nil {
			return nil, err
		}
		if t == 0 {
			if columns, err = r.candidatesOf(table); err != nil {
				return nil, err
			}
		}
		positions := make([]int, len(columns))
		for c, column := range columns {
			column.Separator = table.Separator
			positions[c] = noColumn
			if k, err := table.Index(column.Name); err == nil {
				positions[c] = k
			}
		}
		err = table.Each(ctx, func(row sheet.Row) error {
			for c, k := range positions {
				cell := ""
				if k != noColumn {
					cell = labels.Keep(row.Cell(k))
				}
				columns[c].Cells = append(columns[c].Cells, cell)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// candidatesOf returns an empty column for each one of a table that gives no file, id, split or subject.
func (r *reader) candidatesOf(table *labels.Table) (columns []*labels.Column, err error) {
	split, err := chooseSplitColumn(table, r.settings.Split, nil)
	if err != nil {
		return nil, err
	}
	if _, err := chooseSubjectColumn(table, r.declaredSubject(), nil); err != nil {
		return nil, err
	}
	others := []string{subjectHeader, names.Fold(r.declaredSubject()), names.Fold(r.settings.File)}
	for k, header := range table.Header {
		if _, err := dag.New([]string{header}, nil); err != nil { // it is no name, as when it is empty
			continue
		}
		folded := names.Fold(header)
		namesRow := fileHeader.MatchString(folded) || idHeader.MatchString(folded) ||
			hasImageExtension(table.Head[0].Cell(k))
		hasRole := namesRow || slices.Contains(others, folded) || split != nil && k == split.index
		if hasRole && r.settings.declaration(header).Name == "" {
			continue
		}
		if _, err := table.Index(header); err != nil { // two columns have this name
			return nil, err
		}
		columns = append(columns, r.newColumn(header, func(int) string { return table.Path }))
	}
	return columns, nil
}

// whyUnusable reads a column, and says in a few words why it cannot be a variable. It returns "" if it can.
// A few bad or missing cells are no reason: they are reported with their lines, as under a graph.
func (r *reader) whyUnusable(column *labels.Column) string {
	isNested := func(cell string) bool { return strings.HasPrefix(cell, "{") || strings.HasPrefix(cell, "[") }
	if slices.ContainsFunc(column.Cells, isNested) {
		return "holds lists or objects"
	}
	if err := labels.Read([]*labels.Column{column}, r.settings.Decimal); err != nil {
		if column.MostlyNumbers() {
			return ""
		}
		return "is neither numbers nor a few words"
	}
	known := slices.DeleteFunc(slices.Clone(column.Values), math.IsNaN)
	switch {
	case 2*len(known) < len(column.Values):
		return "is missing in most rows"
	case len(known) == 0 || slices.Min(known) == slices.Max(known):
		return "has one value"
	}
	return ""
}
