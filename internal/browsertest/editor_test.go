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
	"github.com/go-rod/rod/lib/proto"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
)

const editing = `document.querySelector('.cfr-live[data-answers] .cfr-chart canvas')`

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

// act does something in the editor, and waits for the kernel's answer.
func (p tab) act(do func()) {
	p.t.Helper()
	before := p.MustEval(`() => document.querySelector('.cfr-live').dataset.answers`).Str()
	do()
	p.until(10*time.Second, `document.querySelector('.cfr-live').dataset.answers > `+before)
}

// clickVariable clicks the i-th variable where the chart has drawn it.
func (p tab) clickVariable(i int) {
	at := p.MustEval(`i => {
		const div = document.querySelector('.cfr-live .cfr-chart > div'), box = div.getBoundingClientRect();
		const node = echarts.getInstanceByDom(div).getOption().series[0].data[i];
		return [box.x + node.x, box.y + node.y];
	}`, i).Arr()
	p.Mouse.MustMoveTo(at[0].Num(), at[1].Num()).MustClick(proto.InputMouseButtonLeft)
}

// edgeName is how the editor lists an edge. Each name is between Unicode's isolates.
func edgeName(from, to string) string { return "\u2068" + from + "\u2069 → \u2068" + to + "\u2069" }

func TestEditor(t *testing.T) {
	const hostile = "</script><b>x"
	const quoted = `"` + hostile + `"` // as the text of a graph must have it
	file := filepath.Join(clone, "notebooks", "mine.dag")
	p := openCell(t, "editor.ipynb", editorCell("mine.dag", "a -> b -> "+quoted))
	holds := func(want string) {
		t.Helper()
		if got := testkit.Must(dag.Read(file)); !got.Equal(testkit.Must(dag.Parse(want))) {
			t.Fatalf("the file holds\n%v\nwant\n%s", got, want)
		}
	}
	click := func(selector string) { p.act(func() { p.MustElement(".cfr-live " + selector).MustClick() }) }
	add := func(from, to string) {
		p.MustElement(".cfr-live [name=from]").MustInput(from)
		p.MustElement(".cfr-live [name=to]").MustInput(to)
		click("[name=add]")
	}
	text := func(selector string) string { return p.MustElement(".cfr-live " + selector).MustText() }
	p.menu("Run", "Run All Cells")
	p.until(2*time.Minute, editing)

	add(hostile, "a")
	testkit.Holds(t, text("[role=status]"), "cycle: a -> b -> "+hostile+" -> a")
	add("c", "b")
	click(".edge:nth-child(1) [name=reverse]")
	holds("c -> b -> a, " + quoted)
	click(".edge:nth-child(1) [name=remove]")
	holds("c -> b -> a\n" + quoted)
	click("[name=undo]")

	// Drag a slider, in many quick moves, past its left end.
	slider := p.MustElementR(".cfr-live .edge", edgeName("c", "b")).MustElement("[type=range]").MustShape().Box()
	y := slider.Y + slider.Height/2
	p.Mouse.MustMoveTo(slider.X+0.75*slider.Width, y).MustDown(proto.InputMouseButtonLeft)
	testkit.OK(t, p.Mouse.MoveLinear(proto.Point{X: slider.X - 5, Y: y}, 40))
	p.Mouse.MustUp(proto.InputMouseButtonLeft)
	p.until(10*time.Second, `[...document.querySelectorAll('.cfr-live [type=number]')].some(box => box.value == -2)`)
	holds("c -> b : -2\nb -> a, " + quoted)

	testkit.OK(t, p.Keyboard.Press(input.ShiftLeft))
	p.clickVariable(3)
	p.act(func() { p.clickVariable(0) })
	testkit.OK(t, p.Keyboard.Release(input.ShiftLeft))
	holds("c -> b : -2\nb -> a, " + quoted + "\nc -> a")

	p.act(func() { p.clickVariable(2) })
	testkit.Holds(t, text(".tables"), "do("+hostile+")")
	testkit.Holds(t, text(".edges"), edgeName("b", hostile))
	p.until(5*time.Second, `echarts.getInstanceByDom(document.querySelector('.cfr-chart > div'))
		.getZr().storage.getDisplayList().some(e => e.style.text === `+fmt.Sprintf("%q", hostile)+`)`)
	if p.MustEval(`() => [...document.querySelectorAll('b')].some(b => b.textContent.startsWith('x'))`).Bool() {
		t.Error("a name became markup")
	}
	p.screenshot("editing")

	p.MustElement(".cfr-live [name=done]").MustClick()
	p.until(10*time.Second, `!document.querySelector('.cfr-live') && !`+prompts+`.includes('[*]:')`)
	p.drawn(1)

	// Running the cell again goes on from the file.
	p.menu("Run", "Run All Cells")
	p.until(time.Minute, editing)
	testkit.Holds(t, text("[role=status]")+text(".edges"), "Going on from mine.dag", edgeName("c", "a"))
	click("[name=reset]")
	holds("a -> b -> " + quoted)

	// The arrow points right, so the cause must be on its left, even between right-to-left names.
	add("سبب", "نتيجة")
	causeIsLeft := p.MustEval(`() => {
		const text = document.querySelector('.cfr-live .edge:last-child .name').firstChild;
		const left = part => {
			const range = new Range(), at = text.data.indexOf(part);
			range.setStart(text, at);
			range.setEnd(text, at + 1);
			return range.getBoundingClientRect().left;
		};
		return left('سبب') < left('→');
	}`)
	if !causeIsLeft.Bool() {
		t.Error("the arrow points at the cause")
	}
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
					}).observe(root, {attributeFilter: ['data-answers']});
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
