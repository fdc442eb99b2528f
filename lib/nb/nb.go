// Package nb connects a notebook cell to the library: a context that shows
// progress and obeys the stop button, errors as one line, and display.
// Outside a notebook it prints text. It is all in nb.go: start with [Context].
package nb

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"os/signal"
	"sync"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"cfrlab/internal/kernel/inittrace"
	"cfrlab/lib/chart"
	"cfrlab/lib/progress"
)

// Context is the cell's context. Training under it draws its loss as it goes,
// and saves a checkpoint when the kernel is interrupted.
func Context() context.Context { return cellContext() }

var cellContext = sync.OnceValue(func() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second interrupt ends the cell at once
	if !gonbui.IsNotebook {
		return progress.With(ctx, func(e progress.Event) { fmt.Fprintln(os.Stderr, e) })
	}
	return progress.With(ctx, newProgressView(send).show)
})

// newBlock is the display id that adds a block to the cell's output. Any other id replaces the block that has it.
const newBlock = ""

// progressView shows the progress of a cell. Each passing event replaces the one before, so that a long
// run leaves one line. Each lasting note gets a block of its own, once however often the cell repeats it.
type progressView struct {
	send         func(block, html, text string)
	passingBlock string
	shown        map[string]bool // the lasting notes
}

func newProgressView(send func(block, html, text string)) *progressView {
	return &progressView{send: send, passingBlock: gonbui.UniqueId(), shown: map[string]bool{}}
}

func (v *progressView) show(e progress.Event) {
	switch {
	case !e.Lasting:
		v.send(v.passingBlock, progressHTML(e), e.String())
	case !v.shown[e.Text]:
		v.shown[e.Text] = true
		v.send(newBlock, progressHTML(e), e.String())
	}
}

func progressHTML(e progress.Event) string {
	// The classes keep Jupyter from reading a $ in a user's label as the start of a formula.
	text := `<div class="tex2jax_ignore mathjax_ignore" style="opacity:.7;font-size:90%">`
	if e.Total > 0 && !e.Finished() {
		text += fmt.Sprintf(`<progress max="%d" value="%d"></progress> `, e.Total, e.Done)
	}
	text += html.EscapeString(e.String()) + "</div>"
	if len(e.Curve.Steps) > 1 && !e.Finished() {
		text += chart.Loss(e.Curve).StaticHTML()
	}
	return text
}

func send(block, html, text string) {
	gonbui.SendData(&protocol.DisplayData{
		Data:      map[protocol.MIMEType]any{protocol.MIMETextHTML: html, protocol.MIMETextPlain: text},
		DisplayID: block,
	})
	gonbui.Sync() // or the cell may end before the kernel has read it
}

// Check ends the cell with the message of err, if there is one.
func Check(err error) {
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted: run the cell again to go on from here")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		inittrace.Record()
		os.Exit(1)
	}
}

// Must returns value after [Check].
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Figure is a chart or a table.
type Figure interface {
	HTML() string
	String() string
}

// Show displays figures in the cell's output.
func Show(figures ...Figure) {
	for _, figure := range figures {
		if fallible, ok := figure.(interface{ Err() error }); ok {
			Check(fallible.Err())
		}
		if gonbui.IsNotebook {
			send(newBlock, figure.HTML(), figure.String())
		} else {
			fmt.Println(figure)
		}
	}
}
