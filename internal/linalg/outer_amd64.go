package linalg

import "golang.org/x/sys/cpu"

// outerProducts is [portableOuterProducts], in assembly where the CPU has AVX-512.
// The compiler's version spends most of its instructions on moving sums between registers.
func outerProducts(product *[height][strip]float64, x, y []float64, first int) {
	if !cpu.X86.HasAVX512F {
		portableOuterProducts(product, x, y, first)
		return
	}
	outerProductsAVX512(product, &x[first], &y[0], len(y)/strip)
}

//go:noescape
func outerProductsAVX512(product *[height][strip]float64, x, y *float64, rows int)

// prefetchRows asks the cache for a strip of [height] rows. It changes nothing, and any address is safe.
//
//go:noescape
func prefetchRows(first *float64, stride int)
