package morphomnist

import (
	"context"
	"fmt"
	"slices"

	"cfrlab/datasets/internal/labels"
	"cfrlab/internal/sheet"
)

// labelRow is the thickness and the intensity of a digit, and the line that they are on.
type labelRow struct {
	labels []float64 // nil if the digit has no row
	line   int
}

// readLabels returns the row of each digit. If the table has no intensity, it is measured from the digit.
func readLabels(table *labels.Table, greys []string) ([]labelRow, error) {
	wanted := []string{"index", "thickness"}
	if table.Has("intensity") {
		wanted = append(wanted, "intensity")
	}
	columns, lines, err := readColumns(table, wanted)
	if err != nil {
		return nil, err
	}
	indexes, measurements := columns[0], columns[1:]
	rows := make([]labelRow, len(greys))
	for k, index := range indexes.Values {
		i := int(index)
		if float64(i) != index || i < 0 || i >= len(greys) || rows[i].labels != nil {
			return nil, fmt.Errorf("%s: the index %v is repeated, or is none of the %d images",
				indexes.Where(k), index, len(greys))
		}
		rows[i].line = lines[k]
		for _, column := range measurements {
			rows[i].labels = append(rows[i].labels, column.Values[k])
		}
		if len(measurements) == 1 {
			rows[i].labels = append(rows[i].labels, Intensity([]byte(greys[i])))
		}
	}
	return rows, nil
}

// readColumns reads the named columns as numbers, and returns the line of each row.
func readColumns(table *labels.Table, wanted []string) (columns []*labels.Column, lines []int, err error) {
	where := func(row int) string { return fmt.Sprintf("%s: line %d", table.Path, lines[row]) }
	var positions []int
	for _, name := range wanted {
		k, err := table.Index(name)
		if err != nil {
			return nil, nil, err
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
