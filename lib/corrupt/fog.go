package corrupt

import (
	"math/bits"
	"slices"

	"cfrlab/lib/picture"
)

var fogSettings = [Severities]struct {
	amount float32 // of the thickest fog, in shares of white
	decay  float32 // the noise shrinks by its square at each finer scale
}{
	{amount: 1.5, decay: 2},
	{amount: 2, decay: 2},
	{amount: 2.5, decay: 1.7},
	{amount: 2.5, decay: 1.5},
	{amount: 3, decay: 1.4},
}

// fog adds a fractal cloud, and scales the sum so that nothing is brighter than the image's brightest sample.
func fog(w *work, m *picture.Image, severity int) *picture.Image {
	setting := fogSettings[severity-1]
	cloud := w.diamondSquare(m.W, m.H, setting.decay)
	lowest, highest := cloud.values[0], cloud.values[0]
	for _, value := range cloud.values { // faster than slices.Min and Max, which look out for NaN
		if value < lowest {
			lowest = value
		} else if value > highest {
			highest = value
		}
	}
	const leastSpread = 1e-20 // the cloud of a single pixel is flat
	cloudToLevels := 255 * setting.amount / max(highest-lowest, leastSpread)
	brightest := float32(slices.Max(m.Pix)) / 255
	scale := brightest / (brightest + setting.amount)

	out := picture.New(m.W, m.H)
	for y := range m.H {
		for x, value := range cloud.row(y)[:m.W] {
			from, to := pixel(m.Pix, y*m.W+x), pixel(out.Pix, y*m.W+x)
			added := (value - lowest) * cloudToLevels
			for k := range from {
				to[k] = truncate((float32(from[k]) + added) * scale)
			}
		}
	}
	return out
}

// cloudSize returns the size of a cloud that covers an image. Its sides are powers of two.
//
// In imagecorruptions the cloud is a square, which would dwarf a long thin image. So it is square up to a side of
// 4096. Beyond that it is a strip, which is widened towards 4096 only while its area stays in proportion.
func cloudSize(width, height int) (cloudWidth, cloudHeight int) {
	const (
		squareSide = 1 << 12
		maxExcess  = 16      // times the area that is needed
		maxArea    = 1 << 26 // as for the largest square image that can be read
	)
	width, height = nextPowerOfTwo(width), nextPowerOfTwo(height)
	long := max(width, height)
	area := max(squareSide*squareSide, min(maxExcess*width*height, maxArea))
	short := min(long, squareSide, area/long)
	return max(width, short), max(height, short)
}

func nextPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }

// diamondSquare makes a fractal cloud, whose edges wrap round, with the diamond-square algorithm.
func (w *work) diamondSquare(width, height int, decay float32) plane {
	width, height = cloudSize(width, height)
	cloud := w.plane(width, height, 1)
	clear(cloud.values)
	at := func(y, x int) *float32 { return &cloud.values[(y&(height-1))*width+x&(width-1)] }
	amplitude := float32(1)
	for step := max(width, height); step >= 2; step /= 2 {
		// Each point of a grid becomes the mean of its neighbours at ±(dy, dx) and ±(dx, −dy), plus uniform noise.
		fill := func(top, left, dy, dx int) {
			for y := top; y < top+height; y += step {
				for x := left; x < left+width; x += step {
					sum := *at(y+dy, x+dx) + *at(y-dy, x-dx) + *at(y+dx, x-dy) + *at(y-dx, x+dy)
					*at(y, x) = sum/4 + amplitude*float32(int32(w.source.Uint64()))/(1<<31)
				}
			}
		}
		half := step / 2
		fill(half, half, half, half) // the centres of the squares
		fill(0, half, 0, half)       // the middles of their top sides
		fill(half, 0, 0, half)       // and of their left sides
		amplitude /= decay * decay
	}
	return cloud
}
