// Package live runs a widget in a notebook cell. The page sends what the user
// does, and Go answers with what to show.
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

// Offline is no page: the notebook runs headless, or under a proxy that GoNB's widgets cannot cross.
const (
	Done Ending = iota
	Stopped
	Offline
)

// Widget is a page and what answers it. Requests are of type R, with an "op" of "hello" first.
type Widget[R any] struct {
	// Page is the content. It must have a button named done, and an element whose role is status.
	Page string
	// Script is a function of the page's root element, a function that sends a
	// request, and Settings. It returns a function that shows an answer.
	Script   string
	Settings any
	Answer   func(R) any
	// Last returns what the saved notebook keeps in place of controls that nothing answers.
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

func (w Widget[R]) serve(ctx context.Context, block string) (Ending, error) {
	if os.Getenv("CFRLAB_HEADLESS") != "" {
		return Offline, nil
	}
	address, messages := "/cfrlab/"+block, make(chan string, 16)
	defer comms.Unsubscribe(comms.Subscribe(address, func(_, message string) { messages <- message }))
	arguments, err := json.Marshal([]any{address, w.Settings})
	if err != nil {
		return 0, err
	}
	gonbui.UpdateHTML(block, fmt.Sprintf(`<div class="cfr-live tex2jax_ignore mathjax_ignore" data-lm-suppress-shortcuts="true"><style>%s</style>%s</div>`+
		"<script>(%s)(document.currentScript.previousElementSibling, %s, ...%s)</script>",
		style, w.Page, strings.TrimSpace(client), strings.TrimSpace(w.Script), arguments))
	gonbui.Sync()
	for patience := time.After(3 * time.Second); ; patience = nil {
		select {
		case <-patience:
			return Offline, nil
		case <-ctx.Done():
			return Stopped, nil
		case message := <-messages:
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
