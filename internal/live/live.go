// Package live runs a widget in a notebook, without holding the kernel. The page sends what the user does,
// and Go answers with what to show.
//
// The cell's own process answers, so a widget can use any model or data set that the cell has made.
// When the cell's code has run, that process stays in the background, and the kernel goes on to the next cell.
// A request takes this way:
//
//	page → Jupyter's websocket of the kernel → cfrlab's kernel → a Unix socket → the cell's process
//
// Read live.go first. server.go answers requests and ends a widget, ask.go is the kernel's side, and
// background.go keeps the process alive after its cell. live.js and kernel.js are the browser's side.
package live

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/janpfeifer/gonb/gonbui"
)

var (
	//go:embed live.js
	client string
	//go:embed kernel.js
	connect string
	//go:embed live.css
	style string
)

// folderVariable is the environment variable in which the kernel gives cells its folder of widgets.
const folderVariable = "CFRLAB_WIDGETS"

// nameBytes is how much of the hash of a widget's subject is its name. A socket's path must be short.
const nameBytes = 8

// frame takes the still picture, live.js, kernel.js, the widget's script, and live.js's last argument as JSON.
const frame = `<div class="cfr-live tex2jax_ignore mathjax_ignore">` +
	`<p role="status">Run this cell in JupyterLab to make it live.</p><div class="still">%s</div></div>` +
	`<script>(%s)(document.currentScript.previousElementSibling, %s, %s, %s)</script>`

// Widget is a page and what answers it. Requests are of type R.
type Widget[R any] struct {
	// Subject says what the widget shows. A widget replaces the kernel's earlier one with the same subject,
	// and a saved page finds its widget by the subject.
	Subject string
	// Still is the HTML that the saved notebook keeps. It is all that shows until the widget first answers.
	Still string
	// Controls is the HTML that is then put above Still. It must have a button named done.
	Controls string
	// Script is a JavaScript function of the page's root element, a function that sends a request, and Settings.
	// It returns two functions, look and show, which live.js describes.
	Script   string
	Settings any
	// Answer is called for one request at a time. Its context is not the cell's, which ends with the cell.
	Answer func(context.Context, R) Answer
	// Done, if set, is called when the user presses Done. An error keeps the widget open.
	Done func() error
}

// Answer is what the page receives for a request. An empty one leaves the page as it is.
type Answer struct {
	// View goes to the function show of the widget's script, as JSON.
	View any `json:"view,omitempty"`
	// Status is the line above the controls. Problem is shown in its place, as an error.
	Status  string `json:"status,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Lost disables the controls until an answer comes without it.
	Lost bool `json:"lost,omitempty"`
}

// Open shows the widget, starts to answer it, and returns. Outside a notebook it does nothing.
func (w Widget[R]) Open() error {
	if !gonbui.IsNotebook {
		return nil
	}
	hash := sha256.Sum256([]byte(w.Subject))
	name := hex.EncodeToString(hash[:nameBytes])
	if dir := os.Getenv(folderVariable); dir != "" {
		if err := w.serve(dir, name); err != nil {
			return fmt.Errorf("cannot open the widget: %w", err)
		}
	}
	// Marshal escapes <, so no text can end the script.
	arguments, err := json.Marshal(map[string]any{
		"name":     name,
		"controls": "<style>" + style + "</style>" + w.Controls,
		"settings": w.Settings,
	})
	if err != nil {
		return err
	}
	gonbui.DisplayHTML(fmt.Sprintf(frame, w.Still,
		strings.TrimSpace(client), strings.TrimSpace(connect), strings.TrimSpace(w.Script), arguments))
	gonbui.Sync() // or the cell may end before the kernel has read it
	return nil
}
