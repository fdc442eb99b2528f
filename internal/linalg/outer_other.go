//go:build !amd64

package linalg

func outerProducts(product *[tile][strip]float64, x, y []float64, first int) {
	portableOuterProducts(product, x, y, first)
}
