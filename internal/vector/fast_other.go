//go:build !amd64

package vector

// Fast says that the AVX-512 versions run.
const Fast = false

// None of these is called.

func (Program) fastRun(int, int)                                        {}
func fastWiden([]float32, []uint8)                                      {}
func fastCopy(*Rows, *Rows, int)                                        {}
func fastFold(Op, []float32, []float32, int, int)                       {}
func (*Panel) fastMultiply()                                            {}
func (*Mixer) fastMix([]float32, Spacing, []float32, Spacing, int, int) {}
