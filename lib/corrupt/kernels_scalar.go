//go:build !goexperiment.simd

package corrupt

func mix(out, in []float32, sources []source) { mixScalar(out, in, sources) }

func resample(out, padded []float32, r resampling) { resampleScalar(out, padded, r, 0) }
