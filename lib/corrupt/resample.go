package corrupt

import "math"

const (
	lanes = 16   // floats in the widest vector
	tile  = 1024 // columns that are resampled together, so that a very wide image needs no more memory
)

// resampling makes each pixel of a row from a few nearby ones. Vectors cannot gather, so
// each block of lanes outputs is a sum of whole stretches of the input, weighted lane by lane.
type resampling struct {
	starts    []int // of each block's stretches, and the end of the last
	stretches []stretch
}

type stretch struct {
	offset  int
	weights [lanes]float32
}

// newResampling makes n pixels of c floats. Pixel x is the sum of reads(x), whose offsets are pixels; the line starts at pixel left.
func newResampling(n, c, left int, reads func(x int) []source) (r resampling) {
	blocks := n*c/lanes + 1
	r.starts, r.stretches = make([]int, 1, blocks+1), make([]stretch, 0, 4*blocks)
	for x := range n {
		sources := reads(x)
		for i := x * c; i < (x+1)*c; i++ {
			first := r.starts[len(r.starts)-1]
			for _, s := range sources {
				k, offset := len(r.stretches)-1, lanes+i+(s.offset-left-x)*c-i%lanes
				for k >= first && r.stretches[k].offset != offset {
					k--
				}
				if k < first {
					k, r.stretches = len(r.stretches), append(r.stretches, stretch{offset: offset})
				}
				r.stretches[k].weights[i%lanes] += s.weight
			}
			if i%lanes == lanes-1 || i == n*c-1 {
				r.starts = append(r.starts, len(r.stretches))
			}
		}
	}
	return r
}

// line returns n floats for a resampling to read, and the same with the zeros that it needs at each end.
func (w *work) line(n int) (line, padded []float32) {
	padded = w.floats(n + 2*lanes)
	clear(padded)
	return padded[lanes:][:n], padded
}

// addResampled adds to each row of sum a resampled line, which fill gives from its pixel left on. Offsets rise with x, and within its reads.
func (w *work) addResampled(sum plane, reads func(x int) []source, fill func(line []float32, y, left int)) {
	for first, used := 0, w.used; first < sum.w; first, w.used = first+tile, used {
		n, left := min(tile, sum.w-first), reads(first)[0].offset
		across, last := newResampling(n, sum.c, left, func(x int) []source { return reads(first + x) }), reads(first+n-1)
		line, padded := w.line((last[len(last)-1].offset - left + 1) * sum.c)
		for y := range sum.h {
			fill(line, y, left)
			resample(sum.row(y)[first*sum.c:][:n*sum.c], padded, across)
		}
	}
}

// between is a position between two samples.
type between struct {
	low, high int
	share     float32 // of high
}

// zoomAxis returns where each sample of a centre zoom reads. There may be more than n.
func zoomAxis(n int, zoom float64) []between {
	kept := int(math.Ceil(float64(n) / zoom))
	first := (n - kept) / 2
	reads := make([]between, int(math.RoundToEven(float64(kept)*zoom)))
	for j := range reads {
		at := float64(j) * float64(kept-1) / float64(max(1, len(reads)-1))
		low := int(at)
		reads[j] = between{first + low, first + min(low+1, kept-1), float32(at - float64(low))}
	}
	return reads
}

// addZoomed adds p, read at the given rows and columns, to sum.
func (w *work) addZoomed(sum, p plane, rows, columns []between) {
	var pair [2]source
	reads := func(b between, stride int) []source {
		pair = [2]source{{b.low * stride, 1 - b.share}, {b.high * stride, b.share}}
		return pair[:]
	}
	w.addResampled(sum, func(x int) []source { return reads(columns[x], 1) }, func(line []float32, y, left int) {
		mix(line, p.v[left*p.c:], reads(rows[y], p.w*p.c))
	})
}
