// Package live runs a widget in a notebook cell. The page sends what the user
// does, and Go answers with what to show.
//
// Read live.go first. live.js is the browser's side.
package live

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"strings"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/comms"
)

var (
	//go:embed live.js
	client string
	//go:embed live.css
	style string
)

// Ending is why a widget stopped.
type Ending int

// The ways in which a widget stops.
const (
	Done    Ending = iota // the user pressed Done
	Stopped               // the cell was interrupted
	Offline               // no page answered: the notebook runs headless, or under a proxy that GoNB cannot cross
)

const (
	helloTimeout  = 3 * time.Second // how long the page has to send its first request
	messageBuffer = 16
)

// frame takes the style sheet, the widget's page, live.js, the widget's script, and live.js's last arguments as JSON.
const frame = `<div class="cfr-live tex2jax_ignore mathjax_ignore" data-lm-suppress-shortcuts="true">` +
	`<style>%s</style>%s</div><script>(%s)(document.currentScript.previousElementSibling, %s, ...%s)</script>`

// Widget is a page and what answers it. Requests are of type R. The first has "hello" as its "op".
type Widget[R any] struct {
	// Page is the content. It must have a button named done, and an element whose role is status.
	Page string
	// Script is a function of the page's root element, a function that sends a
	// request, and Settings. It returns a function that shows an answer.
	Script   string
	Settings any
	// Answer returns the value that the page receives, as JSON, for a request.
	Answer func(R) any
	// Last returns the HTML that replaces the controls once the widget has stopped. The saved notebook keeps it.
	Last func(Ending) (content, status string, err error)
}

// Run shows the widget until it ends. Outside a notebook it does nothing.
func (w Widget[R]) Run(ctx context.Context) error {
	if !gonbui.IsNotebook {
		return nil
	}
	block := gonbui.UniqueId()
	ending, err := w.serve(ctx, block)
	if err != nil {
		return err
	}
	content, status, err := w.Last(ending)
	if err != nil {
		return err
	}
	switch ending {
	case Offline:
		status = "Run this cell in JupyterLab to make it live. It does not work under a proxy or a base URL."
	case Stopped:
		status = "Stopped. Run the cell to go on."
	}
	gonbui.UpdateHTML(block, content+`<p class="mathjax_ignore" style="opacity:.7">`+html.EscapeString(status)+"</p>")
	gonbui.Sync()
	return nil
}

// serve shows the page in the output block with the given ID, and answers its requests.
func (w Widget[R]) serve(ctx context.Context, block string) (Ending, error) {
	if os.Getenv("CFRLAB_HEADLESS") != "" {
		return Offline, nil
	}
	address := "/cfrlab/" + block
	messages := make(chan string, messageBuffer)
	subscription := comms.Subscribe(address, func(_, message string) { messages <- message })
	defer comms.Unsubscribe(subscription)
	arguments, err := json.Marshal([]any{address, w.Settings})
	if err != nil {
		return 0, err
	}
	shown := fmt.Sprintf(frame, style, w.Page, strings.TrimSpace(client), strings.TrimSpace(w.Script), arguments)
	gonbui.UpdateHTML(block, shown)
	gonbui.Sync()
	timeout := time.After(helloTimeout)
	for {
		select {
		case <-timeout:
			return Offline, nil
		case <-ctx.Done():
			return Stopped, nil
		case message := <-messages:
			timeout = nil // the page is there, and the user may take any time
			var envelope struct {
				Done    bool
				Request R
			}
			if err := json.Unmarshal([]byte(message), &envelope); err != nil || envelope.Done {
				return Done, err
			}
			answer, err := json.Marshal(w.Answer(envelope.Request))
			if err != nil {
				return 0, err
			}
			comms.Send(address+"/answer", string(answer))
		}
	}
}
