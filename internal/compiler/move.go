package compiler

import (
	"slices"

	"github.com/gomlx/compute"

	"cfrlab/internal/vector"
)

// mover copies the elements of a tensor from one layout to another, as a matrix whose rows are the last axis.
type mover struct {
	to, from vector.Rows // without their arrays
	columns  int
}

func newMover(to, from layout) *mover {
	both := merged(to, from)
	last := both[0].rank() - 1
	asRows := func(l layout) vector.Rows {
		return vector.Rows{Origin: l.offset, Starts: l.axes(0, last).offsets(), Step: l.strides[last]}
	}
	return &mover{to: asRows(both[0]), from: asRows(both[1]), columns: both[0].dims[last]}
}

func (m *mover) size() int { return len(m.to.Starts) * m.columns }

// move copies the elements from first up to, but without, last. out starts at the place start of its layout.
func (m *mover) move(out, in []float32, first, last, start int) {
	for first < last {
		// Copy a part of a row, or else all the whole rows.
		row, column := first/m.columns, first%m.columns
		rows, columns := 1, min(m.columns-column, last-first)
		if columns == m.columns {
			rows = (last - first) / columns
		}
		to, from := partOf(m.to, out, row, rows, column), partOf(m.from, in, row, rows, column)
		to.Origin -= start
		vector.Copy(&to, &from, columns)
		first += rows * columns
	}
}

// partOf returns some rows of a matrix in an array, from the given column on.
func partOf(matrix vector.Rows, array []float32, row, rows, column int) vector.Rows {
	matrix.Array = array
	matrix.Starts = matrix.Starts[row : row+rows]
	matrix.Origin += column * matrix.Step
	return matrix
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
