package compiler

import (
	"slices"

	"github.com/gomlx/compute"

	"cfrlab/internal/vector"
)

// mover copies the elements of a tensor from one layout to another, as rows along the last axis.
type mover struct {
	all vector.Rows // without the arrays
	// The target's rows are evenly spaced within each matrix. matrices has where each starts.
	matrices      []int32
	rowsPerMatrix int
}

func newMover(to, from layout) *mover {
	both := merged(to, from)
	to, from = both[0], both[1]
	last := to.rank() - 1
	rows := merged(to.axes(0, last))[0]
	matrices := rows.axes(0, rows.rank()-1)
	matrices.offset = to.offset
	return &mover{
		all: vector.Rows{
			ToStride: rows.strides[matrices.rank()], ToStep: to.strides[last], Columns: to.dims[last],
			Starts: from.axes(0, last).offsets(), FromOrigin: from.offset, FromStep: from.strides[last],
		},
		matrices: matrices.offsets(), rowsPerMatrix: rows.dims[matrices.rank()],
	}
}

func (m *mover) size() int { return len(m.all.Starts) * m.all.Columns }

// move copies the elements from first up to, but without, last. out starts at the place start of its layout.
func (m *mover) move(out, in []float32, first, last, start int) {
	part, width := m.all, m.all.Columns
	part.From = in
	row, column := first/width, first%width
	matrix, inMatrix := row/m.rowsPerMatrix, row%m.rowsPerMatrix
	for left := last - first; left > 0; column = 0 {
		// Copy a part of a row, or else all the whole rows of this matrix.
		rows, columns := 1, min(width-column, left)
		if columns == width {
			rows = min(left/width, m.rowsPerMatrix-inMatrix)
		}
		part.To = out[int(m.matrices[matrix])+inMatrix*part.ToStride+column*part.ToStep-start:]
		part.Starts = m.all.Starts[row : row+rows]
		part.FromOrigin = m.all.FromOrigin + column*part.FromStep
		part.Columns = columns
		part.Copy()

		left -= rows * columns
		row += rows
		inMatrix += rows
		if inMatrix == m.rowsPerMatrix {
			matrix++
			inMatrix = 0
		}
	}
}

// piece is a part of a tensor that is being put together.
type piece struct {
	from view
	// place returns where the piece goes, as a part of the whole.
	place func(whole view) view
}

// assembled returns a tensor of the given dimensions, into which the pieces are copied in turn.
// Its axes lie in memory in the given order.
func assembled(pieces []piece, dims, order []int) view {
	target := whole(nil, pick(dims, order)).transposed(inverse(order)...)
	var inputs []view
	var movers []*mover
	for _, p := range pieces {
		inputs = append(inputs, p.from)
		movers = append(movers, newMover(p.place(target).transposed(order...).layout, p.from.arranged(order)))
	}
	run := func(t *team, out []float32, in [][]float32) {
		for i, m := range movers {
			t.share(m.size(), memoryWork, func(first, last int, _ *scratch) { m.move(out, in[i], first, last, 0) })
		}
	}
	result := computed(pick(dims, order), run, inputs...)
	result.node.nonNegative = !slices.ContainsFunc(inputs, func(v view) bool { return !v.isNonNegative() })
	return result.transposed(inverse(order)...)
}

func concatenated(parts []view, axis int, dims []int) view {
	var pieces []piece
	taken := 0
	for _, part := range parts {
		start := taken
		taken += part.dims[axis]
		place := func(whole view) view { return whole.sliced(axis, start, part.dims[axis], 1) }
		pieces = append(pieces, piece{from: part, place: place})
	}
	return assembled(pieces, dims, orderFor(dims, parts))
}

// orderFor chooses the order of a result's axes in memory: that of the first operand
// that varies along all the axes that the result does, so that this operand is read in order.
func orderFor(dims []int, operands []view) []int {
	for _, v := range operands {
		variesLikeResult := true
		for axis, dim := range dims {
			variesLikeResult = variesLikeResult && (dim == 1 || v.dims[axis] > 1 && v.strides[axis] != 0)
		}
		if variesLikeResult {
			return v.memoryOrder()
		}
	}
	return span(0, len(dims))
}

// padded returns v with borders of fill, which is a scalar. It keeps the order of v's axes in memory.
func padded(v, fill view, borders []compute.PadAxis) view {
	return paddedInOrder(v, fill, borders, orderFor(v.dims, []view{v}))
}

// paddedInOrder is [padded] with the order of the result's axes in memory, in case it must copy v.
func paddedInOrder(v, fill view, borders []compute.PadAxis, order []int) view {
	borders = append(slices.Clone(borders), make([]compute.PadAxis, v.rank()-len(borders))...)
	// A negative border crops. It is left out at first.
	dims := slices.Clone(v.dims)
	for axis, b := range borders {
		dims[axis] += max(b.Start, 0) + max(b.End, 0) + (v.dims[axis]-1)*b.Interior
	}
	result := v
	if !slices.Equal(dims, v.dims) {
		inside := func(whole view) view {
			for axis, b := range borders {
				whole = whole.sliced(axis, max(b.Start, 0), v.dims[axis], 1+b.Interior)
			}
			return whole
		}
		result = assembled(append(fillers(fill, borders, dims), piece{from: v, place: inside}), dims, order)
	}
	for axis, b := range borders {
		result = result.sliced(axis, -min(b.Start, 0), dims[axis]+min(b.Start, 0)+min(b.End, 0), 1)
	}
	return result
}

// fillers returns pieces that cover the borders of a tensor of the given dimensions.
func fillers(fill view, borders []compute.PadAxis, dims []int) []piece {
	var pieces []piece
	cover := func(axis, start, count int) {
		if count > 0 {
			place := func(whole view) view { return whole.sliced(axis, start, count, 1) }
			pieces = append(pieces, piece{from: place(fill.expanded(dims)), place: place})
		}
	}
	if slices.ContainsFunc(borders, func(b compute.PadAxis) bool { return b.Interior > 0 }) {
		cover(0, 0, dims[0])
		return pieces
	}
	for axis, b := range borders {
		cover(axis, 0, b.Start)
		cover(axis, dims[axis]-b.End, b.End)
	}
	return pieces
}
