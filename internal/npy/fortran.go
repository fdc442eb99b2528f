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
	valueBytes := fortran.Type.Size
	rowBytes := fortran.RowSize() * valueBytes
	blockRows := min(max(1, blockBytes/rowBytes), fortran.Len())
	block := make([]byte, blockRows*rowBytes)
	for first := 0; first < fortran.Len(); first += blockRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows := min(blockRows, fortran.Len()-first)
		column := make([]byte, rows*valueBytes)
		for position := range fortran.RowSize() {
			offset := int64(fortranIndex(fortran.Shape, position)+first) * int64(valueBytes)
			if read, err := fortran.data.ReadAt(column, offset); read < len(column) {
				return err
			}
			for row := range rows {
				copy(block[row*rowBytes+position*valueBytes:], column[row*valueBytes:][:valueBytes])
			}
		}
		if _, err := to.Write(block[:rows*rowBytes]); err != nil {
			return err
		}
	}
	return nil
}

// fortranIndex is where Fortran order keeps the value of the first row that C order keeps at position.
func fortranIndex(shape []int, position int) int {
	index := 0
	for axis := len(shape) - 1; axis > 0; axis-- {
		index = (index + position%shape[axis]) * shape[axis-1]
		position /= shape[axis]
	}
	return index
}
