//go:build !goexperiment.simd

package corrupt

func mix(out, in []float32, sources []source) { mixScalar(out, in, sources) }
