//go:build browser

package browsertest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
)

const editing = `document.querySelector('.cfr-live[data-state=live] .cfr-chart canvas')`

// openCell opens a new notebook of one cell.
func openCell(t testing.TB, name, source string) tab {
	writeNotebook(t, filepath.Join(clone, "notebooks", name), source)
	t.Cleanup(func() { _ = os.Remove(filepath.Join(clone, "notebooks", name)) }) // or check would run it
	origin, token := makeLab(t)
	p := open(t, origin+"/lab/tree/"+name+"?reset&token="+token)
	p.MustSetViewport(1280, 2400, 1, false)
	p.until(time.Minute, ready)
	return p
}

func editorCell(file, graph string) string {
	return "import (\"cfrlab/lib/dag\"; \"cfrlab/lib/editor\"; \"cfrlab/lib/nb\")\n%%\n" +
		"nb.Must(editor.Edit(nb.Context(), \"" + file + "\", nb.Must(dag.Parse(`" + graph + "`))))"
}

func sparseGraph(nodes int) string {
	rng := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for v := 1; v < nodes; v++ {
		for _, u := range rng.Perm(v)[:min(v, 1+rng.IntN(2))] {
			fmt.Fprintf(&text, "var_%d -> var_%d : 0.5\n", u, v)
		}
	}
	return text.String()
}

func reportMedian(b *testing.B, milliseconds []float64) {
	slices.Sort(milliseconds)
	b.ReportMetric(milliseconds[len(milliseconds)/2], "median-ms")
	b.ReportMetric(slices.Max(milliseconds), "worst-ms")
}

// BenchmarkLiveEdit times from a slider's event to the frame after the new chart.
func BenchmarkLiveEdit(b *testing.B) {
	for _, nodes := range []int{5, 40} {
		b.Run(fmt.Sprint(nodes, " nodes"), func(b *testing.B) {
			p := openCell(b, "live.ipynb", editorCell(fmt.Sprint(nodes, ".dag"), sparseGraph(nodes)))
			p.menu("Run", "Run All Cells")
			p.until(2*time.Minute, editing)
			time.Sleep(15 * time.Second) // gopls indexes at first
			var times []float64
			for b.Loop() {
				times = append(times, p.MustEval(`weight => new Promise(resolve => {
					const root = document.querySelector('.cfr-live'), slider = root.querySelector('[type=range]');
					const start = performance.now();
					new MutationObserver((_, observer) => {
						observer.disconnect();
						requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
					}).observe(root, {attributeFilter: ['data-state']});
					slider.value = weight;
					slider.dispatchEvent(new Event('input'));
				})`, 0.1+float64(len(times)%10)/10).Num())
			}
			reportMedian(b, times)
			p.screenshot("graph")
		})
	}
}

// BenchmarkGraphCell times from Shift-Enter on an edited graph to its new chart.
func BenchmarkGraphCell(b *testing.B) {
	cell := func(weight int) string {
		return fmt.Sprintf(`import ("cfrlab/lib/chart"; "cfrlab/lib/dag"; "cfrlab/lib/ers"; "cfrlab/lib/nb")
%%%%
graph := nb.Must(dag.Parse("a, b -> c, d : 0.%d"))
s := nb.Must(ers.Score(nb.Context(), graph))
nb.Show(chart.Graph(s), s.Table())`, weight)
	}
	p := openCell(b, "cell.ipynb", cell(1))
	run := func(weight int) float64 {
		p.MustElement(".jp-CodeCell .cm-content").MustClick()
		p.KeyActions().Press(input.ControlLeft).Type(input.KeyA).MustDo()
		p.MustInsertText(cell(weight))
		p.MustEval(`() => {
			window.shown = new Promise(resolve =>
				document.addEventListener('cfr-ready', () => resolve(performance.now()), {once: true}));
			window.start = performance.now();
		}`)
		p.KeyActions().Press(input.ShiftLeft).Type(input.Enter).MustDo()
		return p.MustEval(`async () => await window.shown - window.start`).Num()
	}
	run(1)
	time.Sleep(15 * time.Second) // gopls indexes at first
	var times []float64
	for b.Loop() {
		times = append(times, run(100+len(times)))
	}
	reportMedian(b, times)
}
