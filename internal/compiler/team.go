package compiler

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"cfrlab/internal/vector"
)

// scratch is memory that belongs to one core.
type scratch struct {
	words   []float32
	program vector.Program
}

var spareScratch = sync.Pool{New: func() any { return new(scratch) }}

// take returns the scratch memory, with at least n words. It holds old numbers.
func (s *scratch) take(n int) []float32 {
	if len(s.words) < n {
		s.words = make([]float32, wordsFor(4*n))
	}
	return s.words
}

// team shares the kernels of one call among the cores. A kernel takes microseconds, which is less than it takes to
// wake a thread. So a helper looks for the next kernel for a while before it leaves.
type team struct {
	cores   int
	own     *scratch
	helpers atomic.Int32
	current atomic.Pointer[job]
	ended   atomic.Bool
}

// patience is how long a core waits without sleeping.
const patience = 200 * time.Microsecond

// job is one kernel's items, cut into parts that the cores take in turn.
type job struct {
	do           func(first, last int, s *scratch)
	items, parts int
	taken, done  atomic.Int32
	finished     chan struct{}
}

// memoryWork is the work of reading a number from memory.
const memoryWork = 8

// share calls do on ranges that cover the items from 0 to n. work is the cost of one item, as a number of
// arithmetic operations. What do computes must not depend on how the items are cut into ranges.
func (t *team) share(n, work int, do func(first, last int, s *scratch)) {
	const leastWork, partsPerCore = 200_000, 4
	parts := min(n, n*work/leastWork, partsPerCore*t.cores)
	if t.cores == 1 || parts < 2 {
		do(0, n, t.own)
		return
	}
	j := &job{do: do, items: n, parts: parts, finished: make(chan struct{})}
	t.current.Store(j)
	for int(t.helpers.Load()) < min(t.cores, parts)-1 {
		t.helpers.Add(1)
		go t.help()
	}
	j.work(t.own)
	for start := time.Now(); int(j.done.Load()) < parts; {
		if time.Since(start) > patience {
			<-j.finished
		}
	}
}

// work does parts until none is left.
func (j *job) work(s *scratch) {
	for {
		part := int(j.taken.Add(1)) - 1
		if part >= j.parts {
			return
		}
		j.do(j.items*part/j.parts, j.items*(part+1)/j.parts, s)
		if int(j.done.Add(1)) == j.parts {
			close(j.finished)
		}
	}
}

func (t *team) help() {
	defer t.helpers.Add(-1)
	s := spareScratch.Get().(*scratch)
	defer spareScratch.Put(s)
	var last *job
	for idleSince := time.Now(); time.Since(idleSince) < patience && !t.ended.Load(); {
		if j := t.current.Load(); j != last {
			j.work(s)
			last = j
			idleSince = time.Now()
		} else {
			runtime.Gosched() // such as to the goroutine that reads the next batch
		}
	}
}
