package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"cfrlab/lib/progress"
	"cfrlab/lib/table"
)

// meter prints progress: in place on a terminal, and every ten seconds in a log.
type meter struct {
	out      io.Writer
	terminal bool
	open     bool // a line is waiting to be overwritten
	printed  time.Time
}

func newMeter(out io.Writer) *meter {
	m := &meter{out: out}
	if file, ok := out.(*os.File); ok {
		info, err := file.Stat()
		m.terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return m
}

func (m *meter) show(e progress.Event) {
	line := table.Printable(e.String())
	if n := len(e.Curve.Losses); n > 0 {
		loss := 0.0
		for _, term := range e.Curve.Losses[n-1] {
			loss += term
		}
		line += fmt.Sprintf(", loss %.3g", loss)
	}
	m.clear()
	switch running := e.Total > 0 && !e.Finished(); {
	case running && m.terminal:
		// Wrapping is off meanwhile, because a wrapped line cannot be overwritten.
		fmt.Fprint(m.out, "\x1b[?7l", line, "\x1b[?7h")
		m.open = true
	case !running || time.Since(m.printed) > 10*time.Second:
		fmt.Fprintln(m.out, line)
		m.printed = time.Now()
	}
}

func (m *meter) clear() {
	if m.open {
		fmt.Fprint(m.out, "\r\x1b[K")
		m.open = false
	}
}
