package corrupt

import (
	"context"
	"math"
	"path/filepath"
	"sync"

	"cfrlab/internal/setup"
	"cfrlab/lib/picture"
)

var photographs struct {
	sync.Mutex
	read [5]*picture.Image
}

func frostPhotograph(ctx context.Context, number int) (*picture.Image, error) {
	photographs.Lock()
	defer photographs.Unlock()
	if photographs.read[number] == nil {
		dir, err := setup.Frost.Ensure(ctx)
		if err != nil {
			return nil, err
		}
		if photographs.read[number], err = picture.Read(filepath.Join(dir, setup.Frost.Files[number])); err != nil {
			return nil, err
		}
	}
	return photographs.read[number], nil
}

// frost lays a window of an enlarged photograph over m. Only the window is ever enlarged.
func frost(w *work, m *picture.Image, level int) *picture.Image {
	keep, add := [...]float32{1, 0.8, 0.7, 0.65, 0.6}[level], [...]float32{0.4, 0.6, 0.7, 0.7, 0.75}[level]
	photo := w.frost
	scale := 1.1 * max(1, float64(m.H)/float64(photo.H), float64(m.W)/float64(photo.W))
	rows, columns := w.bicubicWindow(photo.H, scale, m.H), w.bicubicWindow(photo.W, scale, m.W)

	top := rows[0][0].offset
	wide := w.plane(m.W, rows[m.H-1][3].offset-top+1, 3)
	clear(wide.v)
	w.addResampled(wide, func(x int) []source { return columns[x][:] }, func(line []float32, y, left int) {
		widen(line, photo.Pix[3*((top+y)*photo.W+left):])
	})
	out, n := picture.New(m.W, m.H), 3*m.W
	both, line := w.floats(2*n), w.floats(n)
	for y, sources := range rows {
		for k := range sources {
			sources[k].offset = (sources[k].offset - top) * n
		}
		mix(line, wide.v, sources[:])
		to := out.Pix[y*n:][:n]
		narrow(to, line, 0.5) // the enlarged photograph has 8 bits
		widen(both[n:], to)
		widen(both[:n], m.Pix[y*n:])
		mix(line, both, []source{{0, keep}, {n, add}})
		narrow(to, line, nudge)
	}
	return out
}

// bicubicWindow enlarges an axis of n samples by scale, and returns what each
// sample of a random window of it reads.
func (w *work) bicubicWindow(n int, scale float64, window int) [][4]source {
	enlarged := int(math.Ceil(float64(n) * scale))
	first := w.IntN(enlarged - window)
	reads := make([][4]source, window)
	for j := range reads {
		at := (float64(first+j)+0.5)*float64(n)/float64(enlarged) - 0.5
		for k := range 4 {
			i := math.Floor(at) + float64(k-1)
			reads[j][k] = source{clamp(int(i), n), float32(keys(math.Abs(at - i)))}
		}
	}
	return reads
}

// keys is the cubic kernel with OpenCV's parameter.
func keys(d float64) float64 {
	const a = -0.75
	if d <= 1 {
		return ((a+2)*d-(a+3))*d*d + 1
	}
	return a * (((d-5)*d+8)*d - 4)
}
