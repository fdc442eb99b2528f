package compiler

import (
	"math"

	"github.com/gomlx/compute"
	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/vector"
)

// Winograd's algorithm (Lavin and Gray 2016) computes m results of a kernel g with r taps from n = m + r − 1 inputs d,
// in n multiplications and not m·r:
//
//	y = Aᵀ [(G g) ⊙ (Bᵀ d)]
//
// G and A evaluate a polynomial at n points, and B interpolates one from them. An image is cut into tiles, which are
// transformed along both axes. The sum over the channels is then one matrix product for each pair of points.

// line is the algorithm along one axis.
type line struct {
	results, points, tiles int
	kernel                 *mat.Dense   // G
	input, output, adjoint vector.Mixer // Bᵀ, Aᵀ and A
}

// evaluationPoints has, for each number of taps, points that keep the rounding error small.
// Infinity is always one more.
var evaluationPoints = map[int][]float64{
	1: {},
	3: {0, 0.625, -0.625, 1.5, -1.5},
	5: {0, 0.625, -0.625, 1.5, -1.5},
	7: {0, 0.5, -0.5, 1, -1, 2, -2},
}

// newLine returns the algorithm for a result of the given length.
func newLine(finite []float64, taps, length int) line {
	l := line{points: len(finite) + 1}
	l.results = l.points - taps + 1
	l.tiles = ceilDiv(length, l.results)
	// evaluation gives the values at the points from a number of coefficients. At infinity, that is the last of them.
	evaluation := func(coefficients int) *mat.Dense {
		m := mat.NewDense(l.points, coefficients, nil)
		for i, point := range finite {
			for power := range coefficients {
				m.Set(i, power, math.Pow(point, float64(power)))
			}
		}
		m.Set(l.points-1, coefficients-1, 1)
		return m
	}
	var interpolation mat.Dense
	_ = interpolation.Inverse(evaluation(l.points)) // the points differ, so it has an inverse
	l.kernel = evaluation(taps)
	l.input = mixerOf(interpolation.T())
	l.adjoint = mixerOf(evaluation(l.results))
	l.output = mixerOf(evaluation(l.results).T())
	return l
}

func mixerOf(m mat.Matrix) vector.Mixer {
	var mixer vector.Mixer
	mixer.Outputs, mixer.Inputs = m.Dims()
	for i := range mixer.Outputs {
		for j := range mixer.Inputs {
			mixer.Weights[i][j] = float32(m.At(i, j))
		}
	}
	return mixer
}

// winograd is the algorithm for one layer.
type winograd struct {
	down, across           line
	batch, inputs, outputs int
	sides                  [2]int // of the result
	// chunk is the number of tiles that are transformed and multiplied at a time, in the cache.
	chunk int
}

// newWinograd reports whether the algorithm saves work on a convolution of the images.
func newWinograd(images view, taps, sides [2]int, outputs int) (w *winograd, saves bool) {
	// With fewer tiles, reading the larger transformed kernel takes longer than the products that it saves.
	const leastTiles, leastChannels, chunkWords = 16, 16, 120 << 10
	down, hasDown := evaluationPoints[taps[0]]
	across, hasAcross := evaluationPoints[taps[1]]
	// Eight points along both axes would round too much.
	if !hasDown || !hasAcross || len(down)+len(across) < 7 || len(down)+len(across) > 10 {
		return nil, false
	}
	w = &winograd{
		down: newLine(down, taps[0], sides[0]), across: newLine(across, taps[1], sides[1]),
		batch: images.dims[0], inputs: images.dims[3], outputs: outputs, sides: sides,
	}
	w.chunk = evenPart(w.tiles(), max(4*vector.PanelRows, chunkWords/(w.points()*(w.inputs+vector.PanelWidth))))
	// The transforms add about half to the time of the products.
	isFaster := 3*w.down.tiles*w.across.tiles*w.points() < 2*sides[0]*sides[1]*taps[0]*taps[1]
	return w, isFaster && w.tiles() >= leastTiles && min(w.inputs, w.outputs) >= leastChannels
}

func (w *winograd) points() int { return w.down.points * w.across.points }
func (w *winograd) tiles() int  { return w.batch * w.down.tiles * w.across.tiles }

// tiledSides are those of the result in whole tiles.
func (w *winograd) tiledSides() [2]int {
	return [2]int{w.down.tiles * w.down.results, w.across.tiles * w.across.results}
}

