package compiler

import (
	"reflect"
	"slices"

	"cfrlab/internal/vector"
)

// ringWords is how much of a strided input is gathered at a time.
const ringWords = 4 * vector.Block

// pass computes a group of pointwise nodes of one size, as one [vector.Program].
type pass struct {
	words        int
	instructions []instruction
	numbers      []number
	gathers      []gather
	scratchWords int
}

type instruction struct {
	op      vector.Op
	operand operand
}

// operand says where a pass finds a block.
type operand struct {
	place place
	index int // of an input or an output, or else the offset in the scratch memory
}

type place int

const (
	inBlock place = iota // one block of scratch memory, with a number or a result that is needed later
	inRing               // scratch memory that a gather fills
	inInput
	inOutput
)

// number is an element of an input that serves for a whole tensor.
type number struct {
	input, offset int
	to            operand
}

// gather copies an input that cannot be read as it lies. It has no mover if it widens bytes.
type gather struct {
	input int
	mover *mover
	to    operand
}

func (p *pass) run(t *team, out, in [][]float32) error {
	work := ringWords * (len(p.instructions) + memoryWork*(len(p.gathers)+len(out)))
	t.share(ceilDiv(p.words, ringWords), work, func(first, last int, s *scratch) {
		memory := s.take(p.scratchWords)
		for _, n := range p.numbers {
			fill := vector.Rows{From: in[n.input], FromOrigin: n.offset, Starts: atOrigin, ToStep: 1}
			fill.To = memory[n.to.index:]
			fill.Columns = vector.Block
			fill.Copy()
		}
		s.program = p.bind(s.program[:0], out, in, memory)
		start, end := first*ringWords, min(last*ringWords, p.words)
		if p.gathers == nil {
			s.program.Run(start, end)
			return
		}
		for ; start < end; start += ringWords {
			stop := min(start+ringWords, end)
			for _, g := range p.gathers {
				ring := memory[g.to.index:][:stop-start]
				if g.mover == nil {
					vector.Widen(ring, as[uint8](in[g.input])[start:])
				} else {
					g.mover.move(ring, in[g.input], start, min(stop, g.mover.size()), start)
				}
			}
			s.program.Run(start, stop)
		}
	})
	return nil
}

// bind appends the instructions to a program, with the arrays of one call.
func (p *pass) bind(program vector.Program, out, in [][]float32, memory []float32) vector.Program {
	for _, next := range p.instructions {
		bound := vector.Instruction{Op: next.op, Mask: -1}
		index := next.operand.index
		switch next.operand.place {
		case inBlock:
			bound.Operand, bound.Mask = memory[index:], 0
		case inRing:
			bound.Operand, bound.Mask = memory[index:], ringWords-1
		case inInput:
			bound.Operand = in[index]
		case inOutput:
			bound.Operand = out[index]
		}
		program = append(program, bound)
	}
	return program
}

// passBuilder writes the program of a pass.
type passBuilder struct {
	pass
	inputs, outputs []*node
	at              map[*node]operand // where each node of the group has been stored
	uses            map[*node]int     // how often it is still to be read
	free            []operand         // blocks
	held            *node             // what the accumulator has
}

// newPass returns the step for a group of nodes, which are in order. kept says which are needed after the pass.
func newPass(group []*node, kept map[*node]bool) step {
	b := passBuilder{at: map[*node]operand{}, uses: map[*node]int{}}
	b.words = group[0].words
	b.scratchWords = vector.Block // an instruction with no operand points at the first block
	for _, n := range group {
		for _, input := range n.inputs {
			b.uses[input.node]++
		}
	}
	for _, n := range chained(group) {
		b.add(n, kept[n])
	}
	finished := b.pass // without the nodes, which may hold large constants
	return step{inputs: b.inputs, outputs: b.outputs, run: finished.run, mayOverwrite: b.mayOverwrite}
}

