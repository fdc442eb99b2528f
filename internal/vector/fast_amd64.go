package vector

import (
	"math"

	"golang.org/x/sys/cpu"
)

// Fast says that the AVX-512 versions run.
var Fast = cpu.X86.HasAVX512F

// FastPairs says that a [Panel] of pairs has one too.
var FastPairs = cpu.X86.HasAVX512VNNI

// The assembly checks no index, so the functions here check the ends of what it will touch.

// constants has the numbers of the exponential and the logarithm.
type constants struct {
	one, least, most float32
	// ln2High has so few bits that its product with an exponent is exact. ln2Low is the rest of ln 2.
	log2E, ln2, ln2High, ln2Low float32
	// The coefficients start with the highest. The exponential's last two are 1.
	exp [6]float32
	log [5]float32
}

var theConstants = constants{
	one: 1, least: -105, most: 89,
	log2E: math.Log2E, ln2: math.Ln2, ln2High: 355.0 / 512, ln2Low: math.Ln2 - 355.0/512,
	exp: [...]float32{1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2},
	log: [...]float32{2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2},
}

func (p Program) fastRun(first, last int) {
	for i := range p {
		_ = p[i].Operand[(last-Block)&p[i].Mask+Block-1]
	}
	run(p, first, last, &theConstants)
}

func fastWiden(out []float32, bytes []uint8) { widen(&out[0], &bytes[:len(out)][0], len(out)) }

func fastNarrow(out []int16, in []float32, scale float32) {
	narrow(&out[0], &in[:len(out)][0], len(out), scale)
}

func (r *Rows) fastCopy() {
	last := len(r.Starts) - 1
	_ = r.To[last*r.ToStride+r.Columns-1]
	_ = r.From[r.FromOrigin+int(r.Starts[last])+(r.Columns-1)*r.FromStep]
	copyRows(r, lastLanes(r.Columns))
}

func fastFold(op Op, out, in []float32, rows, stride int) {
	_ = in[(rows-1)*stride+len(out)-1]
	for j := 0; j < len(out); j += Width {
		fold(op == Add, &out[j], &in[j], rows, stride, lastLanes(min(Width, len(out)-j)))
	}
}

func (p *Panel) fastMultiply() {
	_ = p.B[(len(p.Runs)*p.RunLength-1)*p.BStride+p.Columns-1]
	_ = p.C[(len(p.Rows)-1)*p.CStride+p.Columns-1]
	_ = p.Rows[:(len(p.Rows)+PanelRows-1)/PanelRows*PanelRows]
	mask := lastLanes(p.Columns)
	switch {
	case p.Columns > 2*Width:
		multiply48(p, mask)
	case p.Columns > Width:
		multiply32(p, mask)
	default:
		multiply16(p, mask)
	}
}

// lastLanes has a bit for each lane that is in use in the last vector of n numbers.
func lastLanes(n int) uint16 { return 0xffff >> (-n & (Width - 1)) }

func (m *Mixer) fastMix(out []float32, to Spacing, in []float32, from Spacing, groups, length int) {
	_ = out[(m.Outputs-1)*to.Array+(groups-1)*to.Group+length-1]
	_ = in[(m.Inputs-1)*from.Array+(groups-1)*from.Group+length-1]
	mix(m, &out[0], to, &in[0], from, groups, length, lastLanes(length))
}

//go:noescape
func run(p Program, first, last int, c *constants)

//go:noescape
func widen(out *float32, bytes *uint8, n int)

//go:noescape
func narrow(out *int16, in *float32, n int, scale float32)

//go:noescape
func fold(isSum bool, out, in *float32, rows, stride int, mask uint16)

//go:noescape
func copyRows(r *Rows, mask uint16)

//go:noescape
func multiply48(p *Panel, mask uint16)

//go:noescape
func multiply32(p *Panel, mask uint16)

//go:noescape
func multiply16(p *Panel, mask uint16)

//go:noescape
func mix(m *Mixer, out *float32, to Spacing, in *float32, from Spacing, groups, length int, mask uint16)
