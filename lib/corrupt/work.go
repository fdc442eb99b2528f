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
	source *rand.PCG      // what Rand draws from; inner loops call it directly, which is faster
	frost  *picture.Image // the photograph that was drawn for frost

	arena []float32 // scratch memory, which is kept from one image to the next
	used  int       // floats of the arena that are handed out
}

var workPool = sync.Pool{New: func() any { return new(work) }}

// arenaSize holds all that an image of a few hundred pixels a side needs.
const arenaSize = 1 << 20

func newWork(source *rand.PCG) *work {
	w := workPool.Get().(*work)
	w.Rand = rand.New(source)
	w.source = source
	w.used = 0
	return w
}

func (w *work) release() { workPool.Put(w) }

// floats returns n values that are not cleared. They come from the arena if it has room.
func (w *work) floats(n int) []float32 {
	if w.used+n > arenaSize {
		return make([]float32, n)
	}
	if w.arena == nil {
		w.arena = make([]float32, arenaSize)
	}
	start := w.used
	w.used += n
	return w.arena[start:w.used:w.used]
}

// mark returns the state of the arena, for [work.freeAfter].
func (w *work) mark() int { return w.used }

// freeAfter takes back all the floats that were handed out since the mark.
func (w *work) freeAfter(mark int) { w.used = mark }

func (w *work) uniform(low, high float64) float64 { return low + (high-low)*w.Float64() }

// normalQuantiles turns 16 random bits into a standard normal draw. That is finer than 8-bit output can show.
var normalQuantiles = sync.OnceValue(func() *[1 << 16]float32 {
	var table [1 << 16]float32
	for i := range table {
		table[i] = float32(math.Sqrt2 * math.Erfinv((2*float64(i)+1)/float64(len(table))-1))
	}
	return &table
})

// normals returns n independent normal draws. Each 64 random bits give four.
func (w *work) normals(n int, mean, sigma float32) []float32 {
	table := normalQuantiles()
	draws := w.floats(n + 3)
	for i := 0; i < n; i += 4 {
		bits := w.source.Uint64()
		four := draws[i : i+4]
		four[0] = mean + sigma*table[uint16(bits)]
		four[1] = mean + sigma*table[uint16(bits>>16)]
		four[2] = mean + sigma*table[uint16(bits>>32)]
		four[3] = mean + sigma*table[uint16(bits>>48)]
	}
	return draws[:n]
}
