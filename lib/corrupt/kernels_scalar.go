//go:build !goexperiment.simd

package corrupt

func weightedSum(out, in []float32, terms []term) { weightedSumScalar(out, in, terms) }

func resample(out, padded []float32, r resampling) { resampleScalar(out, padded, r, 0) }
