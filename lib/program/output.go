package program

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	// logBytes is how much of the end of a program's output is kept, and logLines how much of that is shown.
	logBytes, logLines = 4096, 20
	// lineBytes is how much of the end of a line is kept to look for "done" in.
	lineBytes = 64
	// redrawCharacters are those with which a progress bar draws over its line: return, backspace and escape.
	redrawCharacters = "\r\b\x1b"
)

// output keeps the end of what a program prints on stdout and stderr, in constant memory.
type output struct {
	// done has a value after a line "done". afterBar has one after a progress bar that ends in "done",
	// which may as well be the bar's own text.
	done, afterBar chan struct{}

	mu      sync.Mutex
	end     []byte
	printed time.Time // when anything was last printed
}

func newOutput() *output {
	return &output{done: make(chan struct{}, 1), afterBar: make(chan struct{}, 1)}
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.end = appendKeepingEnd(o.end, data, logBytes)
	o.printed = time.Now()
	return len(data), nil
}

// appendKeepingEnd appends data to kept, and drops all but the last limit bytes.
func appendKeepingEnd(kept, data []byte, limit int) []byte {
	kept = append(kept, data[max(0, len(data)-limit):]...)
	return append(kept[:0], kept[max(0, len(kept)-limit):]...)
}

// forgetDones drops any "done" that came while no request was under way.
func (o *output) forgetDones() {
	for _, signal := range []chan struct{}{o.done, o.afterBar} {
		if len(signal) > 0 {
			<-signal
		}
	}
}

func (o *output) lastPrinted() time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.printed
}

// withLog adds the end of the output to an error. A line that was drawn over is shown in its last state.
func (o *output) withLog(err error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	var lines []string
	for line := range strings.Lines(string(o.end)) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		line = line[strings.LastIndex(line, "\r")+1:]
		if line != "" && line != "done" {
			lines = append(lines, "    "+strings.Map(printable, line))
		}
	}
	if len(lines) == 0 {
		return err
	}
	return fmt.Errorf("%w\nIts output ended with:\n%s", err, strings.Join(lines[max(0, len(lines)-logLines):], "\n"))
}

// printable turns a control character, which could upset the user's terminal, into a space.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// doneFinder passes a program's stdout on to its output, and reports each "done" there.
type doneFinder struct {
	output  *output
	line    []byte // the end of the line so far
	redrawn bool   // the line so far has one of redrawCharacters, before its last byte
}

func (f *doneFinder) Write(data []byte) (int, error) {
	n, err := f.output.Write(data)
	for part := range bytes.Lines(data) {
		text, complete := bytes.CutSuffix(part, []byte("\n"))
		f.extendLine(text)
		if complete {
			f.endLine()
		}
	}
	return n, err
}

func (f *doneFinder) extendLine(text []byte) {
	if len(text) == 0 {
		return
	}
	// The last byte does not count yet, because it may be the \r of a \r\n.
	f.redrawn = f.redrawn || bytes.ContainsAny(f.line, redrawCharacters) ||
		bytes.ContainsAny(text[:len(text)-1], redrawCharacters)
	f.line = appendKeepingEnd(f.line, text, lineBytes)
}

func (f *doneFinder) endLine() {
	line := bytes.TrimSpace(f.line)
	lastDrawn := bytes.TrimSpace(line[bytes.LastIndexByte(line, '\r')+1:])
	switch {
	case string(lastDrawn) == "done":
		notify(f.output.done)
	case f.redrawn && bytes.HasSuffix(line, []byte("done")):
		notify(f.output.afterBar)
	}
	f.line = f.line[:0]
	f.redrawn = false
}

// notify never blocks: a signal that is already waiting stands for this one too.
func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
