package npy

import (
	"context"
	"fmt"
	"io"

	"cfrlab/internal/spool"
)

// reorderBytes is about how much of an array is put in C order at a time.
const reorderBytes = 32 << 20

// inCOrder copies an array whose data is in Fortran order. In that order the values of a row are
// spread over the whole file, so reading them in place would take a system call for each.
func inCOrder(ctx context.Context, fortran *Array) (*Array, error) {
	copied, err := spool.New(int64(product(fortran.Shape)) * int64(fortran.Type.Size))
	if err != nil {
		return nil, fmt.Errorf("%s is in Fortran order: %w", fortran.Name, err)
	}
	if err := reorder(ctx, copied, fortran, reorderBytes); err != nil {
		_ = copied.Close()
		return nil, fmt.Errorf("cannot read %s: %w", fortran.Name, err)
	}
	return &Array{Name: fortran.Name, Type: fortran.Type, Shape: fortran.Shape, data: copied, closer: copied}, nil
}

// reorder writes the rows in C order, in blocks of about blockBytes.
func reorder(ctx context.Context, to io.Writer, fortran *Array, blockBytes int) error {
	if product(fortran.Shape) == 0 {
		return nil
	}
	rowBytes := fortran.RowSize() * fortran.Type.Size
	blockRows := min(max(1, blockBytes/rowBytes), fortran.Len())
	block := make([]byte, blockRows*rowBytes)
	for first := 0; first < fortran.Len(); first += blockRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows := min(blockRows, fortran.Len()-first)
		if err := gatherRows(block, fortran, first, rows); err != nil {
			return err
		}
		if _, err := to.Write(block[:rows*rowBytes]); err != nil {
			return err
		}
	}
	return nil
}

// gatherRows fills block with some rows in C order. The file is a sequence of columns, each of which has one
// value of every row. Short columns are read several at a time.
func gatherRows(block []byte, fortran *Array, first, rows int) error {
	const readBytes = 4096
	valueBytes, rowSize := fortran.Type.Size, fortran.RowSize()
	columnBytes := fortran.Len() * valueBytes
	columnsAtOnce := max(1, readBytes/columnBytes)
	buffer := make([]byte, (columnsAtOnce-1)*columnBytes+rows*valueBytes)
	for start := 0; start < rowSize; start += columnsAtOnce {
		columns := min(columnsAtOnce, rowSize-start)
		span := buffer[:(columns-1)*columnBytes+rows*valueBytes]
		offset := int64(start)*int64(columnBytes) + int64(first)*int64(valueBytes)
		if read, err := fortran.data.ReadAt(span, offset); read < len(span) {
			return err
		}
		for column := range columns {
			position := positionInRow(fortran.Shape, start+column)
			for row := range rows {
				value := span[column*columnBytes+row*valueBytes:][:valueBytes]
				copy(block[(row*rowSize+position)*valueBytes:], value)
			}
		}
	}
	return nil
}

// positionInRow is where C order keeps, within each row, the values of a column in Fortran order.
func positionInRow(shape []int, column int) int {
	position := 0
	for axis := 1; axis < len(shape); axis++ {
		position = position*shape[axis] + column%shape[axis]
		column /= shape[axis]
	}
	return position
}
