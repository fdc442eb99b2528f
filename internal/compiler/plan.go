package compiler

import (
	"runtime"
	"slices"
	"sync"
)

// plan is a function's steps, with a place for each array that they read or write.
type plan struct {
	steps []placedStep
	// arenaWords is the size of the memory that holds what is neither given nor returned.
	arenaWords int
	// heirs maps a parameter to the output that may have its memory if it is donated, such as a weight's next value.
	heirs map[int]int
}

type placedStep struct {
	in, out []location
	run     func(t *team, out, in [][]float32) error
}

// location is where an array lies during a call.
type location struct {
	kind  locationKind
	index int // of a parameter or an output, or else the offset in the arena
	words int
	data  []float32
}

type locationKind int

const (
	inArena locationKind = iota
	isParameter
	isOutput
	isConstant
)

func newPlan(parameters, outputs []*node) *plan {
	steps := schedule(outputs)
	p := &plan{heirs: map[int]int{}}
	l := locator{plan: p, at: map[*node]location{}, lastUse: map[*node]int{}}
	for i, n := range parameters {
		l.at[n] = location{kind: isParameter, index: i}
	}
	for i, n := range outputs {
		l.at[n] = location{kind: isOutput, index: i}
	}
	for i, s := range steps {
		for _, n := range s.inputs {
			l.lastUse[n] = i
			if n.data != nil {
				l.at[n] = location{kind: isConstant, data: n.data}
			}
		}
	}
	for i, s := range steps {
		p.steps = append(p.steps, l.place(s, i))
	}
	return p
}

// locator finds a place for each node of a plan.
type locator struct {
	*plan
	at      map[*node]location
	lastUse map[*node]int // the last step that reads a node
	live    []*node       // those in the arena, by their offsets
}

// place locates the outputs of the step with the given index.
func (l *locator) place(s step, index int) placedStep {
	l.live = slices.DeleteFunc(l.live, func(n *node) bool { return l.lastUse[n] < index })
	placed := placedStep{run: s.run}
	for _, n := range s.inputs {
		placed.in = append(placed.in, l.at[n])
	}
	for output, n := range s.outputs {
		// An output is written over an input that is no longer needed, since that is in the cache.
		inherited := false
		for input, old := range s.inputs {
			spent := s.mayOverwrite != nil && l.lastUse[old] == index && old.words == n.words
			if !inherited && spent && s.mayOverwrite(output, input) {
				inherited = l.inherit(n, old)
			}
		}
		if _, located := l.at[n]; !located {
			l.allocate(n)
		}
		placed.out = append(placed.out, l.at[n])
	}
	return placed
}

// inherit gives n the memory of old, and reports whether it could.
func (l *locator) inherit(n, old *node) bool {
	own, returned := l.at[n]
	_, taken := l.heirs[l.at[old].index]
	switch position := slices.Index(l.live, old); {
	case !returned && position >= 0:
		l.at[n] = l.at[old]
		l.live[position] = n
	case returned && l.at[old].kind == isParameter && !taken:
		l.heirs[l.at[old].index] = own.index
	default:
		return false
	}
	return true
}

// allocate gives n the first gap in the arena that is large enough.
func (l *locator) allocate(n *node) {
	offset, position := 0, 0
	for ; position < len(l.live) && l.at[l.live[position]].index-offset < n.words; position++ {
		offset = l.at[l.live[position]].index + l.live[position].words
	}
	l.live = slices.Insert(l.live, position, n)
	l.at[n] = location{kind: inArena, index: offset, words: n.words}
	l.arenaWords = max(l.arenaWords, offset+n.words)
}

// run fills the outputs. Several calls may run at once.
func (p *plan) run(outputs, parameters [][]float32, oneCore bool) error {
	t := &team{cores: runtime.GOMAXPROCS(0), own: spareScratch.Get().(*scratch)}
	if oneCore {
		t.cores = 1
	}
	defer spareScratch.Put(t.own)
	defer t.ended.Store(true)
	arena := takeArena(p.arenaWords)
	defer returnArena(arena)

	find := func(arrays [][]float32, locations []location) [][]float32 {
		for _, l := range locations {
			switch l.kind {
			case inArena:
				arrays = append(arrays, arena[l.index:][:l.words])
			case isParameter:
				arrays = append(arrays, parameters[l.index])
			case isOutput:
				arrays = append(arrays, outputs[l.index])
			case isConstant:
				arrays = append(arrays, l.data)
			}
		}
		return arrays
	}
	var in, out [][]float32
	for _, s := range p.steps {
		in, out = find(in[:0], s.in), find(out[:0], s.out)
		if err := s.run(t, out, in); err != nil {
			return err
		}
	}
	return nil
}

// spareArenas has those of finished calls, of any function. A sync.Pool would keep one for each core,
// even for calls that never overlap.
var spareArenas struct {
	sync.Mutex
	all [][]float32
}

func takeArena(words int) []float32 {
	spareArenas.Lock()
	defer spareArenas.Unlock()
	var arena []float32
	if last := len(spareArenas.all) - 1; last >= 0 {
		arena = spareArenas.all[last]
		spareArenas.all = slices.Delete(spareArenas.all, last, last+1)
	}
	if len(arena) < words {
		return make([]float32, words)
	}
	return arena
}

func returnArena(arena []float32) {
	spareArenas.Lock()
	defer spareArenas.Unlock()
	spareArenas.all = append(spareArenas.all, arena)
}

// dropSpareArenas frees the memory of a function that has ended, which may be far more than the others need.
func dropSpareArenas() {
	spareArenas.Lock()
	defer spareArenas.Unlock()
	spareArenas.all = nil
}
