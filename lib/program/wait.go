package program

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"cfrlab/internal/npy"
	"cfrlab/lib/progress"
)

const (
	// checkEvery is how often a request that is not answered yet is looked at.
	checkEvery = 20 * time.Millisecond
	// firstNote is when the user is first told that a request is slow. The time doubles for each further note.
	firstNote = 15 * time.Second
	// fileGrace is how long an answer may take to be whole after a "done", which a library may have printed.
	fileGrace = 10 * time.Second
	// printingTimeouts is how many timeouts a request may take in all, if the program keeps printing.
	printingTimeouts = 10
)

// ask sends a request and waits until its answer is whole. If the program fails to answer, it is stopped.
// ctx only receives notes.
func (p *process) ask(ctx context.Context, r request) error {
	if err := p.failure(); err != nil {
		return err
	}
	line, err := r.line()
	if err != nil {
		return err
	}
	p.output.forgetDones()
	// The write blocks if the program does not read, and fails if it has exited. The wait finds out both.
	go func() { _, _ = p.stdin.Write(line) }()

	w := wait{process: p, out: r.Out, sent: time.Now(), nextNote: min(firstNote, p.timeout/2)}
	if err := w.untilAnswered(ctx); err != nil {
		p.stop(p.output.withLog(err), 0)
		return p.failure()
	}
	p.answered++
	return nil
}

// wait is the state of a request that has been sent.
type wait struct {
	*process
	out      string
	sent     time.Time
	nextNote time.Duration // counted from sent

	earlyDone time.Time // when "done" first came with no whole answer; zero if it has not
	writing   bool      // a part of the answer was there at a "done"
}

func (w *wait) untilAnswered(ctx context.Context) error {
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for {
		select {
		case <-w.output.done:
			err := checkWhole(w.out)
			if err == nil {
				return nil
			}
			w.writing = !errors.Is(err, fs.ErrNotExist)
			if w.earlyDone.IsZero() {
				w.earlyDone = time.Now()
			}
		case <-w.output.afterBar:
			if checkWhole(w.out) == nil {
				return nil
			}
		case <-w.exited:
			return w.afterExit()
		case <-ticker.C:
			// A file that appears only after "done" needs another: it may have its full size before it is filled.
			if w.writing && checkWhole(w.out) == nil {
				return nil
			}
			if err := w.checkTime(ctx); err != nil {
				return err
			}
		}
	}
}

// checkWhole returns an error unless path holds an array with all of its values.
func checkWhole(path string) error {
	_, _, err := npy.Describe(path)
	return err
}

// afterExit accepts an answer that the program finished just before it exited.
func (w *wait) afterExit() error {
	saidDone := w.writing || len(w.output.done)+len(w.output.afterBar) > 0
	if saidDone && checkWhole(w.out) == nil {
		return nil
	}
	if w.command.ProcessState.Success() && (saidDone || !w.earlyDone.IsZero()) {
		return w.earlyDoneError()
	}
	return w.exitError()
}

// checkTime returns an error once the request has taken too long, and until then says now and again that it waits.
func (w *wait) checkTime(ctx context.Context) error {
	waited := time.Since(w.sent)
	silent := min(waited, time.Since(w.output.lastPrinted()))
	const advice = "If it is only slow, raise " + TimeoutVariable + ", as in " + TimeoutVariable + "=2h"
	switch {
	case !w.earlyDone.IsZero() && time.Since(w.earlyDone) > min(fileGrace, w.timeout):
		return w.earlyDoneError()
	case !w.earlyDone.IsZero():
		return nil
	case silent > w.timeout:
		return fmt.Errorf("it seems to hang: it printed nothing for %v. %s. %s", w.timeout, w.likelyCause(), advice)
	case waited/printingTimeouts > w.timeout:
		return fmt.Errorf("it seems to hang: it keeps printing, but gave no answer in %v. %s. %s",
			printingTimeouts*w.timeout, w.likelyCause(), advice)
	case waited > w.nextNote && ctx.Err() == nil:
		progress.Note(ctx, "still waiting for %s after %v. %s.", w.name, w.nextNote, w.likelyCause())
		w.nextNote *= 2
	}
	return nil
}

func (w *wait) likelyCause() string {
	switch {
	case checkWhole(w.out) == nil:
		return "Its answer is written, but no line done has come: it must print that on stdout, on a line of " +
			"its own, and flush it (in Python, flush=True or PYTHONUNBUFFERED=1)"
	case w.answered == 0:
		return "It may still be loading, or it reads all of stdin first: it must answer each line as it comes"
	}
	return fmt.Sprintf("It is at request %d", w.answered+1)
}

func (w *wait) earlyDoneError() error {
	const rule = `it must write the file that "out" names, close it, and only then print done. ` +
		"If a library prints the line done, send that to stderr"
	err := checkWhole(w.out)
	switch {
	case err == nil:
		return errors.New("it printed done before it wrote its answer: " + rule)
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("it printed done, but wrote no answer: " + rule)
	}
	return fmt.Errorf("it printed done, but its answer cannot be read: %w", err)
}
