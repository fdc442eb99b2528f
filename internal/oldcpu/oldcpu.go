// Package oldcpu keeps a CPU that has AVX but no AVX2 from dying of an illegal instruction.
// Go's portable vectors take AVX to be enough, and then use AVX2 and FMA.
// Any package that computes with them imports this one.
//
// The work is in avx_amd64.go.
package oldcpu

// Emulated says that this is such a CPU, on which portable vectors are now emulated, slowly.
var Emulated bool
