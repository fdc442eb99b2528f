package truth

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/picture"
)

const (
	// levelOffset keeps the logarithm from magnifying the noise of dark pixels.
	levelOffset = 8
	// The detail of an image is what lies between these two blurs. They are in pixels.
	fineSigma, coarseSigma = 1, 3
	// longestSide is the side that a larger image is first shrunk to, so that the blurs suit it.
	longestSide = 128
	// leastDeviation tells a flat image, whose differences are only rounding.
	leastDeviation = 1e-9
)

// detail is the edges and texture of an image, without its lighting. It has a mean of 0 and a length of 1.
// That of a flat image is all zeros.
type detail []float64

// Similarity is the correlation of two images' tanh(d / sd(d)), where d is ln(grey level + 8) blurred by σ = 1,
// less the same blurred by σ = 3. The logarithm and the difference remove most of the lighting.
// The second image is fitted to the size of the first.
func Similarity(a, b *picture.Image) float64 {
	return detailOf(a).correlation(detailOf(b.Fit(a.W, a.H)))
}

func (d detail) correlation(other detail) float64 { return floats.Dot(d, other) }

// logOfSum holds ln(grey level + levelOffset) for each sum of a pixel's three channels.
var logOfSum = func() (table [3*math.MaxUint8 + 1]float64) {
	for sum := range table {
		table[sum] = math.Log(float64(sum)/3 + levelOffset)
	}
	return table
}()

func detailOf(image *picture.Image) detail {
	side := max(image.W, image.H, longestSide)
	w, h := max(1, image.W*longestSide/side), max(1, image.H*longestSide/side)
	pix := image.Fit(w, h).Pix
	logs := make([]float64, w*h)
	for i := range logs {
		logs[i] = logOfSum[int(pix[3*i])+int(pix[3*i+1])+int(pix[3*i+2])]
	}
	d := blur(logs, w, fineSigma)
	floats.Sub(d, blur(logs, w, coarseSigma))
	deviation := stat.PopStdDev(d, nil)
	if !(deviation > leastDeviation) {
		return make(detail, len(d))
	}
	for i, value := range d {
		d[i] = math.Tanh(value / deviation)
	}
	floats.AddConst(-stat.Mean(d, nil), d)
	floats.Scale(1/math.Sqrt(floats.Dot(d, d)), d)
	return d
}

// blur is a Gaussian filter of values in rows of w. Like SciPy's, it is cut off at 4σ and reflects at the border.
func blur(values []float64, w, sigma int) []float64 {
	radius := 4 * sigma
	kernel := make([]float64, 2*radius+1)
	for tap := range kernel {
		x := float64(tap-radius) / float64(sigma)
		kernel[tap] = math.Exp(-x * x / 2)
	}
	floats.Scale(1/floats.Sum(kernel), kernel)

	h := len(values) / w
	blurred := make([]float64, len(values))
	padded := make([]float64, w+2*radius) // one row, blurred down the columns, between its reflections
	row := padded[radius : radius+w]
	for y := range h {
		clear(row)
		for tap, weight := range kernel {
			floats.AddScaled(row, weight, values[w*reflect(y+tap-radius, h):][:w])
		}
		for x := range radius {
			padded[radius-1-x] = row[reflect(-1-x, w)]
			padded[radius+w+x] = row[reflect(w+x, w)]
		}
		for tap, weight := range kernel {
			floats.AddScaled(blurred[w*y:][:w], weight, padded[tap:][:w])
		}
	}
	return blurred
}

// reflect mirrors an index into the range from 0 to n − 1, so that −1 becomes 0 and n becomes n − 1.
func reflect(i, n int) int {
	for i < 0 || i >= n {
		if i < 0 {
			i = -1 - i
		} else {
			i = 2*n - 1 - i
		}
	}
	return i
}
