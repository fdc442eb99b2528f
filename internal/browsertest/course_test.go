//go:build browser

package browsertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"cfrlab/internal/testkit"
)

// eachLesson gives the name of every lesson, and the number of charts that it has saved.
func eachLesson(t *testing.T, visit func(name string, charts int)) {
	paths := testkit.Must(filepath.Glob(filepath.Join(clone, "notebooks", "[01][0-9]-*.ipynb")))[1:] // the tour has a test of its own
	for _, path := range paths {
		charts := strings.Count(string(testkit.Must(os.ReadFile(path))), `class=\"cfr-chart\"`)
		if charts == 0 || len(paths) != 11 {
			t.Fatalf("%s is one of %d lessons, and has %d charts", path, len(paths), charts)
		}
		visit(strings.TrimSuffix(filepath.Base(path), ".ipynb"), charts)
	}
}

func (p tab) theme(name string) {
	p.menu("Settings", "Theme", "JupyterLab "+name)
	p.until(time.Minute, `document.body.dataset.jpThemeName == 'JupyterLab `+name+`' && !document.querySelector('#jupyterlab-splash')`)
}

func TestLessonsReadWellFromTheirSavedOutputs(t *testing.T) {
	origin, token := makeLab(t)
	p := open(t, origin+"/lab?reset&token="+token)
	p.tall()
	visit := func(name string) {
		p.MustNavigate(origin + "/lab/tree/" + name + ".ipynb?reset").MustWaitLoad()
		p.until(time.Minute, ready+` && document.querySelector('mjx-container') && !document.querySelector('#jupyterlab-splash')`)
		p.until(time.Second, `!document.querySelector('mjx-merror') && [...document.querySelectorAll('.jp-MarkdownOutput img')].some(i => i.naturalWidth > 0)`)
	}
	state := filepath.Join(os.Getenv("CFRLAB_HOME"), "jupyter", "jupyter_data_dir")
	eachLesson(t, func(name string, charts int) {
		visit(name)
		if os.Getenv("CFRLAB_TEST_HOME") == "" { // a kept home has trusted the notebook
			p.pictured(charts)
			p.screenshot(name + "-untrusted")
		}
	})
	trust := exec.Command(testkit.Must(filepath.Glob(filepath.Join(os.Getenv("CFRLAB_HOME"), "tools", "jupyter-*", "bin", "jupyter-trust")))[0],
		testkit.Must(filepath.Glob(filepath.Join(clone, "notebooks", "[01][0-9]-*.ipynb")))[1:]...)
	trust.Env = append(os.Environ(), "JUPYTER_DATA_DIR="+state, "JUPYTER_CONFIG_DIR="+t.TempDir())
	testkit.OK(t, trust.Run())
	eachLesson(t, func(name string, charts int) {
		visit(name)
		for _, theme := range []string{"Dark", "Light"} {
			p.drawn(charts)
			p.theme(theme)
			p.screenshot(name + "-" + theme)
		}
		p.drawn(charts)
	})
}

func TestTheExportedCourseWorksOfflineAndSavesItsFigures(t *testing.T) {
	dir := t.TempDir()
	if output, err := cfrlab(t, dir, "export", "--out", "."); err != nil {
		t.Fatal(output)
	}
	p := open(t, "file://"+filepath.Join(dir, "index.html"))
	eachLesson(t, func(name string, charts int) {
		p.MustNavigate("file://" + filepath.Join(dir, name+".html")).MustWaitLoad()
		p.drawn(charts)
		p.until(10*time.Second, `[...document.querySelectorAll('.math')].every(m => m.querySelector('svg')) && !document.querySelector('[data-mjx-error]')`)
	})
	// The last chart of the last lesson is bars, and its buttons end at its right edge.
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
