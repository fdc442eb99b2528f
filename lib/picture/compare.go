package picture

import "math"

// MeanDifference is the mean absolute difference between two images of one
// size, in levels of 0 to 255.
func MeanDifference(a, b *Image) float64 {
	sum := 0
	for i, p := range a.Pix {
		d := int(p) - int(b.Pix[i])
		sum += max(d, -d)
	}
	return float64(sum) / float64(len(a.Pix))
}

// Distance is the Euclidean distance between two images of one size, with values from 0 to 1.
func Distance(a, b *Image) float64 {
	sum := 0
	for i, p := range a.Pix {
		d := int(p) - int(b.Pix[i])
		sum += d * d
	}
	return math.Sqrt(float64(sum)) / 255
}

// Mean returns the pixel-wise mean of one or more images of one size.
func Mean(images []*Image) *Image {
	mean := New(images[0].W, images[0].H)
	sums := make([]int, len(mean.Pix))
	for _, m := range images {
		for i, p := range m.Pix {
			sums[i] += int(p)
		}
	}
	for i, sum := range sums {
		mean.Pix[i] = uint8((sum + len(images)/2) / len(images))
	}
	return mean
}
