package compiler

import (
	"slices"

	"cfrlab/internal/vector"
)

// stack is one factor of a batch of matrix products. Its axes are those of the batch, then the free ones,
// which the product keeps, and last those of the depth, which it sums over.
type stack struct {
	view
	batchAxes, depthAxes int
	// pairs says that each word has two numbers of the depth: see [vector.Panel].
	pairs bool
}

// stackOf arranges v as a stack.
func stackOf(v view, batch, depth []int) stack {
	free := slices.DeleteFunc(span(0, v.rank()), func(axis int) bool {
		return slices.Contains(batch, axis) || slices.Contains(depth, axis)
	})
	arranged := view{node: v.node, layout: v.arranged(slices.Concat(batch, free, depth))}
	return stack{view: arranged, batchAxes: len(batch), depthAxes: len(depth)}
}

func (s stack) firstDepthAxis() int { return s.rank() - s.depthAxes }
func (s stack) batch() layout       { return s.axes(0, s.batchAxes) }
func (s stack) free() layout        { return s.axes(s.batchAxes, s.firstDepthAxis()) }
func (s stack) depth() layout       { return s.axes(s.firstDepthAxis(), s.rank()) }

// withDepthOrder rearranges the axes of the depth.
func (s stack) withDepthOrder(order []int) stack {
	all := span(0, s.firstDepthAxis())
	for _, axis := range order {
		all = append(all, s.firstDepthAxis()+axis)
	}
	s.view = s.transposed(all...)
	return s
}

// hasRows reports whether s lies in memory as the right factor must: as evenly spaced rows, one for each depth.
func (s stack) hasRows() bool {
	stride, even := s.depth().stride()
	return even && stride >= 0 && s.free().isContiguous()
}

// inRows returns s so that it [stack.hasRows].
func (s stack) inRows() stack {
	if !s.hasRows() {
		depth := span(s.firstDepthAxis(), s.rank())
		order := slices.Concat(span(0, s.batchAxes), depth, span(s.batchAxes, s.firstDepthAxis()))
		s.view = s.transposed(order...).copied().transposed(inverse(order)...)
	}
	return s
}

// copyCost is the number of elements that each call must copy if s is the right factor.
func (s stack) copyCost() int {
	if s.node.constant || s.hasRows() {
		return 0
	}
	return s.size()
}

// matrixProduct returns a tensor with the axes of the batch, the free axes of a, and those of b.
// It computes the transposed product if that takes less copying.
func matrixProduct(a, b stack) view {
	straight := multiplied(a, b)
	aFirst := a.batchAxes + b.free().rank()
	order := slices.Concat(span(0, a.batchAxes), span(aFirst, straight.rank()), span(a.batchAxes, aFirst))
	switch transposing := straight.size(); {
	case a.copyCost()+transposing < b.copyCost():
		return multiplied(b, a).transposed(order...)
	case a.copyCost() < b.copyCost()+transposing: // this one is better if the caller transposes the product
		straight.twin = new(multiplied(b, a).transposed(order...))
	}
	return straight
}

// multiplied is [matrixProduct] with a as the left factor.
func multiplied(a, b stack) view {
	order := a.depth().memoryOrder()
	a, b = a.withDepthOrder(order), b.withDepthOrder(order).inRows()
	dims := slices.Concat(a.batch().dims, a.free().dims, b.free().dims)
	if parts := depthParts(a, b); parts > 1 {
		return reduced(vector.Add, multiplied(a.split(parts), b.split(parts)), 0).reshaped(dims...)
	}
	right := rowsOf(b)
	if b.node.constant {
		right, b.view = right.packed(b.view)
	}
	return computed(dims, newMultiplier(a, right).run, a.view, b.view)
}

// depthParts says into how many parts to cut a very deep product, such as a weight's gradient.
// Each part's factors then fit the cache, and cores can share the parts.
func depthParts(a, b stack) int {
	const leastDepth, mostParts = 512, 16
	depth := a.depth()
	if a.batchAxes > 0 || b.node.constant || depth.size() < 4*max(a.free().size(), b.free().size()) {
		return 1
	}
	parts := max(1, min(mostParts, depth.size()/leastDepth))
	for parts > 1 && depth.dims[0]%parts != 0 {
		parts--
	}
	return parts
}

// split cuts the first axis of the depth into parts, which become the batch.
func (s stack) split(parts int) stack {
	axis := s.firstDepthAxis()
	v := s.sliced(axis, 0, s.dims[axis]/parts, 1)
	v.strides = slices.Insert(v.strides, 0, v.dims[axis]*v.strides[axis])
	v.dims = slices.Insert(v.dims, 0, parts)
	return stack{view: v, batchAxes: 1, depthAxes: s.depthAxes}
}

// panels describes a right factor, cut into panels of columns.
type panels struct {
	matrices       []int32 // where each of the batch starts
	depth, columns int
	// stride is that of the rows. It is not used if the factor is packed.
	stride int
	// isPacked says that each panel's rows lie together, and the panels one after another.
	isPacked bool
}

