//go:build !goexperiment.simd

package backend

// SIMD says whether this build has GOEXPERIMENT=simd, without which [Go] needs AVX-512 to be fast.
const SIMD = false
