//go:build goexperiment.simd

package backend

// SIMD says whether this build has GOEXPERIMENT=simd, without which [Go] is 40 times slower.
const SIMD = true
