package compiler

import (
	"cmp"
	"slices"
	"sync/atomic"

	"cfrlab/internal/vector"
)

// node is a flat array that a function takes, holds or computes.
type node struct {
	// id rises with each new node, so a node comes after its inputs.
	id   int64
	size int // the number of its elements
	// words is the length of its array. Floats and truth values take a word each.
	words int

	inputs []view
	// A computed node has a kernel, or else it is pointwise and has op.
	kernel kernel
	op     vector.Op
	// bytes says that its elements are uint8.
	bytes bool
	// nonNegative says that no element is below 0, whatever the parameters are.
	nonNegative bool

	// constant says that it does not depend on the parameters. data has its elements, once they are known.
	constant bool
	data     []float32
}

// kernel computes a node from the whole arrays of its inputs.
type kernel func(t *team, out []float32, in [][]float32) error

var lastID atomic.Int64

// newNode returns a new node of floats, seen with the given dimensions.
func newNode(dims []int, inputs ...view) view {
	n := &node{id: lastID.Add(1), size: product(dims), inputs: inputs, constant: true}
	n.words = wordsFor(4 * n.size)
	for _, input := range inputs {
		n.constant = n.constant && input.node.constant
	}
	return whole(n, dims)
}

// computed is [newNode] with a kernel that cannot fail.
func computed(dims []int, run func(t *team, out []float32, in [][]float32), inputs ...view) view {
	v := newNode(dims, inputs...)
	v.node.kernel = func(t *team, out []float32, in [][]float32) error {
		run(t, out, in)
		return nil
	}
	return v
}

// literal returns a constant with the given elements.
func literal(values []float32, dims ...int) view {
	v := newNode(dims)
	v.node.data = make([]float32, v.node.words)
	copy(v.node.data, values)
	v.node.nonNegative = slices.Min(values) >= 0
	return v
}

func scalar(value float32) view { return literal([]float32{value}) }

func (n *node) isPointwise() bool { return n.kernel == nil && len(n.inputs) > 0 }

// layout places a tensor in a flat array: its element (i, j, …) is at offset + i·strides[0] + j·strides[1] + ….
// A stride is 0 along a broadcast axis, and negative along a reversed one.
type layout struct {
	offset        int
	dims, strides []int
}

// view is a tensor whose elements lie in a node.
type view struct {
	node *node
	layout
	// twin has the same elements in another node, in transposed order. Only the one that is used gets computed.
	twin *view
}

// whole sees all of a node, in row-major order.
func whole(n *node, dims []int) view {
	strides := make([]int, len(dims))
	for axis := range dims {
		strides[axis] = product(dims[axis+1:])
	}
	return view{node: n, layout: layout{dims: slices.Clone(dims), strides: strides}}
}

func product(dims []int) int {
	size := 1
	for _, dim := range dims {
		size *= dim
	}
	return size
}

