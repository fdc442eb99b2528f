//go:build browser

package browsertest

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"cfrlab/internal/testkit"
)

const (
	prompts = `[...document.querySelectorAll('.jp-CodeCell .jp-InputPrompt')].map(p => p.textContent)`
	ready   = `/Go \(cfrlab\) \| (Idle|Unknown)/.test(document.querySelector('#jp-main-statusbar')?.textContent)`
)

// runAll runs every cell, and calls during while they run.
func (p tab) runAll(during func()) {
	p.until(time.Minute, ready)
	start := time.Now()
	p.menu("Run", "Run All Cells")
	p.until(time.Minute, prompts+`.includes('[*]:')`)
	during()
	p.until(10*time.Minute, `!`+prompts+`.includes('[*]:')`)
	p.t.Logf("Run All took %v", time.Since(start).Round(time.Second))
	errors := p.MustEval(`() => [...document.querySelectorAll('[data-mime-type="application/vnd.jupyter.stderr"]')]
		.map(e => e.textContent).join('')`).Str()
	if errors != "" {
		p.t.Fatalf("a cell failed:\n%s", errors)
	}
}

// writeNotebook saves a notebook of one cell.
func writeNotebook(t testing.TB, path, source string) {
	cell := map[string]any{
		"cell_type": "code", "source": source, "metadata": map[string]any{}, "outputs": []any{}, "execution_count": nil,
	}
	testkit.OK(t, os.WriteFile(path, testkit.Must(json.Marshal(map[string]any{
		"nbformat": 4, "nbformat_minor": 4,
		"metadata": map[string]any{"kernelspec": map[string]string{"name": "cfrlab", "display_name": "Go (cfrlab)"}},
		"cells":    []any{cell},
	})), 0o666))
}

func TestTour(t *testing.T) {
	const charts = 14
	origin, token := makeLab(t)
	p := open(t, origin+"/lab/tree/00-tour.ipynb?reset&token="+token)
	response := testkit.Must(http.Get(origin + "/api/contents"))
	testkit.OK(t, response.Body.Close())
	if response.StatusCode != http.StatusForbidden {
		t.Errorf("without the token the server answers %s", response.Status)
	}

	p.tall()
	if keptHome == "" { // a kept home has trusted the notebook
		p.pictured(charts)
	}
	p.screenshot("untrusted")

	p.runAll(func() {
		if fullSize && keptHome == "" {
			p.until(5*time.Minute, `document.querySelector('progress[max="4000"]') &&
				document.querySelector('img[alt="Training loss"]')`)
			p.screenshot("training")
		}
	})
	p.drawn(charts)
	p.screenshot("light")

	p.menu("File", "Save Notebook")
	p.until(time.Minute, `!document.querySelector('.jp-mod-dirty')`)
	p.MustReload().MustWaitLoad()
	p.drawn(charts)

	p.theme("Dark")
	p.drawn(charts)
	p.screenshot("dark")
	p.theme("Light")
}

func TestCheckPassesTheCourse(t *testing.T) {
	output, err := cfrlab(t, clone, "check", "--reduced")
	t.Log(output)
	testkit.OK(t, err)
	testkit.Holds(t, output, "ok  "+filepath.Join(clone, "notebooks", "00-tour.ipynb"),
		"14-explaining-and-hardening.ipynb", "solutions.ipynb", "workbench.ipynb")
}
