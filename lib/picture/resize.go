package picture

// Stored models were trained on these very pixels, so the order of the arithmetic here must not change.

import (
	"context"
	"math"

	"cfrlab/internal/parallel"
)

// resize scales an opaque image with a triangle filter: first along the rows and then down the columns, with
// rounding to 8 bits after each.
func (m *Image) resize(w, h int) *Image {
	if min(w, h, m.W, m.H) < 1 {
		return New(0, 0)
	}
	if m.W != w {
		m = m.resizeRows(w)
	}
	if m.H != h {
		m = m.resizeColumns(h)
	}
	return m
}

// window is the input samples that one output sample averages.
type window struct {
	first   int
	weights []float64
	scale   float64 // 1 over the sum of the weights
}

// triangleWindows returns a window for each of `to` samples that replace `from` samples. When shrinking, the
// triangle is widened by the same factor, so that fine detail is averaged and does not alias.
func triangleWindows(from, to int) []window {
	const opaque = 255 // the weights are multiplied by alpha, which decides how exact halves are rounded
	step := float64(from) / float64(to)
	radius := max(step, 1)
	windows := make([]window, to)
	weights := make([]float64, 0, to*int(2*radius+2))
	for j := range windows {
		centre := (float64(j)+0.5)*step - 0.5
		first := max(int(math.Floor(centre-radius)), 0)
		last := min(int(math.Ceil(centre+radius)), from-1)
		weights = weights[len(weights):]
		sum := 0.0
		for i := first; i <= last; i++ {
			weight := 1 - math.Abs((float64(i)-centre)/radius)
			if weight > 0 {
				weights = append(weights, weight)
				sum += weight
			} else if len(weights) == 0 {
				first = i + 1
			}
		}
		total := 0.0
		for k, weight := range weights {
			weights[k] = opaque * (weight / sum)
			total += weights[k]
		}
		windows[j] = window{first: first, weights: weights, scale: 1 / total}
	}
	return windows
}

func (w *window) level(sum float64) uint8 { return uint8(min(int32(sum*w.scale+0.5), 255)) }

func (m *Image) resizeRows(width int) *Image {
	out := New(width, m.H)
	windows := triangleWindows(m.W, width)
	inBands(m.H, max(m.W, width), func(top, bottom int) {
		for y := top; y < bottom; y++ {
			resizeRow(out.row(y), m.row(y), windows)
		}
	})
	return out
}

func resizeRow(to, from []uint8, windows []window) {
	for x := range windows {
		window := &windows[x]
		var r, g, b float64
		for k, weight := range window.weights {
			pixel := (*[3]uint8)(from[3*(window.first+k):])
			r += float64(pixel[0]) * weight
			g += float64(pixel[1]) * weight
			b += float64(pixel[2]) * weight
		}
		*(*[3]uint8)(to[3*x:]) = [3]uint8{window.level(r), window.level(g), window.level(b)}
	}
}

func (m *Image) resizeColumns(height int) *Image {
	out := New(m.W, height)
	windows := triangleWindows(m.H, height)
	inBands(height, m.W*len(windows[0].weights), func(top, bottom int) {
		sums := make([]float64, 3*m.W)
		for y := top; y < bottom; y++ {
			window := &windows[y]
			clear(sums)
			for k, weight := range window.weights {
				for i, level := range m.row(window.first + k)[:len(sums)] {
					sums[i] += float64(level) * weight
				}
			}
			to := out.row(y)
			for i, sum := range sums {
				to[i] = window.level(sum)
			}
		}
	})
	return out
}

// inBands shares the rows of a large image among the cores, given the pixels that each row reads.
func inBands(rows, pixelsEach int, work func(top, bottom int)) {
	const bandPixels = 1 << 15
	band := max(1, bandPixels/pixelsEach)
	if rows <= band {
		work(0, rows)
		return
	}
	_ = parallel.For(context.Background(), (rows+band-1)/band, func(i int) error { // the work cannot fail
		work(i*band, min((i+1)*band, rows))
		return nil
	})
}
