//go:build goexperiment.simd

package oldcpu_test

import (
	"os"
	"os/exec"
	"simd"
	"simd/archsimd"
	"testing"

	_ "cfrlab/internal/oldcpu"
)

// The test runs itself again with AVX2 hidden. make portable-test runs the real thing, in an emulator.
func TestVectorsAreEmulatedWithoutAVX2(t *testing.T) {
	hasAVX2 := archsimd.X86.AVX2() && archsimd.X86.FMA()
	if simd.Emulated() == hasAVX2 {
		t.Fatalf("AVX2 is %v, and emulation %v", hasAVX2, simd.Emulated())
	}
	if !hasAVX2 {
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	cmd.Env = append(os.Environ(), "GODEBUG=cpu.avx2=off,cpu.avx512f=off")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
