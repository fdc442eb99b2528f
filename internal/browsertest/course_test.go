//go:build browser

package browsertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cfrlab/internal/testkit"
)

// lessons lists the numbered notebooks but for the tour, which has a test of its own.
func lessons() []string {
	return testkit.Must(filepath.Glob(filepath.Join(clone, "notebooks", "[01][0-9]-*.ipynb")))[1:]
}

// savedCharts counts the charts in the saved outputs of a notebook of the course.
func savedCharts(name string) int {
	content := testkit.Must(os.ReadFile(filepath.Join(clone, "notebooks", name+".ipynb")))
	return strings.Count(string(content), `class=\"cfr-chart\"`)
}

// eachLesson gives the name of every lesson, and the number of charts that it has saved.
func eachLesson(t *testing.T, visit func(name string, charts int)) {
	paths := lessons()
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".ipynb")
		charts := savedCharts(name)
		if charts == 0 || len(paths) != 14 {
			t.Fatalf("%s is one of %d lessons, and has %d charts", path, len(paths), charts)
		}
		visit(name, charts)
	}
}

const loaded = `!document.querySelector('#jupyterlab-splash')`

func (p tab) theme(name string) {
	p.menu("Settings", "Theme", "JupyterLab "+name)
	p.until(time.Minute, `document.body.dataset.jpThemeName == 'JupyterLab `+name+`' && `+loaded)
}

func TestLessonsReadWellFromTheirSavedOutputs(t *testing.T) {
	origin, token := makeLab(t)
	p := open(t, origin+"/lab?reset&token="+token)
	p.tall()
	visit := func(name string) {
		p.MustNavigate(origin + "/lab/tree/" + name + ".ipynb?reset").MustWaitLoad()
		p.until(time.Minute, ready+` && document.querySelector('mjx-container') && `+loaded)
		p.until(time.Second, `!document.querySelector('mjx-merror') &&
			[...document.querySelectorAll('.jp-MarkdownOutput img')].some(i => i.naturalWidth > 0)`)
	}
	// TestTour has an untrusted notebook and both themes, so only the full run tries those on every lesson.
	if fullSize && keptHome == "" { // a kept home has trusted the notebooks
		eachLesson(t, func(name string, charts int) {
			visit(name)
			p.pictured(charts)
			p.screenshot(name + "-untrusted")
		})
	}
	state := filepath.Join(os.Getenv("CFRLAB_HOME"), "jupyter", "jupyter_data_dir")
	program := filepath.Join(os.Getenv("CFRLAB_HOME"), "tools", "jupyter-*", "bin", "jupyter-trust")
	trust := exec.Command(testkit.Must(filepath.Glob(program))[0], lessons()...)
	trust.Env = append(os.Environ(), "JUPYTER_DATA_DIR="+state, "JUPYTER_CONFIG_DIR="+t.TempDir())
	testkit.OK(t, trust.Run())
	eachLesson(t, func(name string, charts int) {
		visit(name)
		p.drawn(charts)
		p.screenshot(name)
		if fullSize {
			p.theme("Dark")
			p.drawn(charts)
			p.screenshot(name + "-dark")
			p.theme("Light")
		}
	})
}
