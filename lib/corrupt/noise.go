package corrupt

import (
	"math"
	"sync"

	"cfrlab/lib/picture"
)

func gaussianNoise(w *work, m *picture.Image, level int) *picture.Image {
	deviation := [...]float32{0.08, 0.12, 0.18, 0.26, 0.38}[level]
	out := picture.New(m.W, m.H)
	for i, noise := range w.normals(len(m.Pix), 0, 255*deviation) {
		out.Pix[i] = truncate(float32(m.Pix[i]) + noise)
	}
	return out
}

func speckleNoise(w *work, m *picture.Image, level int) *picture.Image {
	deviation := [...]float32{0.15, 0.2, 0.35, 0.45, 0.6}[level]
	out := picture.New(m.W, m.H)
	for i, factor := range w.normals(len(m.Pix), 1, deviation) {
		out.Pix[i] = truncate(float32(m.Pix[i]) * factor)
	}
	return out
}

func impulseNoise(w *work, m *picture.Image, level int) *picture.Image {
	hit := uint32([...]float64{0.03, 0.06, 0.09, 0.17, 0.27}[level] * (1 << 32))
	out := picture.New(m.W, m.H)
	for i, p := range m.Pix {
		bits := w.source.Uint64()
		speck := uint32(int64(bits) >> 63)
		if uint32(bits) >= hit {
			speck = uint32(p)
		}
		out.Pix[i] = uint8(speck)
	}
	return out
}

// photons holds a Poisson distribution for each level of the input.
type photons struct {
	below [256][64]uint32 // count k is drawn by the first 32-bit value that is not above below[k]
	start [256][256]uint8 // where to start looking, by the draw's top byte
	level [64]uint8       // the output for each count
}

var photonTables = func() (tables [Severities]func() *photons) {
	for level, full := range [...]int{60, 25, 12, 5, 3} {
		tables[level] = sync.OnceValue(func() *photons { return newPhotons(full) })
	}
	return tables
}()

// newPhotons tabulates counts up to full, which is white; more would be clipped.
func newPhotons(full int) *photons {
	t := new(photons)
	for k := range full + 1 {
		t.level[k] = uint8(255 * k / full)
	}
	for p := range 256 {
		mean := float64(p*full) / 255
		mass, total := math.Exp(-mean), 0.0
		for k := range full {
			total += mass
			mass *= mean / float64(k+1)
			t.below[p][k] = uint32(min(total, 1) * math.MaxUint32)
		}
		t.below[p][full] = math.MaxUint32
		k := uint8(0)
		for top := range uint32(256) {
			for t.below[p][k] < top<<24 {
				k++
			}
			t.start[p][top] = k
		}
	}
	return t
}

func shotNoise(w *work, m *picture.Image, level int) *picture.Image {
	t, out := photonTables[level](), picture.New(m.W, m.H)
	for i, p := range m.Pix {
		draw := uint32(w.source.Uint64())
		k := t.start[p][draw>>24]
		for t.below[p][k%64] < draw {
			k++
		}
		out.Pix[i] = t.level[k%64]
	}
	return out
}
