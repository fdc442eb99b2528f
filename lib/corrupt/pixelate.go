package corrupt

import (
	"math"

	"cfrlab/lib/picture"
)

var pixelateScales = [Severities]float64{0.6, 0.5, 0.4, 0.3, 0.25}

// pixelate shrinks the image with Pillow's box filter, and enlarges it again with Pillow's nearest neighbour.
// It follows Pillow's rounding exactly, because that decides which block a whole row or column falls in.
func pixelate(_ *work, m *picture.Image, severity int) *picture.Image {
	scale := pixelateScales[severity-1]
	narrow := shrinkRows(m, boxes(m.W, scale))
	small := shrinkColumns(narrow, boxes(m.H, scale))
	return enlarge(small, m.W, m.H)
}

// box is the samples that one output averages.
type box struct {
	first, count int
	weight       int // 1/count, in fixed point
}

// boxWeightBits is the precision of Pillow's fixed point.
const boxWeightBits = 22

func (b box) mean(sum int) uint8 {
	return uint8((sum*b.weight + 1<<(boxWeightBits-1)) >> boxWeightBits)
}

// boxes divides an axis of n samples into n·scale boxes. A sample belongs to the box that holds its centre.
func boxes(n int, scale float64) []box {
	all := make([]box, max(1, int(float64(n)*scale)))
	width := float64(n) / float64(len(all))
	for j := range all {
		b := &all[j]
		centre := float64((float64(j) + 0.5) * width) // the conversion forbids a fused multiply-add
		start := int(centre - width/2 + 0.5)
		end := min(n, int(centre+width/2+0.5))
		for i := start; i < end; i++ {
			distance := (float64(i) - centre + 0.5) * (1 / width)
			if distance <= -0.5 || distance > 0.5 {
				continue
			}
			if b.count == 0 {
				b.first = i
			}
			b.count++
		}
		b.weight = int(math.Round(1 << boxWeightBits / float64(b.count)))
	}
	return all
}

func shrinkRows(m *picture.Image, columns []box) *picture.Image {
	out := picture.New(len(columns), m.H)
	for y := range m.H {
		from, to := imageRow(m, y), imageRow(out, y)
		for x, box := range columns {
			var r, g, b int
			for rest := from[3*box.first:][:3*box.count]; len(rest) >= 3; rest = rest[3:] {
				r += int(rest[0])
				g += int(rest[1])
				b += int(rest[2])
			}
			mean := pixel(to, x)
			mean[0] = box.mean(r)
			mean[1] = box.mean(g)
			mean[2] = box.mean(b)
		}
	}
	return out
}

func shrinkColumns(m *picture.Image, rows []box) *picture.Image {
	out := picture.New(m.W, len(rows))
	sums := make([]int, 3*m.W)
	for y, box := range rows {
		for k := range box.count {
			for i, level := range imageRow(m, box.first+k)[:len(sums)] {
				sums[i] += int(level)
			}
		}
		to := imageRow(out, y)[:len(sums)]
		for i, sum := range sums {
			to[i] = box.mean(sum)
			sums[i] = 0
		}
	}
	return out
}

func enlarge(small *picture.Image, width, height int) *picture.Image {
	out := picture.New(width, height)
	columns, rows := nearestSamples(small.W, width), nearestSamples(small.H, height)
	for y, row := range rows {
		from, to := imageRow(small, row), imageRow(out, y)
		if y > 0 && row == rows[y-1] {
			copy(to, imageRow(out, y-1))
			continue
		}
		for x, column := range columns {
			*pixel(to, x) = *pixel(from, column)
		}
	}
	return out
}

// nearestSamples returns which of `from` samples each of `to` samples copies.
// Like Pillow, it adds the step again and again. Multiplying would round some positions the other way.
func nearestSamples(from, to int) []int {
	step := float64(from) / float64(to)
	samples := make([]int, to)
	at := step / 2
	for j := range samples {
		samples[j] = min(int(at), from-1)
		at += step
	}
	return samples
}
