package linalg

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

const (
	// strip is the number of columns that are packed side by side: three of the widest vectors.
	strip = 3 * lanes
	// height is the number of rows of a product that the kernel sums at once.
	height = 8
	// depth is the number of rows that are packed at once. A strip of them stays in a core's own cache.
	depth = 512
	// band is the number of strips that stay there while all the others pass by.
	band = 4
	// packedAtOnce is a number of rows whose parts in a strip fill whole cache lines, and are read in order.
	packedAtOnce = 8
)

// packings keeps the buffers of [AddGram], which a stream calls hundreds of times.
var packings = sync.Pool{New: func() any { return new([]float64) }}

// AddGram adds scale·AᵀA to the upper triangle of sum. A has d columns, sum is d×d, and both are given row by row.
// Entries just below the diagonal may change too.
func AddGram(sum, a []float64, d int, scale float64) {
	strips := roundUp(d, strip) / strip
	buffer := packings.Get().(*[]float64)
	defer packings.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], strips*strip*min(depth, len(a)/d))
	packed := *buffer
	for rows := range slices.Chunk(a, depth*d) {
		size := strip * len(rows) / d
		packedStrip := func(s int) []float64 { return packed[s*size : (s+1)*size] }
		inParallel(roundUp(len(rows)/d, packedAtOnce)/packedAtOnce, func(k int) {
			first := k * packedAtOnce
			some := rows[first*d : min((first+packedAtOnce)*d, len(rows))]
			for s := range strips {
				pack(packedStrip(s)[first*strip:], some, d, s*strip)
			}
		})
		inParallel(roundUp(strips, band)/band, func(b int) {
			for other := b * band; other < strips; other++ {
				for s := b * band; s < min((b+1)*band, other+1); s++ {
					addStripProduct(sum[s*strip*d:], d, other*strip, packedStrip(s), packedStrip(other), scale)
				}
			}
		})
	}
}

// pack copies a strip of columns from each row, so that the kernel reads memory in order. Zeros fill the last strip.
func pack(to, rows []float64, d, firstColumn int) {
	for row := range slices.Chunk(rows, d) {
		copied := copy(to[:strip], row[firstColumn:])
		clear(to[copied:strip])
		to = to[strip:]
	}
}

// addStripProduct adds scale·XᵀY to the first rows of sum, from a column on. sum has d columns.
func addStripProduct(sum []float64, d, column int, x, y []float64, scale float64) {
	rows := min(strip, len(sum)/d)
	columns := min(strip, d-column)
	var product [height][strip]float64
	for first := 0; first < rows; first += height {
		prefetchRows(&sum[first*d+column], d) // they arrive while the product is summed
		outerProducts(&product, x, y, first)
		for i := range min(height, rows-first) {
			floats.AddScaled(sum[(first+i)*d+column:][:columns], scale, product[i][:columns])
		}
	}
}