func rowsOf(b stack) panels {
	batch := b.batch()
	batch.offset = b.offset
	stride, _ := b.depth().stride()
	return panels{matrices: batch.offsets(), depth: b.depth().size(), columns: b.free().size(), stride: stride}
}

func (p panels) count() int { return ceilDiv(p.columns, vector.PanelWidth) }

// columnsOf returns the first column and the width of a panel. The widths are as even as whole vectors allow,
// since a narrow panel is slow.
func (p panels) columnsOf(panel int) (first, width int) {
	start := func(panel int) int { return ceilDiv(p.columns, vector.Width) * panel / p.count() * vector.Width }
	return start(panel), min(start(panel+1), p.columns) - start(panel)
}

// aim points a product at one panel of one matrix, for the rows from the given depth on.
// next is the number of rows after which the following product starts, if it is in the same panel.
func (p panels) aim(product *vector.Panel, b []float32, matrix, panel, depth, next int) {
	first, width := p.columnsOf(panel)
	product.Columns = width
	product.BStride = p.stride
	product.Ahead = width
	if p.isPacked {
		first *= p.depth
		product.BStride = width
		product.Ahead = next * width
	}
	product.B = b[int(p.matrices[matrix])+first+depth*product.BStride:]
}

// packed returns a packed copy of the factor, which lies in v. A product then reads its memory in order.
func (p panels) packed(v view) (panels, view) {
	result := p
	result.isPacked = true
	result.matrices = layout{dims: []int{len(p.matrices)}, strides: []int{p.depth * p.columns}}.offsets()
	return result, computed([]int{len(p.matrices), p.depth, p.columns}, func(_ *team, out []float32, in [][]float32) {
		for matrix, start := range p.matrices {
			for panel := range p.count() {
				first, width := p.columnsOf(panel)
				to := out[int(result.matrices[matrix])+first*p.depth:]
				for k := range p.depth {
					copy(to[k*width:][:width], in[0][int(start)+first+k*p.stride:])
				}
			}
		}
	}, v)
}

// multiplier is the kernel of a batch of matrix products.
type multiplier struct {
	// matrices and rows are offsets in the left factor. An element's place is their sum with an offset in the depth.
	matrices, rows []int32
	step           int
	stretches      []stretch
	right          panels
	rowsPerTask    int
	pairs          bool
}

// stretch is a part of the depth that is short enough for its rows of a panel to stay in the cache.
type stretch struct {
	runs             []int32
	runLength, start int
}

func newMultiplier(a stack, right panels) *multiplier {
	const mostRows, mostDepth = 96, 512
	rows := a.free()
	rows.offset = a.offset
	m := &multiplier{matrices: a.batch().offsets(), rows: withSpareRows(rows.offsets()), right: right, pairs: a.pairs}
	m.rowsPerTask = evenPart(len(m.rows), mostRows)

	depth := merged(a.depth())[0]
	last := depth.rank() - 1
	runs, runLength := depth.axes(0, last).offsets(), depth.dims[last]
	m.step = depth.strides[last]
	start := 0
	for some := range slices.Chunk(runs, max(1, mostDepth/runLength)) {
		// A run that is too long is cut. It is then the only one of some.
		most := ceilDiv(runLength, ceilDiv(runLength, mostDepth))
		for k := 0; k < runLength; k += most {
			next := stretch{runs: slices.Clone(some), runLength: min(most, runLength-k), start: start}
			next.runs[0] += int32(k * m.step)
			m.stretches = append(m.stretches, next)
			start += len(some) * next.runLength
		}
	}
	return m
}

// withSpareRows returns a table of rows that [vector.Panel] may read past its end.
func withSpareRows(rows []int32) []int32 {
	return append(rows, slices.Repeat(rows[len(rows)-1:], vector.PanelRows)...)[:len(rows)]
}

// evenPart is the size of the fewest equal parts of n rows that have at most the given size, in whole blocks of rows.
func evenPart(n, most int) int { return roundUp(ceilDiv(n, ceilDiv(n, most)), vector.PanelRows) }

func (m *multiplier) run(t *team, out []float32, in [][]float32) {
	panels, blocks, columns := m.right.count(), ceilDiv(len(m.rows), m.rowsPerTask), m.right.columns
	work := m.rowsPerTask * m.right.depth * ceilDiv(columns, panels)
	t.share(len(m.matrices)*blocks*panels, work, func(first, last int, _ *scratch) {
		for task := first; task < last; task++ {
			matrix, block, panel := task/panels/blocks, task/panels%blocks, task%panels
			row := block * m.rowsPerTask
			column, _ := m.right.columnsOf(panel)
			product := vector.Panel{
				A: in[0], Origin: int(m.matrices[matrix]), Step: m.step, Pairs: m.pairs,
				Rows: m.rows[row:min(row+m.rowsPerTask, len(m.rows))],
				C:    out[(matrix*len(m.rows)+row)*columns+column:], CStride: columns,
			}
			for _, s := range m.stretches {
				product.Runs = s.runs
				product.RunLength = s.runLength
				product.Accumulate = s.start > 0
				m.right.aim(&product, in[1], matrix, panel, s.start, len(s.runs)*s.runLength)
				product.Multiply()
			}
		}
	})
}
