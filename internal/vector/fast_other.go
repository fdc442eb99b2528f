//go:build !amd64

package vector

// Only x86-64 has the fast versions: see fast_amd64.go.
const (
	Fast      = false
	FastPairs = false
)

// None of these is called.

func (Program) fastRun(int, int)                                        {}
func fastWiden([]float32, []uint8)                                      {}
func fastNarrow([]int16, []float32, float32)                            {}
func (*Rows) fastCopy()                                                 {}
func fastFold(Op, []float32, []float32, int, int)                       {}
func (*Panel) fastMultiply()                                            {}
func (*Mixer) fastMix([]float32, Spacing, []float32, Spacing, int, int) {}
