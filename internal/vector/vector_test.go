package vector

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func needFast(t *testing.T) *rand.Rand {
	t.Helper()
	if !Fast {
		t.Skip("only the portable twins run here")
	}
	return rand.New(rand.NewPCG(1, 2))
}

func normal(rng *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	return values
}

// agree allows an error of relative·|want| + absolute. NaN agrees only with NaN.
func agree(got, want float32, relative, absolute float64) bool {
	x, y := float64(got), float64(want)
	if math.IsNaN(y) || math.IsInf(y, 0) {
		return x == y || math.IsNaN(x) && math.IsNaN(y)
	}
	return math.Abs(x-y) <= relative*math.Abs(y)+absolute
}

func checkAll(t *testing.T, got, want []float32, absolute float64, about any) {
	t.Helper()
	for i := range want {
		if !agree(got[i], want[i], 0, absolute) {
			t.Fatalf("%+v: number %d is %v, and its twin's is %v", about, i, got[i], want[i])
		}
	}
}

func TestEachOperationMatchesItsTwin(t *testing.T) {
	rng := needFast(t)
	infinity := float32(math.Inf(1))
	nan, minusZero := infinity*0, -1/infinity
	special := []float32{0, minusZero, 1, -1, 88, 89, -87, -110, 1e-41, 3e38, infinity, -infinity, nan}
	const n = 32 * Block
	operand := func() []float32 {
		values := normal(rng, n)
		for i := range values {
			values[i] *= float32(math.Exp(2 * rng.NormFloat64()))
			if rng.IntN(4) == 0 {
				values[i] = special[rng.IntN(len(special))]
			}
		}
		return values
	}
	for op := Mul; op < opCount; op++ {
		for _, mask := range []int{-1, 0, 4*Block - 1} {
			a, b, got, want := operand(), operand(), make([]float32, n), make([]float32, n)
			into := func(out []float32) Program { return Program{{Load, a, -1}, {op, b, mask}, {Store, out, -1}} }
			into(got).Run(Block, n)
			into(want).portableRun(Block, n)
			for i := range want {
				if !agree(got[i], want[i], 3e-7, 1e-38) {
					t.Fatalf("operation %d of %v is %v, and its twin's is %v", op, a[i], got[i], want[i])
				}
			}
		}
	}
}

func TestWidenAndNarrowMatchTheirTwins(t *testing.T) {
	needFast(t)
	bytes := make([]uint8, 256)
	for i := range bytes {
		bytes[i] = uint8(i)
	}
	got, want := make([]float32, len(bytes)), make([]float32, len(bytes))
	Widen(got, bytes)
	portableWiden(want, bytes)
	checkAll(t, got, want, 0, "bytes")
	narrowed, twin := make([]int16, len(bytes)), make([]int16, len(bytes))
	Narrow(narrowed, got, -100.25)
	portableNarrow(twin, got, -100.25)
	if !slices.Equal(narrowed, twin) {
		t.Errorf("narrowing gives %v, and its twin %v", narrowed, twin)
	}
}

// In the tests below, the outputs start full, so that a number written out of place shows.

func TestCopyAndFoldMatchTheirTwins(t *testing.T) {
	rng := needFast(t)
	for range 300 {
		rows, columns := 1+rng.IntN(9), 1+rng.IntN(50)
		stride := columns + rng.IntN(3)
		in, got := normal(rng, 1100), normal(rng, 500)
		want := slices.Clone(got)
		r := Rows{To: got, ToStride: stride, ToStep: 1, From: in, FromOrigin: 500, Columns: columns}
		r.FromStep = rng.IntN(2)
		for range rows {
			r.Starts = append(r.Starts, rng.Int32N(1000)-500)
		}
		r.Copy()
		r.To = want
		r.portableCopy()
		checkAll(t, got, want, 0, r.Starts)
		for _, op := range []Op{Add, Max} {
			Fold(op, got[:columns], in, rows, stride)
			portableFold(op, want[:columns], in, rows, stride)
			checkAll(t, got, want, 0, op)
		}
	}
}

func TestAPanelMatchesItsTwin(t *testing.T) {
	rng := needFast(t)
	offsets := func(n int) []int32 {
		table := make([]int32, n)
		for i := range table {
			table[i] = 20 + rng.Int32N(100)
		}
		return table
	}
	for range 300 {
		got := Panel{
			A: normal(rng, 400), Rows: offsets(3 * PanelRows)[:1+rng.IntN(3*PanelRows)], Runs: offsets(1 + rng.IntN(3)),
			RunLength: 1 + rng.IntN(20), Step: rng.IntN(5) - 1, B: normal(rng, 3000), BStride: 50,
			Origin: rng.IntN(9), C: normal(rng, 1200), CStride: 49, Columns: 1 + rng.IntN(PanelWidth),
			Accumulate: rng.IntN(2) == 0,
		}
		got.Pairs = rng.IntN(2) == 0 // the floats' bits then serve as integers
		want := got
		want.C = slices.Clone(got.C)
		got.Multiply()
		want.portableMultiply()
		checkAll(t, got.C, want.C, 2e-5, got.Columns)
	}
}

func TestAMixerMatchesItsTwin(t *testing.T) {
	rng := needFast(t)
	for range 300 {
		m := Mixer{Outputs: 1 + rng.IntN(MostMixed), Inputs: 1 + rng.IntN(MostMixed)}
		for i := range m.Weights {
			copy(m.Weights[i][:], normal(rng, MostMixed))
		}
		groups, length := 1+rng.IntN(3), 1+rng.IntN(50)
		to, from := Spacing{Array: 160, Group: 51}, Spacing{Array: 17, Group: 60}
		in, got := normal(rng, 300), normal(rng, 1300)
		want := slices.Clone(got)
		m.Mix(got, to, in, from, groups, length)
		m.portableMix(want, to, in, from, groups, length)
		checkAll(t, got, want, 5e-6, length)
	}
}

func BenchmarkPanel(b *testing.B) {
	const rows, depth = 96, 512
	rng := rand.New(rand.NewPCG(1, 2))
	p := Panel{
		A: normal(rng, rows*depth), Runs: []int32{0}, RunLength: depth, Step: 1,
		B: normal(rng, depth*PanelWidth), BStride: PanelWidth,
		C: make([]float32, rows*PanelWidth), CStride: PanelWidth, Columns: PanelWidth,
	}
	for i := range int32(rows) {
		p.Rows = append(p.Rows, i*depth)
	}
	for b.Loop() {
		p.Multiply()
	}
	b.ReportMetric(2e-9*rows*depth*PanelWidth*float64(b.N)/b.Elapsed().Seconds(), "GFLOP/s")
}
