//go:build goexperiment.simd

package oldcpu

// Go starts packages in the order of their paths, once their imports have started. Package simd imports both of these
// too, so this init runs before simd's, which reads the setting. Any further import could undo that.
import (
	"os"
	"simd/archsimd"
)

func init() {
	Emulated = archsimd.X86.AVX() && (!archsimd.X86.AVX2() || !archsimd.X86.FMA())
	if Emulated {
		_ = os.Setenv("GODEBUG", "simd=0,"+os.Getenv("GODEBUG")) // it fails only on a bad name
	}
}
