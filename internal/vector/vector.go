// Package vector has the inner loops of networks on a CPU: pointwise arithmetic, strided copies, reductions,
// a panel of a matrix product, and the small transforms of Winograd's convolution.
//
// Each has a portable twin in plain Go, which defines it, and a version for AVX-512 that is tested against the twin.
// No result depends on where in an array its inputs lie. Package compiler builds whole networks from these loops.
//
// Read vector.go and program.go first: they have the portable twins.
package vector

import "math"

// Width is the number of floats in a vector.
const Width = 16

// portableWiden converts bytes to floats.
func portableWiden(out []float32, bytes []uint8) {
	for i := range out {
		out[i] = float32(bytes[i])
	}
}

// portableNarrow converts floats to the nearest integers, after scaling them. Those must fit 16 bits.
func portableNarrow(out []int16, in []float32, scale float32) {
	for i := range out {
		out[i] = int16(math.RoundToEven(float64(in[i] * scale)))
	}
}

// Rows describes a copy of a matrix. Its number (i, j) goes
// from From[FromOrigin + Starts[i] + j·FromStep] to To[i·ToStride + j·ToStep].
// Only the source has a table: a store whose address must first be loaded holds up the loads after it.
type Rows struct {
	To               []float32
	ToStride, ToStep int

	From                 []float32
	Starts               []int32
	FromOrigin, FromStep int

	Columns int
}

func (r *Rows) portableCopy() {
	to, from, toStep, fromStep := r.To, r.From, r.ToStep, r.FromStep
	for i, start := range r.Starts {
		target, source := i*r.ToStride, r.FromOrigin+int(start)
		for range r.Columns {
			to[target] = from[source]
			target += toStep
			source += fromStep
		}
	}
}

// portableFold sets out to the sum or the maximum of some rows, which lie stride apart. op is [Add] or [Max].
func portableFold(op Op, out, in []float32, rows, stride int) {
	copy(out, in)
	for i := 1; i < rows; i++ {
		for j := range out {
			out[j] = op.of(out[j], in[i*stride+j])
		}
	}
}

// The size of the block of a product that stays in registers.
const (
	PanelRows  = 8
	PanelWidth = 3 * Width
)

// Panel describes up to [PanelWidth] columns of a matrix product C = A·B.
//
// A is read through tables of offsets, so it may be transposed, or be the overlapping windows of a convolution.
// Its depth is made of runs: number k of run r of row i is A[Origin + Rows[i] + Runs[r] + k·Step].
type Panel struct {
	A      []float32
	Origin int
	// Rows may be read past its length, up to a multiple of [PanelRows]. Those entries must be valid rows too.
	Rows            []int32
	Runs            []int32
	RunLength, Step int

	B       []float32 // has a row for each number of the depth
	BStride int
	// Ahead is how far from B the next panel's B lies. That one is fetched into the cache meanwhile.
	Ahead int

	C       []float32
	CStride int
	Columns int
	// Accumulate adds the product to C.
	Accumulate bool
	// Pairs says that each word of A and B holds two int16, for two numbers of the depth.
	// Their products are summed in 32 bits, and C has floats as ever.
	Pairs bool
}

func (p *Panel) portableMultiply() {
	for i, row := range p.Rows {
		var sums [PanelWidth]float32
		var wholeSums [PanelWidth]int32
		depth := 0
		for _, run := range p.Runs {
			for k := range p.RunLength {
				a := p.A[p.Origin+int(row+run)+k*p.Step]
				for j, b := range p.B[depth*p.BStride:][:p.Columns] {
					if p.Pairs {
						wholeSums[j] += dotOfPairs(math.Float32bits(a), math.Float32bits(b))
						sums[j] = float32(wholeSums[j])
					} else {
						sums[j] += a * b
					}
				}
				depth++
			}
		}
		c := p.C[i*p.CStride:][:p.Columns]
		if !p.Accumulate {
			clear(c)
		}
		for j := range c {
			c[j] += sums[j]
		}
	}
}

func dotOfPairs(a, b uint32) int32 {
	return int32(int16(a))*int32(int16(b)) + int32(int16(a>>16))*int32(int16(b>>16))
}

// MostMixed is the largest number of rows or columns of a [Mixer].
const MostMixed = 8

// Mixer is a small matrix that makes linear combinations of arrays.
type Mixer struct {
	Outputs, Inputs int
	Weights         [MostMixed][MostMixed]float32
}

// Spacing places the arrays that a [Mixer] reads or writes: array i of group g starts at i·Array + g·Group.
type Spacing struct{ Array, Group int }

// portableMix sets, in each group, output array i to the sum over j of Weights[i][j] times input array j.
func (m *Mixer) portableMix(out []float32, to Spacing, in []float32, from Spacing, groups, length int) {
	for g := range groups {
		for i := range m.Outputs {
			sums := out[i*to.Array+g*to.Group:][:length]
			clear(sums)
			for j := range m.Inputs {
				for k, x := range in[j*from.Array+g*from.Group:][:length] {
					sums[k] += m.Weights[i][j] * x
				}
			}
		}
	}
}
