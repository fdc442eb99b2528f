// Package pattern makes test inputs that a line of NumPy makes too, so that a Python oracle sees the same bytes.
package pattern

import "cfrlab/lib/picture"

// Rings is a sharp, colourful image: channel c of the pixel (x, y) is (x²·(c+1) + 3y² + 7xy) // 16 % 256.
func Rings(w, h int) *picture.Image {
	image := picture.New(w, h)
	for y := range h {
		for x := range w {
			for c := range 3 {
				image.Pix[3*(y*w+x)+c] = uint8((x*x*(c+1) + 3*y*y + 7*x*y) / 16)
			}
		}
	}
	return image
}

// Cloud is n rows of d numbers from 0 to 1, from the generator s ← 48271·s mod (2³¹ − 1), divided by that modulus.
func Cloud(n, d, seed int) [][]float64 {
	const multiplier, modulus = 48271, 1<<31 - 1
	rows := make([][]float64, n)
	for i := range rows {
		for range d {
			seed = seed * multiplier % modulus
			rows[i] = append(rows[i], float64(seed)/modulus)
		}
	}
	return rows
}
