package kernel

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// queueLength is how many requests can wait. Any more wait in the socket.
	queueLength = 4096
	// quietPeriod is how long no request must arrive before a page's Run All counts as received in full.
	quietPeriod = 100 * time.Millisecond
)

// The states of a kernel.
const (
	busy = "busy"
	idle = "idle"
)

// queued is a request that waits for GoNB, or is being served.
type queued struct {
	message
	// wanted ends when the request is aborted. A waiting cell then does not run, and a running one is interrupted.
	wanted context.Context
}

func (q queued) aborted() bool { return q.wanted.Err() != nil }

// queue holds the requests that GoNB serves one at a time.
type queue struct {
	requests chan queued
	busy     atomic.Bool // a request is being served

	lifetime context.Context // the kernel's
	mu       sync.Mutex
	wanted   context.Context // for the requests since the last abort
	cancel   context.CancelFunc
}

func newQueue(lifetime context.Context) *queue {
	q := &queue{requests: make(chan queued, queueLength), lifetime: lifetime}
	q.wanted, q.cancel = context.WithCancel(lifetime)
	return q
}

func (q *queue) add(m message) {
	q.mu.Lock()
	request := queued{message: m, wanted: q.wanted}
	q.mu.Unlock()
	q.requests <- request
}

// abort aborts every request that has arrived so far.
func (q *queue) abort() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.cancel()
	q.wanted, q.cancel = context.WithCancel(q.lifetime)
}

// abortOnceQuiet also aborts the requests that are on their way. A cell can fail before the rest of a Run All arrives.
func (q *queue) abortOnceQuiet() {
	for {
		before := len(q.requests)
		time.Sleep(quietPeriod)
		if len(q.requests) == before {
			q.abort()
			return
		}
	}
}

func (q *queue) state() string {
	if q.busy.Load() {
		return busy
	}
	return idle
}
