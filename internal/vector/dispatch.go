package vector

// Run runs the program on the blocks from position first up to, but without, last. Both are multiples of [Block].
// An instruction that takes no operand must still have a valid one.
func (p Program) Run(first, last int) {
	if !Fast {
		p.portableRun(first, last)
		return
	}
	p.fastRun(first, last)
}

// Widen converts bytes to floats. Their number is a multiple of [Width].
func Widen(out []float32, bytes []uint8) {
	if !Fast {
		portableWiden(out, bytes)
		return
	}
	fastWiden(out, bytes)
}

// Narrow converts floats to the nearest integers, after scaling them. Those must fit 16 bits,
// and there is a multiple of [Width] of them.
func Narrow(out []int16, in []float32, scale float32) {
	if !Fast {
		portableNarrow(out, in, scale)
		return
	}
	fastNarrow(out, in, scale)
}

// Copy copies the matrix.
func (r *Rows) Copy() {
	// The fast version writes whole rows, from rows or from one number each.
	if !Fast || r.ToStep != 1 || r.FromStep != 0 && r.FromStep != 1 {
		r.portableCopy()
		return
	}
	r.fastCopy()
}

// Fold sets out to the sum or the maximum of some rows, which lie stride apart. op is [Add] or [Max].
func Fold(op Op, out, in []float32, rows, stride int) {
	if !Fast {
		portableFold(op, out, in, rows, stride)
		return
	}
	fastFold(op, out, in, rows, stride)
}

// Multiply computes the panel.
func (p *Panel) Multiply() {
	if !Fast || p.Pairs && !FastPairs {
		p.portableMultiply()
		return
	}
	p.fastMultiply()
}

// Mix sets, in each group, output array i to the sum over j of Weights[i][j] times input array j.
func (m *Mixer) Mix(out []float32, to Spacing, in []float32, from Spacing, groups, length int) {
	if !Fast {
		m.portableMix(out, to, in, from, groups, length)
		return
	}
	m.fastMix(out, to, in, from, groups, length)
}