// chained reorders a group so that most nodes come straight after one of their inputs.
func chained(group []*node) []*node {
	waiting := map[*node]bool{}
	for _, n := range group {
		waiting[n] = true
	}
	var order []*node
	var visit func(n *node)
	visit = func(n *node) {
		if !waiting[n] {
			return
		}
		waiting[n] = false
		for _, input := range slices.Backward(n.inputs) {
			visit(input.node)
		}
		order = append(order, n)
	}
	for _, n := range slices.Backward(group) {
		visit(n)
	}
	return order
}

func (b *passBuilder) emit(op vector.Op, o operand) {
	b.instructions = append(b.instructions, instruction{op: op, operand: o})
}

// reserve returns new scratch memory.
func (b *passBuilder) reserve(p place, words int) operand {
	b.scratchWords += words
	return operand{place: p, index: b.scratchWords - words}
}

// add adds the instructions that leave a node in the accumulator.
func (b *passBuilder) add(n *node, kept bool) {
	inputs := slices.Clone(n.inputs)
	commutes := slices.Contains([]vector.Op{vector.Add, vector.Mul, vector.Max, vector.Min, vector.Equal}, n.op)
	if commutes && inputs[1].node == b.held {
		slices.Reverse(inputs)
	}
	isHeld := inputs[0].node == b.held
	if isHeld {
		b.uses[b.held]--
	}
	if _, stored := b.at[b.held]; !stored && b.uses[b.held] > 0 {
		b.spill()
	}
	if !isHeld {
		b.emit(vector.Load, b.read(inputs[0]))
	}
	if len(inputs) > 1 {
		b.emit(n.op, b.read(inputs[1]))
	} else if n.op != vector.Load {
		b.emit(n.op, operand{})
	}
	b.held = n
	if kept {
		b.at[n] = operand{place: inOutput, index: len(b.outputs)}
		b.outputs = append(b.outputs, n)
		b.emit(vector.Store, b.at[n])
	}
}

// spill stores the accumulator in a free block.
func (b *passBuilder) spill() {
	if len(b.free) == 0 {
		b.free = append(b.free, b.reserve(inBlock, vector.Block))
	}
	last := len(b.free) - 1
	b.at[b.held] = b.free[last]
	b.free = b.free[:last]
	b.emit(vector.Store, b.at[b.held])
}

// read returns the place of an input of the next instruction.
func (b *passBuilder) read(v view) operand {
	if o, inGroup := b.at[v.node]; inGroup {
		b.uses[v.node]--
		if b.uses[v.node] == 0 && o.place == inBlock {
			b.free = append(b.free, o)
		}
		return o
	}
	if !slices.Contains(b.inputs, v.node) {
		b.inputs = append(b.inputs, v.node)
	}
	input := slices.Index(b.inputs, v.node)
	stride, even := v.stride()
	switch {
	case v.node.bytes:
		return b.gathered(gather{input: input})
	case v.offset == 0 && v.isContiguous():
		return operand{place: inInput, index: input}
	case even && stride == 0:
		n := number{input: input, offset: v.offset, to: b.reserve(inBlock, vector.Block)}
		b.numbers = append(b.numbers, n)
		return n.to
	}
	return b.gathered(gather{input: input, mover: newMover(whole(nil, v.dims).layout, v.layout)})
}

// gathered returns the ring of a gather, which it adds unless the pass has the same one.
func (b *passBuilder) gathered(g gather) operand {
	for _, other := range b.gathers {
		if other.input == g.input && reflect.DeepEqual(other.mover, g.mover) {
			return other.to
		}
	}
	g.to = b.reserve(inRing, ringWords)
	b.gathers = append(b.gathers, g)
	return g.to
}

// mayOverwrite reports whether the pass reads an input only in order,
// and each block before it stores that of an output.
func (b *passBuilder) mayOverwrite(output, input int) bool {
	if slices.ContainsFunc(b.gathers, func(g gather) bool { return g.input == input }) ||
		slices.ContainsFunc(b.numbers, func(n number) bool { return n.input == input }) {
		return false
	}
	stored := slices.Index(b.instructions, instruction{vector.Store, operand{inOutput, output}})
	reads := func(next instruction) bool { return next.operand == operand{inInput, input} }
	return !slices.ContainsFunc(b.instructions[stored:], reads)
}
