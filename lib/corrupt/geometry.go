package corrupt

import (
	"math"

	"cfrlab/lib/picture"
)

func elasticTransform(w *work, m *picture.Image, level int) *picture.Image {
	reach := [...]float32{12.5, 16.25, 21.25, 25, 30}[level] * 0.005 * float32(m.H)
	shifts := w.plane(m.W, m.H, 2)
	for i := 0; i < len(shifts.v); i += 2 {
		bits := w.source.Uint64()
		shifts.v[i], shifts.v[i+1] = reach*float32(int32(bits))/(1<<31), reach*float32(int32(bits>>32))/(1<<31)
	}
	shifts = w.gaussian(shifts, 0.01*float64(m.H), 0.01*float64(m.W), 3, symmetric)

	out := picture.New(m.W, m.H)
	for y := range m.H {
		row := shifts.row(y)
		for x := range m.W {
			across, down := shifted(x, row[2*x], m.W), shifted(y, row[2*x+1], m.H)
			upper, lower := m.Pix[3*down.low*m.W:], m.Pix[3*down.high*m.W:]
			a, b := (*[3]uint8)(upper[3*across.low:]), (*[3]uint8)(upper[3*across.high:])
			c, d := (*[3]uint8)(lower[3*across.low:]), (*[3]uint8)(lower[3*across.high:])
			to := (*[3]uint8)(out.Pix[3*(y*m.W+x):])
			for k := range to {
				top := float32(a[k]) + across.share*float32(int32(b[k])-int32(a[k]))
				bottom := float32(c[k]) + across.share*float32(int32(d[k])-int32(c[k]))
				to[k] = truncate(top + down.share*(bottom-top))
			}
		}
	}
	return out
}

func shifted(i int, by float32, n int) between {
	whole := math.Floor(float64(by))
	i += int(whole)
	return between{symmetric(i, n), symmetric(i+1, n), by - float32(whole)}
}

// pixelate shrinks with Pillow's box filter and enlarges with its nearest
// neighbour, down to their rounding, which decides whole rows.
func pixelate(_ *work, m *picture.Image, level int) *picture.Image {
	scale := [...]float64{0.6, 0.5, 0.4, 0.3, 0.25}[level]
	columns, rows := boxes(m.W, scale), boxes(m.H, scale)
	narrow, small := picture.New(len(columns), m.H), picture.New(len(columns), len(rows))
	for y := range m.H {
		for x, b := range columns {
			b.mean(narrow.Pix[3*(y*narrow.W+x):][:3], m.Pix[3*y*m.W:])
		}
	}
	for y, b := range rows {
		b.mean(small.Pix[3*y*small.W:][:3*small.W], narrow.Pix)
	}
	out, across := picture.New(m.W, m.H), enlargement(small.W, m.W)
	for y, row := range enlargement(small.H, m.H) {
		for x, column := range across {
			*(*[3]uint8)(out.Pix[3*(y*m.W+x):]) = [3]uint8(small.Pix[3*(row*small.W+column):])
		}
	}
	return out
}

// box is the samples that one output averages, and their weight in 22 bits.
type box struct{ first, count, weight int }

func boxes(n int, scale float64) []box {
	all := make([]box, max(1, int(float64(n)*scale)))
	width := float64(n) / float64(len(all))
	for j := range all {
		b, centre := &all[j], float64((float64(j)+0.5)*width)
		for i := int(centre - width/2 + 0.5); i < min(n, int(centre+width/2+0.5)); i++ {
			if d := (float64(i) - centre + 0.5) * (1 / width); -0.5 < d && d <= 0.5 {
				b.first, b.count = i-b.count, b.count+1
			}
		}
		b.weight = int(math.Round(1 << 22 / float64(b.count)))
	}
	return all
}

// mean averages the box's samples of from, each as long as to.
func (b box) mean(to, from []uint8) {
	for k := range to {
		sum := 0
		for i := range b.count {
			sum += int(from[(b.first+i)*len(to)+k])
		}
		to[k] = uint8((sum*b.weight + 1<<21) >> 22)
	}
}

func enlargement(from, to int) []int {
	step := float64(from) / float64(to)
	reads, at := make([]int, to), step/2
	for j := range reads {
		reads[j] = min(int(at), from-1)
		at += step
	}
	return reads
}
