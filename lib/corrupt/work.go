package corrupt

import (
	"math"
	"math/rand/v2"
	"sync"

	"cfrlab/lib/picture"
)

// work is the random numbers and scratch memory of one corruption of one image.
type work struct {
	*rand.Rand
	source *rand.PCG
	frost  *picture.Image

	arena []float32
	used  int
}

var workPool = sync.Pool{New: func() any { return new(work) }}

// arenaSize holds all that an image of a few hundred pixels a side needs.
const arenaSize = 1 << 20

func newWork(source *rand.PCG) *work {
	w := workPool.Get().(*work)
	w.Rand, w.source, w.used = rand.New(source), source, 0
	return w
}

func (w *work) release() { workPool.Put(w) }

// floats returns n values that hold anything.
func (w *work) floats(n int) []float32 {
	if w.used+n > arenaSize {
		return make([]float32, n)
	}
	if w.arena == nil {
		w.arena = make([]float32, arenaSize)
	}
	w.used += n
	return w.arena[w.used-n : w.used : w.used]
}

func (w *work) uniform(low, high float64) float64 { return low + (high-low)*w.Float64() }

// normalQuantiles turns 16 random bits into a normal draw, which is finer than 8-bit output can show.
var normalQuantiles = sync.OnceValue(func() *[1 << 16]float32 {
	var table [1 << 16]float32
	for i := range table {
		table[i] = float32(math.Sqrt2 * math.Erfinv((2*float64(i)+1)/float64(len(table))-1))
	}
	return &table
})

func (w *work) normals(n int, mean, deviation float32) []float32 {
	table, draws := normalQuantiles(), w.floats(n+3)
	for i := 0; i < n; i += 4 {
		bits, four := w.source.Uint64(), draws[i:i+4]
		four[0], four[1] = mean+deviation*table[uint16(bits)], mean+deviation*table[uint16(bits>>16)]
		four[2], four[3] = mean+deviation*table[uint16(bits>>32)], mean+deviation*table[uint16(bits>>48)]
	}
	return draws[:n]
}

// nudge keeps float32 error from costing a flat area a whole level.
const nudge = 1.0 / 1024

// truncate clips a level to 0..255 and rounds it down, as the peer does.
func truncate(level float32) uint8 { return clip(int32(level + nudge)) }

func nearest(level float32) uint8 { return clip(int32(level + 0.5)) }

func clip(level int32) uint8 { return uint8(min(max(level, 0), 255)) }
