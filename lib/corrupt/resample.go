package corrupt

import "math"

const (
	// lanes is the number of floats in the widest vector.
	lanes = 16
	// resampledColumns is how many columns are resampled together. It bounds the memory for a very wide image.
	resampledColumns = 1024
)

// resampling makes each value of a row from a few nearby values of an input line.
//
// Portable vectors cannot load each lane from its own address. So the output is cut into blocks of [lanes] values,
// and each block is a sum of a few slices of the line, with a separate weight for each lane.
type resampling struct {
	slices []weightedSlice
	starts []int // block b is the sum of slices[starts[b]:starts[b+1]]
}

// weightedSlice is [lanes] consecutive values of a line that has as many zeros added at each end.
type weightedSlice struct {
	offset  int
	weights [lanes]float32
}

// newResampling plans count pixels, from column first on. Column x is the sum of termsOf(x), whose offsets are
// columns of the input. The line that will be read starts at the input's column left.
func newResampling(first, count, channels, left int, termsOf func(x int) []term) resampling {
	const usualSlices = 4 // in a block
	blocks := count*channels/lanes + 1
	r := resampling{starts: make([]int, 1, blocks+1), slices: make([]weightedSlice, 0, usualSlices*blocks)}
	for x := range count {
		terms := termsOf(first + x)
		for channel := range channels {
			i := x*channels + channel
			lane := i % lanes
			for _, t := range terms {
				read := lanes + (t.offset-left)*channels + channel // in the padded line
				r.sliceAt(read - lane).weights[lane] += t.weight
			}
			if lane == lanes-1 || i == count*channels-1 {
				r.starts = append(r.starts, len(r.slices))
			}
		}
	}
	return r
}

// sliceAt finds the slice with the given offset in the block that is being planned, or adds one.
func (r *resampling) sliceAt(offset int) *weightedSlice {
	blockStart := r.starts[len(r.starts)-1]
	for k := len(r.slices) - 1; k >= blockStart; k-- {
		if r.slices[k].offset == offset {
			return &r.slices[k]
		}
	}
	r.slices = append(r.slices, weightedSlice{offset: offset})
	return &r.slices[len(r.slices)-1]
}

// addResampled adds a resampled line to each row of sum.
//
// termsOf gives the input columns that make up column x. They must be in rising order, and must not fall as x rises.
// fill writes the line for row y, from the input's column left on.
func (w *work) addResampled(sum plane, termsOf func(x int) []term, fill func(line []float32, y, left int)) {
	mark := w.mark()
	for first := 0; first < sum.width; first += resampledColumns {
		count := min(resampledColumns, sum.width-first)
		left := termsOf(first)[0].offset
		lastTerms := termsOf(first + count - 1)
		right := lastTerms[len(lastTerms)-1].offset
		plan := newResampling(first, count, sum.channels, left, termsOf)

		padded := w.floats((right-left+1)*sum.channels + 2*lanes)
		clear(padded)
		line := padded[lanes : len(padded)-lanes]
		for y := range sum.height {
			fill(line, y, left)
			resample(sum.row(y)[first*sum.channels:][:count*sum.channels], padded, plan)
		}
		w.freeAfter(mark)
	}
}

// position is a place between two samples of an axis.
type position struct {
	low, high int
	share     float32 // the weight of high
}

// zoomAxis keeps the middle of an axis, and stretches it with its first and last samples aligned.
type zoomAxis struct {
	first, kept int
	length      int // after stretching; it may be a little more than before
}

func newZoomAxis(n int, factor float64) zoomAxis {
	kept := int(math.Ceil(float64(n) / factor))
	return zoomAxis{first: (n - kept) / 2, kept: kept, length: int(math.RoundToEven(float64(kept) * factor))}
}

// at returns where sample j lies on the original axis.
func (z zoomAxis) at(j int) position {
	exact := float64(j) * float64(z.kept-1) / float64(max(1, z.length-1))
	low := int(exact)
	return position{low: z.first + low, high: z.first + min(low+1, z.kept-1), share: float32(exact - float64(low))}
}

// addZoomed adds a bilinear zoom of p to sum.
func (w *work) addZoomed(sum, p plane, rows, columns zoomAxis) {
	var buffer [2]term
	termsOf := func(at position, stride int) []term {
		buffer[0] = term{offset: at.low * stride, weight: 1 - at.share}
		buffer[1] = term{offset: at.high * stride, weight: at.share}
		return buffer[:]
	}
	columnTerms := func(x int) []term { return termsOf(columns.at(x), 1) }
	w.addResampled(sum, columnTerms, func(line []float32, y, left int) {
		weightedSum(line, p.values[left*p.channels:], termsOf(rows.at(y), p.width*p.channels))
	})
}