// padded returns images with their borders, and with more zeros to fill whole tiles.
func (w *winograd) padded(images view, borders [2]compute.PadAxis) view {
	for axis, side := range w.tiledSides() {
		borders[axis].End += side - w.sides[axis]
	}
	return paddedImages(images, borders)
}

// kernelTransform is G along both axes, as [points, vertical taps, horizontal taps].
func (w *winograd) kernelTransform() view {
	var both mat.Dense
	both.Kronecker(w.down.kernel, w.across.kernel)
	var values []float32
	for _, x := range both.RawMatrix().Data {
		values = append(values, float32(x))
	}
	return literal(values, w.points(), w.down.kernel.RawMatrix().Cols, w.across.kernel.RawMatrix().Cols)
}

// strip is some neighbouring tiles in one row of tiles.
type strip struct {
	image, row, column int // of the first
	tiles              int
	inChunk            int // the first one's index in its chunk
}

// mostInStrip keeps a half-transformed strip in the cache.
const mostInStrip = 12

// strips calls do for the tiles of a chunk, and returns their number.
func (w *winograd) strips(chunk int, do func(s strip)) int {
	first := chunk * w.chunk
	last := min(first+w.chunk, w.tiles())
	for tile := first; tile < last; {
		row := tile / w.across.tiles
		s := strip{image: row / w.down.tiles, row: row % w.down.tiles, column: tile % w.across.tiles}
		s.tiles = min(w.across.tiles-s.column, last-tile, mostInStrip)
		s.inChunk = tile - first
		do(s)
		tile += s.tiles
	}
	return last - first
}

// start returns where a strip's first pixel lies in images.
func (w *winograd) start(s strip, images layout) int {
	y, x := s.row*w.down.results, s.column*w.across.results
	return images.offset + s.image*images.strides[0] + y*images.strides[1] + x*images.strides[2]
}

// planeWords is the room for one point of a chunk. The extra vector keeps the planes from sharing lines of the cache.
func (w *winograd) planeWords(channels int) int { return wordsFor(4*w.chunk*channels) + vector.Width }

// stripWords is the room for a half-transformed strip.
func (w *winograd) stripWords(channels int) int {
	return wordsFor(4 * w.down.points * (mostInStrip*w.across.results + w.across.points) * channels)
}

// transform fills planes, which is [points, tiles, channels], from a chunk of images. It returns the number of tiles.
func (w *winograd) transform(planes, half, in []float32, images layout, chunk int, down, across *vector.Mixer) int {
	channels := images.dims[3]
	plane := w.planeWords(channels)
	return w.strips(chunk, func(s strip) {
		length := ((s.tiles-1)*w.across.results + across.Inputs) * channels
		rows := vector.Spacing{Array: images.strides[1]}
		down.Mix(half, vector.Spacing{Array: length}, in[w.start(s, images):], rows, 1, length)
		to := vector.Spacing{Array: plane, Group: channels}
		from := vector.Spacing{Array: channels, Group: w.across.results * channels}
		for i := range down.Outputs {
			target := planes[i*across.Outputs*plane+s.inChunk*channels:]
			across.Mix(target, to, half[i*length:], from, s.tiles, channels)
		}
	})
}

// transformBack fills some channels of a chunk of the result, from planes that have those channels.
func (w *winograd) transformBack(out []float32, result layout, half, planes []float32, chunk, channels int) {
	plane := w.planeWords(vector.PanelWidth)
	w.strips(chunk, func(s strip) {
		pixels := s.tiles * w.across.results
		to := vector.Spacing{Array: channels, Group: w.across.results * channels}
		from := vector.Spacing{Array: plane, Group: channels}
		for i := range w.down.points {
			source := planes[i*w.across.points*plane+s.inChunk*channels:]
			w.across.output.Mix(half[i*pixels*channels:], to, source, from, s.tiles, channels)
		}
		to = vector.Spacing{Array: result.strides[1], Group: result.strides[2]}
		from = vector.Spacing{Array: pixels * channels, Group: channels}
		w.down.output.Mix(out[w.start(s, result):], to, half, from, pixels, channels)
	})
}

// rowTable lists n rows that lie stride apart.
func rowTable(n, stride int) []int32 {
	return withSpareRows(layout{dims: []int{n}, strides: []int{stride}}.offsets())
}

