//go:build browser

package browsertest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"cfrlab/internal/testkit"
)

// driver is what the widgets' tests need of a browser. The mouse and the keys are real input, and not script.
type driver interface {
	navigate(address string)
	// evaluate returns the value of a JavaScript expression as JSON. It waits for a promise.
	evaluate(expression string) []byte
	moveMouse(to point)
	pressMouse()
	releaseMouse()
	// doubleClick clicks twice where the mouse is, a moment apart.
	doubleClick()
	pressKey(key input.Key)
	releaseKey(key input.Key)
	// enter types into the element that has the focus.
	enter(text string)
	png() []byte
}

// betweenClicks is the pause in a double click. A widget has usually answered the first click by then.
const betweenClicks = 200 * time.Millisecond

type point struct{ X, Y float64 }

// chromium drives a tab.
type chromium struct{ page tab }

// newChromium agrees whenever the page asks whether to leave it, as Firefox does under WebDriver.
func newChromium(p tab) chromium {
	p.MustSetViewport(windowWidth, windowHeight, 1, false)
	go p.EachEvent(func(*proto.PageJavascriptDialogOpening) {
		_ = proto.PageHandleJavaScriptDialog{Accept: true}.Call(p.Page) // it fails only if the page is gone
	})()
	return chromium{page: p}
}

func (c chromium) navigate(address string) { c.page.MustNavigate(address).MustWaitLoad() }
func (c chromium) moveMouse(to point)      { c.page.Mouse.MustMoveTo(to.X, to.Y) }
func (c chromium) enter(text string)       { c.page.MustInsertText(text) }
func (c chromium) png() []byte             { return c.page.MustScreenshot() }

func (c chromium) evaluate(expression string) []byte {
	return []byte(c.page.MustEval("async () => ("+expression+")").JSON("", ""))
}

func (c chromium) pressMouse()   { c.page.Mouse.MustDown(proto.InputMouseButtonLeft) }
func (c chromium) releaseMouse() { c.page.Mouse.MustUp(proto.InputMouseButtonLeft) }

func (c chromium) doubleClick() {
	testkit.Must(0, c.page.Mouse.Click(proto.InputMouseButtonLeft, 1))
	time.Sleep(betweenClicks)
	testkit.Must(0, c.page.Mouse.Click(proto.InputMouseButtonLeft, 2))
}

func (c chromium) pressKey(key input.Key)   { testkit.Must(0, c.page.Keyboard.Press(key)) }
func (c chromium) releaseKey(key input.Key) { testkit.Must(0, c.page.Keyboard.Release(key)) }

// patience is how long a user waits for anything, which may include training a model.
const patience = 10 * time.Minute

// user works in JupyterLab, through any browser. An element is given by a JavaScript expression.
type user struct {
	driver
	t *testing.T
	// lab is the address of JupyterLab, which ends in /lab.
	lab string
}

// withText is the first visible element that matches a selector and has exactly this text.
func withText(selector, text string) string {
	const format = `[...document.querySelectorAll(%q)].find(e => e.textContent == %q && e.checkVisibility())`
	return fmt.Sprintf(format, selector, text)
}

func valueOf[T any](u user, expression string) (value T) {
	u.t.Helper()
	testkit.OK(u.t, json.Unmarshal(u.evaluate(expression), &value))
	return value
}

// step runs a part of a test, and ends the whole test if that fails, since each part goes on from the last.
func (u user) step(name string, part func(user)) {
	passed := u.t.Run(name, func(t *testing.T) {
		inner := user{driver: u.driver, t: t, lab: u.lab}
		defer inner.screenshot()
		part(inner)
	})
	if !passed {
		u.t.FailNow()
	}
}

func (u user) screenshot() {
	if dir := os.Getenv("CFRLAB_SCREENSHOTS"); dir != "" {
		name := strings.ReplaceAll(u.t.Name(), "/", "-") + ".png"
		testkit.OK(u.t, os.WriteFile(filepath.Join(dir, name), u.png(), 0o666))
	}
}

