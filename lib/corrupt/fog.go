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
	amplitude := float32(1)
	for step := max(width, height); step >= 2; step /= 2 {
		half := step / 2
		// Fill the centres of the squares, then the middles of their top sides, and then of their left sides.
		w.fillCloud(cloud, cloudGrid{step: step, top: half, left: half, dy: half}, amplitude)
		w.fillCloud(cloud, cloudGrid{step: step, left: half}, amplitude)
		w.fillCloud(cloud, cloudGrid{step: step, top: half}, amplitude)
		amplitude /= decay * decay
	}
	return cloud
}

// cloudGrid is the points of a cloud that lie whole steps from (top, left).
// With dx half a step, a point's neighbours are at ±(dy, dx) and ±(dx, −dy).
type cloudGrid struct{ step, top, left, dy int }

// fillCloud makes each point of a grid the mean of its neighbours, plus uniform noise.
func (w *work) fillCloud(cloud plane, grid cloudGrid, amplitude float32) {
	width, height := cloud.width, cloud.height
	dy, dx := grid.dy, grid.step/2
	row := func(y int) []float32 { return cloud.row(y & (height - 1)) }
	wrap := func(x int) int { return x & (width - 1) }
	for y := grid.top; y < grid.top+height; y += grid.step {
		own, right, left, below, above := row(y), row(y+dy), row(y-dy), row(y+dx), row(y-dx)
		for x := grid.left; x < grid.left+width; x += grid.step {
			sum := right[wrap(x+dx)] + left[wrap(x-dx)] + below[wrap(x-dy)] + above[wrap(x+dy)]
			own[wrap(x)] = sum/4 + amplitude*float32(int32(w.source.Uint64()))/(1<<31)
		}
	}
}
