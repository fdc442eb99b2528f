package morphomnist

import (
	"context"
	"fmt"
	"slices"

	"cfrlab/datasets/internal/labels"
	"cfrlab/internal/names"
	"cfrlab/internal/sheet"
)

// labelRow is the labels of a digit, and the line that they are on.
type labelRow struct {
	labels []float64 // nil if the digit has no row
	line   int
}

// part is the content of the files train or t10k.
type part struct {
	table  *labels.Table
	greys  []string // the levels of each image
	digits []string // a byte from 0 to 9 for each image, or nil if the digit is no variable
}

// measuresIntensity reports whether a variable is the intensity, and the table lacks it.
func (p part) measuresIntensity(variable string) bool {
	return names.Fold(variable) == intensity && !p.table.Has(intensity)
}

// readLabels returns the row of each image, with a label for each of the variables.
func (p part) readLabels(variables []string) ([]labelRow, error) {
	wanted := []string{"index"}
	for _, name := range variables {
		if !isDigit(name) && !p.measuresIntensity(name) {
			wanted = append(wanted, name)
		}
	}
	columns, lines, err := readColumns(p.table, wanted)
	if err != nil {
		return nil, err
	}
	indexes := columns[0]
	rows := make([]labelRow, len(p.greys))
	for k, index := range indexes.Values {
		i := int(index)
		if float64(i) != index || i < 0 || i >= len(rows) || rows[i].labels != nil {
			return nil, fmt.Errorf("%s: the index %v is repeated, or is none of the %d images",
				indexes.Where(k), index, len(rows))
		}
		rows[i] = labelRow{labels: make([]float64, len(variables)), line: lines[k]}
	}
	for v, name := range variables {
		var label func(row, image int) float64
		switch {
		case isDigit(name):
			label = func(_, image int) float64 { return float64(p.digits[image][0]) }
		case p.measuresIntensity(name):
			label = func(_, image int) float64 { return Intensity([]byte(p.greys[image])) }
		default:
			column := columns[slices.Index(wanted, name)]
			label = func(row, _ int) float64 { return column.Values[row] }
		}
		for k, index := range indexes.Values {
			rows[int(index)].labels[v] = label(k, int(index))
		}
	}
	return rows, nil
}

// readDigits reads which digit each of n images shows.
func readDigits(path string, n int) ([]string, error) {
	digits, err := readIDX(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a readable file of MNIST's labels (%w): fetch it again", path, err)
	}
	isNoDigit := func(entry string) bool { return entry[0] > 9 }
	if len(digits) != n || slices.ContainsFunc(digits, isNoDigit) {
		return nil, fmt.Errorf("%s does not hold a digit from 0 to 9 for each of the %d images", path, n)
	}
	return digits, nil
}

// readColumns reads the named columns as numbers, and returns the line of each row.
func readColumns(table *labels.Table, wanted []string) (columns []*labels.Column, lines []int, err error) {
	where := func(row int) string { return fmt.Sprintf("%s: line %d", table.Path, lines[row]) }
	var positions []int
	for _, name := range wanted {
		k, err := table.Index(name)
		if err != nil {
			return nil, nil, fmt.Errorf("%w. A graph may name those, and %s", err, digit)
		}
		positions = append(positions, k)
		columns = append(columns, &labels.Column{
			Name: name, Separator: table.Separator, Where: where, Declared: labels.Declaration{Kind: labels.KindNumber},
		})
	}
	err = table.Each(context.Background(), func(row sheet.Row) error {
		lines = append(lines, row.Line)
		for c, k := range positions {
			columns[c].Cells = append(columns[c].Cells, labels.Keep(row.Cell(k)))
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return columns, lines, labels.Read(columns, "")
}

// Intensity is the median of the levels that reach halfway from the darkest to the brightest.
func Intensity(levels []uint8) float64 {
	sorted := slices.Sorted(slices.Values(levels))
	darkest, brightest := int(sorted[0]), int(sorted[len(sorted)-1])
	first, _ := slices.BinarySearch(sorted, uint8((darkest+brightest+1)/2))
	stroke := sorted[first:]
	return (float64(stroke[len(stroke)/2]) + float64(stroke[(len(stroke)-1)/2])) / 2
}
