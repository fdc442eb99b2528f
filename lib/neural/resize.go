package neural

import (
	"math"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/picture"
)

// Resize scales images with a triangle filter that widens when it shrinks them, as Pillow's does.
func Resize(images *graph.Node, w, h int) *graph.Node { return resample(images, w, h, true) }

// Interpolate scales images as PyTorch's bilinear mode does: from the nearest four pixels,
// however far it shrinks them.
func Interpolate(images *graph.Node, w, h int) *graph.Node { return resample(images, w, h, false) }

// triangle returns the filter for output pixel j when a line of from pixels is scaled to one of to pixels:
// the first input pixel that counts, and the weight of each from there on.
func triangle(from, to, j int, widen bool) (first int, shares []float64) {
	ratio, reach := float64(from)/float64(to), 1.0
	if widen {
		reach = max(ratio, 1)
	}
	centre := (float64(j) + 0.5) * ratio
	first = max(0, int(math.Ceil(centre-0.5-reach)))
	for i := first; i < from && float64(i)+0.5 < centre+reach; i++ {
		shares = append(shares, max(0, 1-math.Abs(float64(i)+0.5-centre)/reach))
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return first, shares
}

func resample(images *graph.Node, w, h int, widen bool) *graph.Node {
	for axis, to := range []int{h, w} {
		from := images.Shape().Dim(1 + axis)
		if from == to {
			continue
		}
		matrix := make([][]float64, to)
		for j := range matrix {
			first, shares := triangle(from, to, j, widen)
			matrix[j] = make([]float64, from)
			copy(matrix[j][first:], shares)
		}
		last := graph.Transpose(images, 1+axis, 3)
		d := last.Shape().Dimensions
		scaled := graph.MatMul(graph.Reshape(last, -1, from), graph.Transpose(graph.ConstAs(images, matrix), 0, 1))
		images = graph.Transpose(graph.Reshape(scaled, d[0], d[1], d[2], to), 1+axis, 3)
	}
	return images
}

// Interpolated is [Interpolate] on the host, for images whose sizes differ: it
// returns one, laid over white, as a batch of one from 0 to 1.
func Interpolated(image *picture.Image, w, h int) *tensors.Tensor {
	image = image.Fit(image.W, image.H)
	lefts, across := make([]int, w), make([][]float64, w)
	for x := range across {
		lefts[x], across[x] = triangle(image.W, w, x, false)
	}
	batch := tensors.FromShape(shapes.Make(dtypes.Float32, 1, h, w, 3))
	tensors.MustMutableFlatData(batch, func(flat []float32) {
		for y := range h {
			top, down := triangle(image.H, h, y, false)
			for x, left := range lefts {
				var r, g, b float64
				for i, vertical := range down {
					row := image.Pix[3*((top+i)*image.W+left):]
					for k, share := range across[x] {
						share *= vertical / 255
						r += share * float64(row[3*k])
						g += share * float64(row[3*k+1])
						b += share * float64(row[3*k+2])
					}
				}
				copy(flat[3*(y*w+x):], []float32{float32(r), float32(g), float32(b)})
			}
		}
	})
	return batch
}
