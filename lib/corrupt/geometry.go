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
	thin, small := picture.New(len(columns), m.H), picture.New(len(columns), len(rows))
	for y := range m.H {
		from, to := m.Pix[3*y*m.W:], thin.Pix[3*y*thin.W:]
		for x, box := range columns {
			var r, g, b int
			for p := from[3*box.first:][:3*box.count]; len(p) >= 3; p = p[3:] {
				r, g, b = r+int(p[0]), g+int(p[1]), b+int(p[2])
			}
			p := to[3*x:][:3]
			p[0], p[1], p[2] = box.mean(r), box.mean(g), box.mean(b)
		}
	}
	sums := make([]int, 3*small.W)
	for y, box := range rows {
		for k := range box.count {
			for i, p := range thin.Pix[(box.first+k)*len(sums):][:len(sums)] {
				sums[i] += int(p)
			}
		}
		to := small.Pix[y*len(sums):][:len(sums)]
		for i, sum := range sums {
			to[i], sums[i] = box.mean(sum), 0
		}
	}
	out, across, down := picture.New(m.W, m.H), enlargement(small.W, m.W), enlargement(small.H, m.H)
	for y, row := range down {
		from, to := small.Pix[3*row*small.W:], out.Pix[3*y*m.W:][:3*m.W]
		if y > 0 && row == down[y-1] {
			copy(to, out.Pix[3*(y-1)*m.W:])
			continue
		}
		for x, column := range across {
			*(*[3]uint8)(to[3*x:]) = [3]uint8(from[3*column:])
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

func (b box) mean(sum int) uint8 { return uint8((sum*b.weight + 1<<21) >> 22) }

func enlargement(from, to int) []int {
	step := float64(from) / float64(to)
	reads, at := make([]int, to), step/2
	for j := range reads {
		reads[j] = min(int(at), from-1)
		at += step
	}
	return reads
}
