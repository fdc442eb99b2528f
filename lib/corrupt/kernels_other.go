//go:build !goexperiment.simd || !amd64

package corrupt

func widen(to []float32, from []uint8)                   { widenScalar(to, from) }
func narrow(to []uint8, from []float32, plus float32)    { narrowScalar(to, from, plus) }
func roundTrip(levels []uint8, stride int, steps *block) { roundTripScalar(levels, stride, steps) }
func weigh(to, pixels []uint8, w [4]int32)               { weighScalar(to, pixels, w) }