// pick returns the values at some indices.
func pick(values, indices []int) []int {
	picked := make([]int, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

// span returns the integers from first up to, but without, last.
func span(first, last int) []int {
	var all []int
	for i := first; i < last; i++ {
		all = append(all, i)
	}
	return all
}

// inverse returns the permutation that undoes order.
func inverse(order []int) []int {
	undone := make([]int, len(order))
	for i, axis := range order {
		undone[axis] = i
	}
	return undone
}

func (l layout) rank() int { return len(l.dims) }
func (l layout) size() int { return product(l.dims) }

// axes returns the layout of the axes from first up to, but without, last.
func (l layout) axes(first, last int) layout {
	return layout{dims: l.dims[first:last], strides: l.strides[first:last]}
}

// arranged has l's axis order[i] as its axis i.
func (l layout) arranged(order []int) layout {
	return layout{offset: l.offset, dims: pick(l.dims, order), strides: pick(l.strides, order)}
}

// merged returns layouts of one shape with the fewest axes that visit the same elements in the same order.
// Each has at least one axis.
func merged(layouts ...layout) []layout {
	all := make([]layout, len(layouts))
	for i, l := range layouts {
		all[i] = layout{offset: l.offset, dims: []int{1}, strides: []int{0}}
	}
	for axis, dim := range layouts[0].dims {
		if dim == 1 {
			continue
		}
		last := all[0].rank() - 1
		joins := true
		for i, l := range layouts {
			joins = joins && (all[i].dims[last] == 1 || all[i].strides[last] == dim*l.strides[axis])
		}
		for i, l := range layouts {
			if joins {
				all[i].dims[last] *= dim
				all[i].strides[last] = l.strides[axis]
			} else {
				all[i].dims = append(all[i].dims, dim)
				all[i].strides = append(all[i].strides, l.strides[axis])
			}
		}
	}
	return all
}

// stride reports whether the elements are evenly spaced, and how far apart.
func (l layout) stride() (stride int, even bool) {
	line := merged(l)[0]
	return line.strides[0], line.rank() == 1
}

// isContiguous reports whether the elements lie side by side, in row-major order.
func (l layout) isContiguous() bool {
	stride, even := l.stride()
	return even && (stride == 1 || l.size() == 1)
}

// offsets lists the place of each element, in row-major order.
func (l layout) offsets() []int32 {
	all := []int32{int32(l.offset)}
	for axis, dim := range l.dims {
		longer := make([]int32, 0, len(all)*dim)
		for _, offset := range all {
			for i := range dim {
				longer = append(longer, offset+int32(i*l.strides[axis]))
			}
		}
		all = longer
	}
	return all
}

// atOrigin is the table of one offset, 0.
var atOrigin = []int32{0}

// memoryOrder lists the axes from the largest stride to the smallest.
func (l layout) memoryOrder() []int {
	order := span(0, l.rank())
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(max(l.strides[b], -l.strides[b]), max(l.strides[a], -l.strides[a]))
	})
	return order
}

func (v view) isNonNegative() bool { return v.node.nonNegative }

// isWhole reports whether v is all of its node, in order.
func (v view) isWhole() bool { return v.size() == v.node.size && v.offset == 0 && v.isContiguous() }

// edited returns a copy of v that may be changed.
func (v view) edited() view {
	return view{node: v.node, layout: layout{v.offset, slices.Clone(v.dims), slices.Clone(v.strides)}}
}

// transposed is [layout.arranged] for a view.
func (v view) transposed(order ...int) view {
	if v.twin != nil && v.twin.transposed(order...).isWhole() {
		return v.twin.transposed(order...)
	}
	return view{node: v.node, layout: v.arranged(order)}
}

// sliced keeps count elements along an axis, from start on and step apart.
func (v view) sliced(axis, start, count, step int) view {
	v = v.edited()
	v.offset += start * v.strides[axis]
	v.dims[axis] = count
	v.strides[axis] *= step
	return v
}

// broadcast repeats v to fill dims. Its axis i becomes the axis at[i].
func (v view) broadcast(dims, at []int) view {
	strides := make([]int, len(dims))
	for i, axis := range at {
		if v.dims[i] > 1 {
			strides[axis] = v.strides[i]
		}
	}
	return view{node: v.node, layout: layout{v.offset, slices.Clone(dims), strides}}
}

// expanded is [view.broadcast] for a scalar, or for a tensor that has the rank of dims.
func (v view) expanded(dims []int) view { return v.broadcast(dims, span(0, v.rank())) }

// copied returns v's elements as the whole of a new node, whose op is [vector.Load].
func (v view) copied() view { return newNode(v.dims, v) }

// contiguous returns v's elements side by side, copying them if need be.
func (v view) contiguous() view {
	if v.isContiguous() {
		return v
	}
	return v.copied()
}

// reshaped copies the elements only if a new axis would span two old ones that do not follow each other in memory.
func (v view) reshaped(dims ...int) view {
	old := merged(v.layout)[0]
	strides := make([]int, len(dims))
	axis, left := 0, old.dims[0] // left is the part of that old axis that no new axis has taken
	for i, dim := range dims {
		if left == 1 && dim > 1 {
			axis++
			left = old.dims[axis]
		}
		if left%dim != 0 {
			return v.copied().reshaped(dims...)
		}
		left /= dim
		strides[i] = left * old.strides[axis]
	}
	return view{node: v.node, layout: layout{v.offset, slices.Clone(dims), strides}}
}
