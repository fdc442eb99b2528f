package vector

import "math"

// Block is the number of floats that a [Program] holds in its accumulator.
const Block = 16 * Width

// Op is what an [Instruction] does with the accumulator a and its operand b. A truth value is 1 or 0.
type Op int

// The operations.
const (
	Load  Op = iota // a = b
	Store           // b = a
	Mul
	Add
	Sub
	Div
	Max // NaN if either is
	Min // the same
	Equal
	Less
	LessOrEqual
	KeepIf     // a where b is true, and otherwise 0
	KeepUnless // a where b is false, and otherwise 0
	Abs        // this one and the rest have no operand
	Floor
	Sqrt
	Exp
	Log
	opCount
)

// Instruction is one step of a [Program].
type Instruction struct {
	Op Op
	// For the block that starts at position p, the operand starts at Operand[p & Mask]. A mask of -1 walks along
	// an array, one of 0 stays on one block, and 2ⁿ − 1 goes round a ring.
	Operand []float32
	Mask    int
}

// Program is a chain of pointwise operations, which runs on one block after another.
type Program []Instruction

func (p Program) portableRun(first, last int) {
	var accumulator [Block]float32
	for position := first; position < last; position += Block {
		for _, next := range p {
			operand := next.Operand[position&next.Mask:][:Block]
			if next.Op == Store {
				copy(operand, accumulator[:])
				continue
			}
			for i, b := range operand {
				accumulator[i] = next.Op.of(accumulator[i], b)
			}
		}
	}
}

func (op Op) of(a, b float32) float32 {
	switch op {
	case Mul:
		return a * b
	case Add:
		return a + b
	case Sub:
		return a - b
	case Div:
		return a / b
	case Max:
		return max(a, b)
	case Min:
		return min(a, b)
	case Equal:
		return Truth(a == b)
	case Less:
		return Truth(a < b)
	case LessOrEqual:
		return Truth(a <= b)
	case KeepIf:
		return keep(a, b != 0)
	case KeepUnless:
		return keep(a, b == 0)
	case Abs:
		return float32(math.Abs(float64(a)))
	case Floor:
		return float32(math.Floor(float64(a)))
	case Sqrt:
		return float32(math.Sqrt(float64(a)))
	case Exp:
		return float32(math.Exp(float64(a)))
	case Log:
		return float32(math.Log(float64(a)))
	}
	return b
}

func keep(a float32, condition bool) float32 {
	if condition {
		return a
	}
	return 0
}

// Truth is 1 if the condition holds, and otherwise 0.
func Truth(condition bool) float32 { return keep(1, condition) }
