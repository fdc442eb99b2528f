//go:build !goexperiment.simd || !amd64

package picture

var blend, toRGB = blendScalar, toRGBScalar
