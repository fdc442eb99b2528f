// Package progress passes notes and the state of long tasks from the library to whatever displays them,
// through the context. Without a listener the library is silent.
//
// It is all in progress.go: [With] sets the listener, and [Note], [Notice] and [Start] report to it.
package progress

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// Event is a note, or the state of a task if Total is above 0.
type Event struct {
	Text        string
	Done, Total int
	Elapsed     time.Duration
	Left        time.Duration // an estimate; 0 while unknown
	Curve       Curve         // the losses so far, if the task is training
	Lasting     bool          // the note is from [Notice], and later events must not hide it
}

// Curve is the history of a training run.
type Curve struct {
	Terms  []string    // the names of the loss terms
	Steps  []int       // the step at the end of each record
	Losses [][]float64 // per record, the mean of each term since the record before
}

// Finished reports whether e is the last event of a task.
func (e Event) Finished() bool { return e.Total > 0 && e.Done >= e.Total }

// String is the event as one line.
func (e Event) String() string {
	switch {
	case e.Total == 0:
		return e.Text
	case e.Finished():
		return fmt.Sprintf("%s: done in %v", e.Text, e.Elapsed.Round(100*time.Millisecond))
	case e.Left == 0:
		return fmt.Sprintf("%s: %d of %d", e.Text, e.Done, e.Total)
	}
	return fmt.Sprintf("%s: %d of %d, %v left", e.Text, e.Done, e.Total, e.Left.Round(time.Second))
}

type listenerKey struct{}

// With returns a context whose work reports to listen, one event at a time.
func With(ctx context.Context, listen func(Event)) context.Context {
	var mu sync.Mutex
	return context.WithValue(ctx, listenerKey{}, func(e Event) {
		mu.Lock()
		defer mu.Unlock()
		listen(e)
	})
}

// Silent returns a context whose work reports to nobody.
func Silent(ctx context.Context) context.Context { return With(ctx, func(Event) {}) }

func send(ctx context.Context, e Event) {
	if listen, ok := ctx.Value(listenerKey{}).(func(Event)); ok {
		listen(e)
	}
}

// Notice reports one line that must stay in view, such as how a table was read.
func Notice(ctx context.Context, format string, args ...any) {
	send(ctx, Event{Text: fmt.Sprintf(format, args...), Lasting: true})
}

// Note reports one line of passing interest. In a notebook, the next event replaces it.
func Note(ctx context.Context, format string, args ...any) {
	send(ctx, Event{Text: fmt.Sprintf(format, args...)})
}

const reportEvery = time.Second

// Task counts the steps of one piece of work, and reports about once a second.
// Its methods may be called concurrently.
type Task struct {
	mu        sync.Mutex
	send      func(Event)
	state     Event
	resumedAt int // the steps that were done before start, which say nothing of the pace
	start     time.Time
	reported  time.Time // when the last event was sent
}

// Start begins a task of total steps, done of which were finished earlier.
func Start(ctx context.Context, text string, done, total int) *Task {
	now := time.Now()
	return &Task{
		send:      func(e Event) { send(ctx, e) },
		state:     Event{Text: text, Done: done, Total: total},
		resumedAt: done,
		start:     now,
		reported:  now,
	}
}

// SetCurve attaches a loss curve to the events that follow.
func (t *Task) SetCurve(curve Curve) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.state.Curve = curve
}

// Step counts one finished step.
func (t *Task) Step() { t.Add(1) }

// Add counts n steps that finished together.
func (t *Task) Add(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := &t.state
	e.Done += n
	now := time.Now()
	if !e.Finished() && now.Sub(t.reported) < reportEvery {
		return
	}
	t.reported = now
	e.Elapsed = now.Sub(t.start)
	if steps := e.Done - t.resumedAt; steps > 0 {
		e.Left = e.Elapsed / time.Duration(steps) * time.Duration(e.Total-e.Done)
	}
	t.send(*e)
}