// convolve returns the convolution of [winograd.padded] images.
func (w *winograd) convolve(images, kernel view) view {
	taps := []int{0, 1}
	transformed := multiplied(stackOf(w.kernelTransform(), nil, []int{1, 2}), stackOf(kernel, nil, taps))
	weights, weightsView := rowsOf(stackOf(transformed, nil, []int{0, 1})).packed(transformed)
	source := images.layout
	result := whole(nil, []int{w.batch, w.tiledSides()[0], w.tiledSides()[1], w.outputs}).layout
	rows := rowTable(w.chunk, w.inputs)
	inPlane, outPlane := w.planeWords(w.inputs), w.planeWords(vector.PanelWidth)

	convolved := computed(result.dims, func(t *team, out []float32, in [][]float32) {
		t.share(ceilDiv(w.tiles(), w.chunk), w.chunkWork(), func(first, last int, s *scratch) {
			inputs := s.take(w.points()*(inPlane+outPlane) + w.stripWords(max(w.inputs, vector.PanelWidth)))
			products := inputs[w.points()*inPlane:]
			half := products[w.points()*outPlane:]
			for chunk := first; chunk < last; chunk++ {
				tiles := w.transform(inputs, half, in[0], source, chunk, &w.down.input, &w.across.input)
				for panel := range weights.count() {
					column, width := weights.columnsOf(panel)
					p := vector.Panel{A: inputs, Rows: rows[:tiles], Runs: atOrigin, RunLength: w.inputs, Step: 1}
					p.CStride = width
					for point := range w.points() {
						p.Origin = point * inPlane
						p.C = products[point*outPlane:]
						weights.aim(&p, in[1], 0, panel, point*w.inputs, w.inputs)
						p.Multiply()
					}
					w.transformBack(out[column:], result, half, products, chunk, width)
				}
			}
		})
	}, images, weightsView)
	return convolved.sliced(1, 0, w.sides[0], 1).sliced(2, 0, w.sides[1], 1)
}

func (w *winograd) chunkWork() int {
	return w.chunk * w.points() * w.inputs * w.outputs
}

// kernelGradient returns the gradient of the kernel, from [winograd.padded] images and the gradient of the result.
// That is Gᵀ times the sum over all tiles of (Bᵀ d) ⊙ (A y), where y is a tile of the result's gradient.
func (w *winograd) kernelGradient(images, adjoint view) view {
	const mostParts = 4
	adjoint = w.padded(adjoint, [2]compute.PadAxis{})
	imageLayout, adjointLayout := images.layout, adjoint.layout
	chunks := ceilDiv(w.tiles(), w.chunk)
	parts := min(mostParts, chunks)
	rows := rowTable(w.inputs, 1)
	inPlane, outPlane := w.planeWords(w.inputs), w.planeWords(w.outputs)
	right := panels{matrices: rowTable(w.points(), outPlane), columns: w.outputs, stride: w.outputs}

	sums := computed([]int{parts, w.points(), w.inputs, w.outputs}, func(t *team, out []float32, in [][]float32) {
		sumPart := func(part int, s *scratch) {
			inputs := s.take(w.points()*(inPlane+outPlane) + w.stripWords(max(w.inputs, w.outputs)))
			adjoints := inputs[w.points()*inPlane:]
			half := adjoints[w.points()*outPlane:]
			first := chunks * part / parts
			for chunk := first; chunk < chunks*(part+1)/parts; chunk++ {
				tiles := w.transform(inputs, half, in[0], imageLayout, chunk, &w.down.input, &w.across.input)
				w.transform(adjoints, half, in[1], adjointLayout, chunk, &w.down.adjoint, &w.across.adjoint)
				p := vector.Panel{A: inputs, Rows: rows, Runs: atOrigin, RunLength: tiles, Step: w.inputs}
				p.CStride = w.outputs
				p.Accumulate = chunk > first
				for point := range w.points() {
					for panel := range right.count() {
						column, _ := right.columnsOf(panel)
						p.Origin = point * inPlane
						p.C = out[(part*w.points()+point)*w.inputs*w.outputs+column:]
						right.aim(&p, adjoints, point, panel, 0, 0)
						p.Multiply()
					}
				}
			}
		}
		t.share(parts, chunks/parts*w.chunkWork(), func(first, last int, s *scratch) {
			for part := first; part < last; part++ {
				sumPart(part, s)
			}
		})
	}, images, adjoint)
	points := []int{0}
	return multiplied(stackOf(w.kernelTransform(), nil, points), stackOf(reduced(vector.Add, sums, 0), nil, points))
}
