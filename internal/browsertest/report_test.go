//go:build browser

package browsertest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

// fitsAPhone checks that the page does not scroll sideways on a small screen. It leaves the window that narrow.
func (p tab) fitsAPhone(name string) {
	p.t.Helper()
	const width, height = 360, 800
	p.MustSetViewport(width, height, 1, false)
	if needed := p.MustEval(`() => document.documentElement.scrollWidth`).Int(); needed > width {
		p.t.Errorf("%s is %d pixels wide on a screen of %d", name, needed, width)
	}
	p.screenshot(name + "-phone")
}

// mustRun returns what a command of cfrlab prints.
func mustRun(t *testing.T, dir, line string) string {
	t.Helper()
	output, err := cfrlab(t, dir, strings.Fields(line)...)
	if err != nil {
		t.Fatal(output)
	}
	return output
}

func TestReportOpensWithTheAnswerAndWorksOffline(t *testing.T) {
	dir := t.TempDir()
	printed := mustRun(t, dir, "study --out .")
	p := open(t, "file://"+filepath.Join(dir, "report.html"))
	p.MustSetViewport(1000, 7400, 1, false)
	p.drawn(9)
	p.screenshot("page")

	answer := p.MustElement("h1 + .cfr-answer").MustText()
	testkit.Holds(t, answer, "Interventions.", "On the counterfactuals of scmvae", "Quality.", "This is one seed")
	before, _, found := strings.Cut(printed, answer)
	if !found || strings.Contains(before, "lower is more robust") {
		t.Errorf("the terminal does not open with the page's answer:\n%s", printed)
	}
	firstChart := p.MustElement(".cfr-answer + h2 + div").MustText()
	testkit.Holds(t, firstChart, "the second and the fourth row alike")
	text := p.MustElement("body").MustText()
	testkit.Holds(t, text, "it is supported if", "deciding comparison")
	if strings.Contains(text, "not tested") {
		t.Error("the page lists a claim that does not apply")
	}
	p.fitsAPhone("report")
}

// chartTitles lists the titles of a page's live charts.
const chartTitles = `() => [...document.querySelectorAll('.cfr-chart > div')]
	.map(box => echarts.getInstanceByDom(box).getOption().title[0].text).join('\n')`

func TestPagesOfAGraphWithNoEdges(t *testing.T) {
	dir := t.TempDir()
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "apart.dag"), []byte("\"<i>a\"\nגד\n"), 0o666))
	const data = " --dataset scene --graph apart.dag --images 4"
	mustRun(t, dir, "study --out study --model scmvae,vae --c 0,0.5 --kind fog --severity 2"+data)
	mustRun(t, dir, "margin --out margins --do גד=0"+data)

	p := open(t, "file://"+filepath.Join(dir, "study", "report.html"))
	p.drawn(15)
	testkit.Holds(t, p.MustEval(chartTitles).Str(),
		"Robustness to fog, c = 0\n", "Robustness to fog, c = 0.5", "on reconstructions")
	text := p.MustElement("body").MustText()
	testkit.Holds(t, text, "do(<i>a = 0.5)", "ratio on reconstructions")
	if strings.Contains(text, "±") {
		t.Errorf("one seed and one severity have a spread:\n%s", text)
	}
	p.fitsAPhone("report")

	p.MustNavigate("file://" + filepath.Join(dir, "margins", "margins.html")).MustWaitLoad()
	p.drawn(4)
	testkit.Holds(t, p.MustElement("body").MustText(), "the graph has no edges")
	p.fitsAPhone("margins")
}
