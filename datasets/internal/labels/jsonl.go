package labels

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cfrlab/datasets/internal/source"
	"cfrlab/internal/sheet"
)

// scanJSON passes each line of a JSON Lines file to visit as a row. A key that is new is added to the header.
func (t *Table) scanJSON(ctx context.Context, visit func(sheet.Row) error) error {
	columnOf := map[string]int{}
	for k, key := range t.Header {
		columnOf[key] = k
	}
	rows := 0
	return source.EachLine(ctx, t.Path, func(number int, line []byte) error {
		if len(bytes.TrimSpace(line)) == 0 {
			return nil
		}
		var object map[string]json.RawMessage
		if err := json.Unmarshal(line, &object); err != nil {
			return fmt.Errorf("line %d is not one JSON object: %w", number, err)
		}
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if _, known := columnOf[key]; !known {
				columnOf[key] = len(t.Header)
				t.Header = append(t.Header, key)
			}
		}
		rows++
		if rows > maxRows || len(t.Header) > maxColumns {
			return fmt.Errorf("it is past the limit of %d rows or of %d keys", maxRows, maxColumns)
		}
		row := sheet.Row{Line: number, Cells: make([]string, len(t.Header))}
		for key, value := range object {
			row.Cells[columnOf[key]] = cellOf(value)
		}
		return visit(row)
	})
}

// cellOf returns a JSON value as a CSV file would hold it. null is an empty cell.
func cellOf(value json.RawMessage) string {
	var text string
	if (value[0] == '"' || value[0] == 'n') && json.Unmarshal(value, &text) == nil {
		return strings.TrimSpace(text)
	}
	return string(value)
}
