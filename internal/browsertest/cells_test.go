//go:build browser

package browsertest

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"

	"cfrlab/internal/testkit"
)

// scratchCells is how many cells the notebook of [writeScratchNotebook] has.
const scratchCells = 3

// kernelIdle is true when no cell is running or waiting.
const kernelIdle = ready + ` && !` + prompts + `.includes('[*]:')`

// writeScratchNotebook saves a notebook of empty cells, for [tab.startCells] to fill.
func writeScratchNotebook(t testing.TB, path string) {
	writeNotebook(t, path, "")
	var notebook map[string]any
	testkit.OK(t, json.Unmarshal(testkit.Must(os.ReadFile(path)), &notebook))
	cells := notebook["cells"].([]any)
	for len(cells) < scratchCells {
		cells = append(cells, cells[0])
	}
	notebook["cells"] = cells
	testkit.OK(t, os.WriteFile(path, testkit.Must(json.Marshal(notebook)), 0o666))
}

// startCells types the sources into a scratch notebook, empties its other cells, and presses Run All.
func (p tab) startCells(sources ...string) {
	p.t.Helper()
	p.until(time.Minute, kernelIdle+" && "+loaded)
	p.menu("Edit", "Clear Outputs of All Cells")
	for i, editor := range p.MustElements(".jp-CodeCell .cm-content") {
		editor.MustClick()
		p.KeyActions().Press(input.ControlLeft).Type(input.KeyA).MustDo()
		p.Keyboard.MustType(input.Backspace)
		if i < len(sources) {
			p.MustInsertText(sources[i])
		}
	}
	p.menu("Run", "Run All Cells")
}

// outputs waits for the cells to end, and returns the text that each shows. A cell that did not run gives notRun.
func (p tab) outputs() []string {
	p.t.Helper()
	p.until(5*time.Minute, prompts+`.some(prompt => /\d/.test(prompt)) && `+kernelIdle)
	shown := p.MustEval(`notRun => [...document.querySelectorAll('.jp-CodeCell')].map(cell =>
		/\d/.test(cell.querySelector('.jp-InputPrompt').textContent) ?
			cell.querySelector('.jp-OutputArea').textContent : notRun)`, notRun)
	var texts []string
	for _, text := range shown.Arr() {
		texts = append(texts, strings.TrimSpace(text.Str()))
	}
	return texts
}

const notRun = "(not run)"

// runCells is [tab.startCells] and then [tab.outputs].
func (p tab) runCells(sources ...string) []string {
	p.t.Helper()
	p.startCells(sources...)
	return p.outputs()
}

// untilShown waits for a text in any cell's output.
func (p tab) untilShown(text string) {
	p.t.Helper()
	p.until(5*time.Minute, fmt.Sprintf(
		`[...document.querySelectorAll('.jp-OutputArea')].some(area => area.textContent.includes(%q))`, text))
}

// askKernel sends a request on the shell channel over a websocket of its own, as a widget does.
// It returns the content of the reply, as JSON. The server must have one kernel.
func (p tab) askKernel(msgType string, content map[string]any) string {
	return p.Timeout(3*time.Minute).MustEval(`async (type, content) => {
		const base = JSON.parse(document.getElementById('jupyter-config-data').textContent).baseUrl;
		const [kernel] = await (await fetch(base + 'api/kernels')).json();
		const path = base + 'api/kernels/' + kernel.id + '/channels';
		const socket = new WebSocket(location.origin.replace('http', 'ws') + path);
		await new Promise(resolve => socket.onopen = resolve);
		const header = { msg_id: crypto.randomUUID(), msg_type: type, session: 'test', username: '', version: '5.4' };
		socket.send(JSON.stringify({ channel: 'shell', header, parent_header: {}, metadata: {}, content }));
		const reply = await new Promise(resolve => socket.onmessage = event => {
			const message = JSON.parse(event.data);
			if (message.channel == 'shell' && message.parent_header.msg_id == header.msg_id) resolve(message);
		});
		socket.close();
		return JSON.stringify(reply.content);
	}`, msgType, content).Str()
}

// runInTerminal types a command in a new terminal of JupyterLab, and returns what it prints.
// The terminal is drawn on a canvas, so the text goes through a file in dir.
func (p tab) runInTerminal(command, dir string) string {
	p.t.Helper()
	p.menu("File", "New", "Terminal")
	p.until(time.Minute, `document.activeElement.classList.contains('xterm-helper-textarea')`)
	var printed []byte
	eventually(p.t, "the terminal has run "+command, func() bool {
		// What is typed before the terminal has connected is lost, so it is typed again.
		p.MustInsertText(fmt.Sprintf("cd '%s'; %s > partial 2>&1; mv partial printed", dir, command))
		p.Keyboard.MustType(input.Enter)
		var err error
		printed, err = os.ReadFile(dir + "/printed")
		return err == nil
	})
	return string(printed)
}

// eventually waits for a condition outside the browser.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatal("after a minute, still not: " + what)
		}
		time.Sleep(250 * time.Millisecond)
	}
}
