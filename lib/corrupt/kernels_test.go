package corrupt

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func draws(rng *rand.Rand, n int, sigma float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(sigma * rng.NormFloat64())
	}
	return values
}

func randomPlane(rng *rand.Rand, width, height, channels int) plane {
	return plane{width: width, height: height, channels: channels, values: draws(rng, width*height*channels, 1)}
}

func near(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }

func TestVectorKernelsAgreeWithScalar(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for n := range 100 {
		check := func(name string, same bool) {
			if !same {
				t.Fatalf("%s differs for %d values", name, n)
			}
		}
		values := draws(rng, n, 400)
		gotLevels, levels := make([]uint8, n), make([]uint8, n)
		toLevels(gotLevels, values, 0.5)
		toLevelsScalar(levels, values, 0.5)
		check("toLevels", slices.Equal(gotLevels, levels))

		gotFloats, floats := make([]float32, n), make([]float32, n)
		toFloats(gotFloats, levels)
		toFloatsScalar(floats, levels)
		check("toFloats", slices.Equal(gotFloats, floats))

		for _, weights := range []colourWeights{lumaWeights, cbWeights, crWeights} {
			got, want := make([]uint8, n/3), make([]uint8, n/3)
			weighColours(got, levels, weights)
			weighColoursScalar(want, levels, weights)
			check("weighColours", slices.Equal(got, want))
		}

		const stride = 11
		var steps block
		for i := range steps {
			steps[i] = float32(1 + rng.IntN(255))
		}
		want := make([]uint8, 8*stride)
		toLevelsScalar(want, draws(rng, len(want), 80), midLevel)
		got := slices.Clone(want)
		quantiseBlock(got, stride, &steps)
		quantiseBlockScalar(want, stride, &steps)
		check("quantiseBlock", slices.Equal(got, want))
	}
}

func TestAZoomIsBilinearAtAnyWidth(t *testing.T) {
	const height = 4
	rng := rand.New(rand.NewPCG(2, 2))
	for _, width := range []int{1, 2, 5, 16, 33, resampledColumns, resampledColumns + 1, 3*resampledColumns - 7} {
		for _, channels := range []int{1, 3} {
			factor := 1 + 4*rng.Float64()*rng.Float64()
			rows, columns := newZoomAxis(height, factor), newZoomAxis(width, factor)
			p := randomPlane(rng, width, height, channels)
			sum := p
			sum.values = make([]float32, len(p.values))
			new(work).addZoomed(sum, p, rows, columns)
			for i, got := range sum.values {
				y, x, c := rows.at(i/(width*channels)), columns.at(i/channels%width), i%channels
				along := func(row []float32) float32 {
					return (1-x.share)*row[x.low*channels+c] + x.share*row[x.high*channels+c]
				}
				want := (1-y.share)*along(p.row(y.low)) + y.share*along(p.row(y.high))
				if !near(got, want) {
					t.Fatalf("width %d, value %d: %v, want %v", width, i, got, want)
				}
			}
		}
	}
}

func TestAFilterIsTheDirectSumAcrossTiles(t *testing.T) {
	p := randomPlane(rand.New(rand.NewPCG(3, 3)), 2*maxTileWidth+3, 3, 2)
	taps := []tap{{dy: -1, dx: -7, weight: 0.5}, {dy: 2, dx: 5, weight: 2}}
	for i, got := range new(work).filter(p, taps, mirror).values {
		y, x := i/2/p.width, i/2%p.width
		var want float32
		for _, tap := range taps {
			want += tap.weight * p.row(mirror(y+tap.dy, p.height))[2*mirror(x+tap.dx, p.width)+i%2]
		}
		if !near(got, want) {
			t.Fatalf("value %d is %v, want %v", i, got, want)
		}
	}
}

func TestBoxBlurIsCloseToTheGaussianThatItReplaces(t *testing.T) {
	const sigma = elasticSigma * longestGaussianSide
	for _, along := range []axis{horizontal, vertical} {
		width, height := longestGaussianSide, 2
		if along == vertical {
			width, height = height, width
		}
		p := randomPlane(rand.New(rand.NewPCG(4, 4)), width, height, 2)
		gaussian := new(work).filter(p, gaussianTaps(along, sigma, elasticTruncation), symmetric)
		p.boxBlur(along, sigma)
		var squaredError, squaredSize float32
		for i, want := range gaussian.values {
			squaredError += (p.values[i] - want) * (p.values[i] - want)
			squaredSize += want * want
		}
		if relative := math.Sqrt(float64(squaredError / squaredSize)); relative > 0.06 {
			t.Errorf("along %v the relative error is %v", along, relative)
		}
	}
}

func TestTheCloudOfFogStaysInProportion(t *testing.T) {
	for size, want := range map[[2]int][2]int{
		{96, 96}:        {128, 128},
		{4000, 8}:       {4096, 4096},
		{8000, 1000}:    {8192, 4096},
		{8000, 8000}:    {8192, 8192},
		{1_000_000, 8}:  {1 << 20, 64},
		{1, 64_000_000}: {1, 1 << 26},
	} {
		if width, height := cloudSize(size[0], size[1]); [2]int{width, height} != want {
			t.Errorf("an image of %v has a cloud of %d×%d, want %v", size, width, height, want)
		}
	}
}
