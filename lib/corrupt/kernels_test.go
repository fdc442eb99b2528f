package corrupt

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func draws(rng *rand.Rand, n int, deviation float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(deviation * rng.NormFloat64())
	}
	return values
}

func near(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }

func TestVectorKernelsAgreeWithTheirScalarTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for n := range 100 {
		levels, bytes, floats := draws(rng, n, 400), [2][]uint8{make([]uint8, n), make([]uint8, n)}, [2][]float32{make([]float32, n), make([]float32, n)}
		narrow(bytes[0], levels, 0.5)
		narrowScalar(bytes[1], levels, 0.5)
		widen(floats[0], bytes[1])
		widenScalar(floats[1], bytes[1])
		weighed := [2][]uint8{make([]uint8, n/3), make([]uint8, n/3)}
		weigh(weighed[0], bytes[1], toYCbCr[n%3])
		weighScalar(weighed[1], bytes[1], toYCbCr[n%3])

		var steps block
		for i := range steps {
			steps[i] = float32(1 + rng.IntN(255))
		}
		blocks := [2][]uint8{make([]uint8, 8*11)}
		narrowScalar(blocks[0], draws(rng, 8*11, 80), 128)
		blocks[1] = slices.Clone(blocks[0])
		roundTrip(blocks[0], 11, &steps)
		roundTripScalar(blocks[1], 11, &steps)
		if !slices.Equal(slices.Concat(bytes[0], weighed[0], blocks[0]), slices.Concat(bytes[1], weighed[1], blocks[1])) || !slices.Equal(floats[0], floats[1]) {
			t.Fatal("they differ at", n)
		}
	}
}

func TestAZoomIsBilinearAtAnyWidth(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, width := range []int{1, 2, 5, 16, 33, tile, tile + 1, 3*tile - 7} {
		for _, c := range []int{1, 3} {
			zoom := 1 + 4*rng.Float64()*rng.Float64()
			p, rows, columns := plane{width, 4, c, draws(rng, 4*width*c, 1)}, zoomAxis(4, zoom), zoomAxis(width, zoom)
			sum := plane{width, 4, c, make([]float32, len(p.v))}
			new(work).addZoomed(sum, p, rows, columns)
			for i, got := range sum.v {
				y, x := rows[i/(width*c)], columns[i/c%width]
				along := func(row []float32) float32 { return (1-x.share)*row[x.low*c+i%c] + x.share*row[x.high*c+i%c] }
				if want := (1-y.share)*along(p.row(y.low)) + y.share*along(p.row(y.high)); !near(got, want) {
					t.Fatalf("width %d, value %d: %v, want %v", width, i, got, want)
				}
			}
		}
	}
}
