//go:build browser

package browsertest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
)

const formulasDrawn = `[...document.querySelectorAll('.math')].every(m => m.querySelector('svg')) &&
	!document.querySelector('[data-mjx-error]')`

func TestTheExportedCourseWorksOfflineAndSavesItsFigures(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, dir, "export --out .")
	p := open(t, "file://"+filepath.Join(dir, "index.html"))
	p.fitsAPhone("index")
	for _, path := range testkit.Must(filepath.Glob(filepath.Join(clone, "notebooks", "*.ipynb"))) {
		name := strings.TrimSuffix(filepath.Base(path), ".ipynb")
		p.MustNavigate("file://" + filepath.Join(dir, name+".html")).MustWaitLoad()
		p.drawn(savedCharts(name))
		p.until(time.Minute, formulasDrawn)
		p.fitsAPhone(name)
	}
	p.MustSetViewport(1280, 900, 1, false)
	// The last chart of this lesson is bars, and its buttons end at its right edge.
	p.MustNavigate("file://" + filepath.Join(dir, "11-your-own-data.html")).MustWaitLoad()
	p.drawn(savedCharts("11-your-own-data"))
	canvas := p.MustElements(".cfr-chart canvas").Last().MustScrollIntoView()
	box := canvas.MustShape().Box()
	for k, start := range []string{"\ufeffcorruption,do(size),do(size) ±", "<svg", "\x89PNG"} {
		wait := p.Browser().Timeout(20 * time.Second).MustWaitDownload()
		p.Mouse.MustMoveTo(box.X+box.Width-19-30*float64(k), box.Y+12).MustClick(proto.InputMouseButtonLeft)
		if saved := string(wait()); !strings.HasPrefix(saved, start) || len(saved) < 200 {
			t.Errorf("button %d saved %.60q", k, saved)
		}
	}
}

// usersText is a text cell with what people put into their own notebooks.
const usersText = `# Mine

[To the end](#The-end)

<div id="centred" align="center"><b>An HTML block</b></div>

<table><tr><td id="right" align="right">1</td></tr></table>

![a local picture](pictures/wide.png)

\begin{align}
a_1 &= b_1 + b_2 + b_3 + b_4 + b_5 + b_6 + b_7 + b_8 + b_9 + b_{10} + b_{11} + b_{12} \\
a_2 &= c_1
\end{align}

## The end`

func writeUsersNotebook(t *testing.T, path string) {
	svg := `<svg xmlns="http://www.w3.org/2000/svg" width="700" height="40"><circle cx="20" cy="20" r="20"/></svg>`
	output := map[string]any{"output_type": "display_data", "data": map[string]string{"image/svg+xml": svg}}
	cells := []map[string]any{
		{"cell_type": "markdown", "source": usersText},
		{"cell_type": "code", "source": "draw()", "outputs": []any{output}},
	}
	file := testkit.Must(json.Marshal(map[string]any{"nbformat": 4, "cells": cells}))
	testkit.OK(t, os.WriteFile(path, file, 0o666))
}

func TestAnExportKeepsAUsersNotebookWhole(t *testing.T) {
	dir := t.TempDir()
	writeUsersNotebook(t, filepath.Join(dir, "mine.ipynb"))
	writeNotebook(t, filepath.Join(dir, "earlier.ipynb"), "")
	mustRun(t, dir, "export earlier.ipynb --out pages")
	output, err := cfrlab(t, dir, "export", "mine.ipynb", "--out", "pages")
	if err == nil || !strings.Contains(output, "wide.png") {
		t.Errorf("without its picture: %s", output)
	}
	testkit.OK(t, picture.New(900, 30).Write(filepath.Join(dir, "pictures", "wide.png")))
	mustRun(t, dir, "export mine.ipynb --out pages")
	testkit.OK(t, os.RemoveAll(filepath.Join(dir, "pictures")))

	p := open(t, "file://"+filepath.Join(dir, "pages", "index.html"))
	testkit.Holds(t, p.MustElement(".contents").MustText(), "earlier", "Mine")
	p.MustNavigate("file://" + filepath.Join(dir, "pages", "mine.html")).MustWaitLoad()
	p.until(time.Minute, formulasDrawn)
	for _, shown := range []string{
		`getComputedStyle(document.querySelector('#centred')).textAlign.endsWith('center')`,
		`getComputedStyle(document.querySelector('#right')).textAlign.endsWith('right')`,
		`[...document.images].map(image => image.naturalWidth).join() == '900,700'`,
		`document.querySelectorAll('.math svg [data-mml-node=mtr]').length == 2`,
		`document.querySelector(document.querySelector('a[href^="#"]').hash).textContent == 'The end'`,
	} {
		p.until(time.Second, shown)
	}
	p.fitsAPhone("mine")
}
