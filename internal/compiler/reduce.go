package compiler

import (
	"slices"

	"cfrlab/internal/vector"
)

// reduced returns the sum or the maximum of v along some axes, or along all if none is given.
func reduced(op vector.Op, v view, axes ...int) view {
	isReduced := func(axis int) bool { return len(axes) == 0 || slices.Contains(axes, axis) }
	var keptDims []int
	for axis, dim := range v.dims {
		if !isReduced(axis) {
			keptDims = append(keptDims, dim)
		}
	}
	order := orderFor(v.dims, []view{v})
	v = v.transposed(order...).contiguous()
	// Each run of axes that are neighbours in memory is reduced at once.
	dims := slices.Clone(v.dims)
	for first := 0; first < len(dims); first++ {
		count := 1
		last := first
		for ; last < len(dims) && (isReduced(order[last]) || dims[last] == 1); last++ {
			count *= dims[last]
			dims[last] = 1
		}
		v = v.reshaped(product(dims[:first]), count, product(dims[last:]))
		for v.dims[1] > 1 {
			v = partlyReduced(op, v)
		}
	}
	return v.reshaped(dims...).transposed(inverse(order)...).reshaped(keptDims...)
}

// partlyReduced reduces the middle axis of a contiguous [outer, count, inner] in chunks, each to one element.
// Short sums round less than one long one would, and cores can share them.
func partlyReduced(op vector.Op, v view) view {
	const rowsPerChunk = 64
	offset, outer, count, inner := v.offset, v.dims[0], v.dims[1], v.dims[2]
	chunk := rowsPerChunk
	if inner == 1 {
		chunk *= vector.Width
	}
	chunks := ceilDiv(count, chunk)
	return computed([]int{outer, chunks, inner}, func(t *team, out []float32, in [][]float32) {
		t.share(outer*chunks, min(chunk, count)*inner*memoryWork, func(first, last int, _ *scratch) {
			for i := first; i < last; i++ {
				start := i % chunks * chunk
				rows := min(chunk, count-start)
				source := in[0][offset+(i/chunks*count+start)*inner:]
				if inner == 1 {
					out[i] = reduceLine(op, source[:rows])
				} else {
					vector.Fold(op, out[i*inner:][:inner], source, rows, inner)
				}
			}
		})
	}, v)
}

func reduceLine(op vector.Op, line []float32) float32 {
	rows := len(line) / vector.Width
	if rows < 2 {
		return reduceOnto(op, line[0], line[1:])
	}
	var lanes [vector.Width]float32
	vector.Fold(op, lanes[:], line, rows, vector.Width)
	return reduceOnto(op, reduceOnto(op, lanes[0], lanes[1:]), line[rows*vector.Width:])
}

func reduceOnto(op vector.Op, total float32, numbers []float32) float32 {
	for _, x := range numbers {
		if op == vector.Add {
			total += x
		} else {
			total = max(total, x)
		}
	}
	return total
}