func (u user) eventually(what string, isTrue func() bool) {
	u.t.Helper()
	deadline := time.Now().Add(patience)
	for !isTrue() {
		if time.Now().After(deadline) {
			u.t.Fatalf("after %v, still not: %s", patience, what)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// until waits for an expression to be true.
func (u user) until(expression string) {
	u.t.Helper()
	u.eventually(expression, func() bool { return valueOf[bool](u, "Boolean("+expression+")") })
}

// sees waits for an element to hold some text.
func (u user) sees(element, text string) {
	u.t.Helper()
	u.until(fmt.Sprintf("%s?.textContent.includes(%q)", element, text))
}

// across returns the point that lies a share of the way across an element.
func (u user) across(element string, share float64) point {
	u.t.Helper()
	u.until(element)
	return valueOf[point](u, fmt.Sprintf(`(e => {
		e.scrollIntoView({block: 'nearest'});
		const box = e.getBoundingClientRect();
		return {x: box.x + %v * box.width, y: box.y + box.height / 2};
	})(%s)`, share, element))
}

func (u user) clickAt(at point) {
	u.moveMouse(at)
	u.pressMouse()
	u.releaseMouse()
}

func (u user) click(element string) {
	u.t.Helper()
	u.clickAt(u.across(element, 0.5))
}

func (u user) hit(key input.Key) {
	u.pressKey(key)
	u.releaseKey(key)
}

func (u user) menu(name, item string) {
	u.t.Helper()
	u.click(withText(".lm-MenuBar-itemLabel", name))
	u.click(withText(".lm-Menu-itemLabel", item))
}

// confirm answers JupyterLab's dialog with its main button.
func (u user) confirm() {
	u.t.Helper()
	u.click(`document.querySelector('.jp-Dialog .jp-mod-accept')`)
	u.until(`!document.querySelector('.jp-Dialog')`)
}

// visit loads the page anew with one notebook open. Outputs that were not saved are lost.
func (u user) visit(notebook string) {
	u.t.Helper()
	u.navigate(u.lab + "/tree/" + notebook + "?reset")
	u.until(ready + " && " + loaded)
}

// request sends a request to Jupyter's API as the page's user, and returns the body of the response.
// The user's files are reached this way, since on a hub they belong to another account.
func (u user) request(method, path string, body any) []byte {
	u.t.Helper()
	options := map[string]any{"method": method, "cache": "no-store"}
	if body != nil {
		options["body"] = string(testkit.Must(json.Marshal(body)))
	}
	return []byte(valueOf[string](u, fmt.Sprintf(`(async (path, options) => {
		const {baseUrl, token} = JSON.parse(document.getElementById('jupyter-config-data').textContent);
		const response = await fetch(baseUrl + 'api/' + path, {...options, headers: {Authorization: 'token ' + token}});
		return response.text();
	})(%q, %s)`, path, testkit.Must(json.Marshal(options)))))
}

// read returns the text of a file, which is empty if there is no such file.
func (u user) read(name string) string {
	var file struct{ Content string }
	_ = json.Unmarshal(u.request("GET", "contents/"+name+"?type=file&format=text", nil), &file) // an error is not JSON
	return file.Content
}

// write saves a text file.
func (u user) write(name, text string) {
	u.request("PUT", "contents/"+name, map[string]string{"type": "file", "format": "text", "content": text})
}

// writeCells saves a notebook of code cells.
func (u user) writeCells(name string, sources ...string) {
	var cells []any
	for _, source := range sources {
		cells = append(cells, map[string]any{
			"cell_type": "code", "source": source, "metadata": struct{}{}, "outputs": []any{}, "execution_count": nil,
		})
	}
	kernel := map[string]string{"name": "cfrlab", "display_name": "Go (cfrlab)"}
	u.write(name, string(testkit.Must(json.Marshal(map[string]any{
		"nbformat": 4, "nbformat_minor": 4, "metadata": map[string]any{"kernelspec": kernel}, "cells": cells,
	}))))
}

// runAll runs every cell, and waits until none is running or queued.
func (u user) runAll() {
	u.t.Helper()
	u.menu("Run", "Run All Cells")
	u.until(prompts + `.includes('[*]:')`)
	u.until(`!` + prompts + `.includes('[*]:')`)
}

// save saves the notebook, and waits until its file holds some text.
func (u user) save(notebook, text string) {
	u.t.Helper()
	u.menu("File", "Save Notebook")
	u.eventually(notebook+" holds "+text, func() bool { return strings.Contains(u.read(notebook), text) })
	u.until(`!document.querySelector('.jp-mod-dirty')`)
}

// labForUser starts the lab. The files that its user makes are removed when the test ends.
func labForUser(t *testing.T) (lab, token string) {
	notebooks := filepath.Join(clone, "notebooks", "*")
	course := testkit.Must(filepath.Glob(notebooks))
	t.Cleanup(func() {
		for _, path := range testkit.Must(filepath.Glob(notebooks)) {
			if !slices.Contains(course, path) {
				_ = os.Remove(path) // or check would run it
			}
		}
	})
	origin, token := makeLab(t)
	return origin + "/lab", token
}

func (u user) logIn(token string) {
	u.navigate(u.lab + "?reset&token=" + token)
	u.until(`document.querySelector('#jp-main-statusbar') && ` + loaded)
}

// inChromium starts the lab, and returns its user.
func inChromium(t *testing.T) user {
	lab, token := labForUser(t)
	u := user{driver: newChromium(open(t, "about:blank")), t: t, lab: lab}
	u.logIn(token)
	return u
}

// The window is tall enough for a cell and its editor.
const windowWidth, windowHeight = 1280, 1800
