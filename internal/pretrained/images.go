package pretrained

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/picture"
)

// channels is the number of values in a pixel.
const channels = 3

// Normalise standardises [batch, H, W, 3] images from 0 to 1 by the channel means and deviations of ImageNet.
func Normalise(images *graph.Node) *graph.Node {
	perChannel := func(values ...float64) *graph.Node {
		return graph.Reshape(graph.ConstAs(images, values), 1, 1, 1, channels)
	}
	mean := perChannel(0.485, 0.456, 0.406)
	deviation := perChannel(0.229, 0.224, 0.225)
	return graph.Div(graph.Sub(images, mean), deviation)
}

// Cubic is Keys's interpolation kernel at the distance x. Pillow takes a = −0.5, and PyTorch a = −0.75.
func Cubic(a, x float64) float64 {
	x = math.Abs(x)
	switch {
	case x < 1:
		return ((a+2)*x-(a+3))*x*x + 1
	case x < 2:
		return (((x-5)*x+8)*x - 4) * a
	}
	return 0
}

// Bicubic lays an image over white and scales it to w×h, to the same bytes as the BICUBIC filter of Pillow 13.
//
// Pillow scales one axis at a time and rounds to 8 bits after each, so the order matters:
// the other order can move DINOv2's features by 2% of their length.
func Bicubic(image *picture.Image, w, h int) *picture.Image {
	image = image.Fit(image.W, image.H)
	lostRows, lostColumns := image.H-h, image.W-w
	if lostRows > 0 && lostRows > 2*lostColumns {
		return scaleWidth(scaleHeight(image, h), w)
	}
	return scaleHeight(scaleWidth(image, w), h)
}

func scaleWidth(image *picture.Image, w int) *picture.Image {
	if image.W == w {
		return image
	}
	scaled := picture.New(w, image.H)
	windows := bicubicWindows(image.W, w)
	for y := range image.H {
		resample(scaled.Pix[channels*w*y:], image.Pix[channels*image.W*y:], windows, channels)
	}
	return scaled
}

func scaleHeight(image *picture.Image, h int) *picture.Image {
	if image.H == h {
		return image
	}
	scaled := picture.New(image.W, h)
	resample(scaled.Pix, image.Pix, bicubicWindows(image.H, h), channels*image.W)
	return scaled
}

// weightBits is the number of fractional bits in Pillow's fixed-point weights.
const weightBits = 22

// window holds the weights of the inputs, from first on, that make one output.
type window struct {
	first   int
	weights []int32
}

// bicubicWindows returns a window for each output. When shrinking, the kernel widens to cover all the inputs.
func bicubicWindows(inputs, outputs int) []window {
	const pillowA, kernelRadius = -0.5, 2
	ratio := float64(inputs) / float64(outputs)
	stretch := max(ratio, 1)
	windows := make([]window, outputs)
	for out := range windows {
		centre := (float64(out) + 0.5) * ratio
		first := max(int(centre-kernelRadius*stretch+0.5), 0)
		end := min(int(centre+kernelRadius*stretch+0.5), inputs)
		exact := make([]float64, end-first)
		for i := range exact {
			exact[i] = Cubic(pillowA, (float64(first+i)-centre+0.5)/stretch)
		}
		total := floats.Sum(exact)
		windows[out].first = first
		for _, weight := range exact {
			windows[out].weights = append(windows[out].weights, int32(math.Round(weight/total*(1<<weightBits))))
		}
	}
	return windows
}

// resample scales along one axis. Each step along that axis is a run of stride bytes: a pixel, or a whole row.
func resample(to, from []uint8, windows []window, stride int) {
	const half = 1 << (weightBits - 1)
	for out, window := range windows {
		for offset := range stride {
			sum := int32(half)
			for i, weight := range window.weights {
				sum += weight * int32(from[(window.first+i)*stride+offset])
			}
			to[out*stride+offset] = uint8(min(max(sum>>weightBits, 0), math.MaxUint8))
		}
	}
}
