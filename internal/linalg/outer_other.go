//go:build !amd64

package linalg

func outerProducts(product *[height][strip]float64, x, y []float64, first int) {
	portableOuterProducts(product, x, y, first)
}

func prefetchRows(*float64, int) {}
