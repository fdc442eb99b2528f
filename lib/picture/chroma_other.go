//go:build !goexperiment.simd || !amd64

package picture

var (
	blend      = blendScalar
	toRGB      = toRGBScalar
	videoToRGB = videoToRGBScalar
)
