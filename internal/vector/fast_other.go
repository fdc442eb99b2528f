//go:build !amd64

package vector

// Fast says that the AVX-512 versions run, and FastPairs that a [Panel] of pairs has one too.
const Fast, FastPairs = false, false

// None of these is called.

func (Program) fastRun(int, int)                                        {}
func fastWiden([]float32, []uint8)                                      {}
func fastNarrow([]int16, []float32, float32)                            {}
func (*Rows) fastCopy()                                                 {}
func fastFold(Op, []float32, []float32, int, int)                       {}
func (*Panel) fastMultiply()                                            {}
func (*Mixer) fastMix([]float32, Spacing, []float32, Spacing, int, int) {}
