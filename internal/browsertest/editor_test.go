//go:build browser

package browsertest

import (
	"fmt"

	"github.com/go-rod/rod/lib/input"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
)

const (
	editorNotebook = "an-editor.ipynb"
	editedFile     = "an-editor-edited.dag"
	startGraph     = "a -> b -> c : 0.7"

	editorSource = `import ("cfrlab/datasets/scene"; "cfrlab/lib/dag"; "cfrlab/lib/editor"; "cfrlab/lib/nb")
%%
runs, _ := os.ReadFile("runs.txt")
nb.Check(os.WriteFile("runs.txt", append(runs, "ran "...), 0o666))
graph := nb.Must(dag.Parse("` + startGraph + `"))
nb.Must(editor.Edit(nb.Context(), editor.NotebookFile(), graph, nb.Must(scene.New(graph, 1))))` + reportProcess + `
switch then, _ := os.ReadFile("then.txt"); string(then) {
case "fail":
	os.Exit(3)
case "wait":
	fmt.Println("waiting to be stopped")
	<-nb.Context().Done()
	fmt.Println("stopped in good order")
	time.Sleep(time.Hour)
}`
	laterSource = "%%\nfmt.Println(\"a later cell ran\")"
)

// edgeName is how the editor lists an edge. Each name is between Unicode's isolates.
func edgeName(from, to string) string { return "\u2068" + from + "\u2069 → \u2068" + to + "\u2069" }

// inEdge is one of the controls of an edge.
func inEdge(from, to, selector string) string {
	return fmt.Sprintf("%s?.parentElement.querySelector(%q)", withText(".edge .name", edgeName(from, to)), selector)
}

// act clicks an element of a widget, and waits for the answer.
func (u user) act(element string) {
	u.t.Helper()
	u.click(element)
	u.until(widgetIsLive)
}

// addEdge types an edge, with Enter after each name.
func (u user) addEdge(from, to string) {
	u.t.Helper()
	u.click(inWidget("[name=from]"))
	for _, name := range []string{from, to} {
		u.enter(name)
		u.hit(input.Enter)
	}
	u.until(widgetIsLive)
}

// clickVariable clicks the i-th variable where the chart has drawn it.
func (u user) clickVariable(i int) {
	u.t.Helper()
	u.until(inWidget(".cfr-chart canvas"))
	u.clickAt(valueOf[point](u, fmt.Sprintf(`(div => {
		const box = div.getBoundingClientRect(), node = echarts.getInstanceByDom(div).getOption().series[0].data[%d];
		return {x: box.x + node.x, y: box.y + node.y};
	})(%s)`, i, inWidget(".cfr-chart > div"))))
	u.until(widgetIsLive)
}

func (u user) holds(graph string) {
	u.t.Helper()
	u.fileHolds(editedFile, graph)
}

func (u user) fileHolds(file, graph string) {
	u.t.Helper()
	text := u.read(file)
	if got, err := dag.Parse(text); err != nil || !got.Equal(testkit.Must(dag.Parse(graph))) {
		u.t.Fatalf("%s holds\n%s\nwant\n%s", file, text, graph)
	}
}

// editGraph takes an editor that shows startGraph. Each step leaves it so.
func editGraph(u user) {
	step := func(name string, part func(user)) {
		u.step(name, part)
		u.act(inWidget("[name=reset]"))
		u.holds(startGraph)
	}
	step("the keyboard", useKeyboard)
	step("a double click removes one edge", func(u user) {
		u.moveMouse(u.across(inEdge("a", "b", "[name=remove]"), 0.5))
		u.doubleClick() // whose second click falls on the next edge's button
		u.until(widgetIsLive)
		u.holds("a\nb -> c : 0.7")
	})
	step("a removed variable stays removed", func(u user) {
		u.click(inWidget("[name=from]"))
		u.enter("c")
		u.act(inWidget("[name=drop]"))
		u.pressKey(input.ShiftLeft)
		defer u.releaseKey(input.ShiftLeft)
		u.clickVariable(0)
		u.holds("a -> b : 0.7")
		u.clickVariable(1)
		u.sees(inWidget("[role=status]"), "a -> b is there already")
	})
	step("a slider's range holds still", dragWeight)
	step("the label tests follow the graph", func(u user) {
		u.sees(inWidget(".tests"), "passes 1 of 1")
		u.act(inEdge("b", "c", "[name=reverse]"))
		u.sees(inWidget(".tests"), "fails 1 of 1")
		u.addEdge("c", "new")
		u.sees(inWidget(".tests"), "no labels for new")
	})
	step("Reset can be undone", func(u user) {
		u.addEdge("a", "c")
		u.act(inWidget("[name=reset]"))
		u.act(inWidget("[name=reset]"))
		u.act(inWidget("[name=undo]"))
		u.holds(startGraph + "\na -> c")
	})
	step("names stay text", useOddNames)
}

func useKeyboard(u user) {
	u.addEdge("a", "c")
	u.holds(startGraph + "\na -> c")
	u.click(inEdge("a", "c", "[type=number]"))
	u.hit(input.ArrowUp)
	u.until(widgetIsLive)
	u.holds(startGraph + "\na -> c : 2")

	u.pressKey(input.ShiftLeft)
	u.hit(input.Tab) // back to the slider
	u.releaseKey(input.ShiftLeft)
	u.hit(input.ArrowLeft)
	u.hit(input.ArrowDown)
	u.until(widgetIsLive)
	u.holds(startGraph + "\na -> c : 1.98")

	for range 3 { // past the box and Reverse, to Remove
		u.hit(input.Tab)
	}
	u.hit(input.Enter)
	u.until(widgetIsLive)
	u.holds(startGraph)
}

// dragWeight drags a weight of 10 to the middle, waiting for each answer, and then past the slider's left end.
func dragWeight(u user) {
	slider := inEdge("a", "b", "[type=range]")
	u.click(inEdge("a", "b", "[type=number]"))
	u.evaluate("document.activeElement.select()")
	u.enter("10")
	u.hit(input.Enter)
	u.until(widgetIsLive)
	u.moveMouse(u.across(slider, 0.95))
	u.pressMouse()
	for _, share := range []float64{0.8, 0.65, 0.5, -0.1} {
		u.moveMouse(u.across(slider, share))
		u.until(widgetIsLive)
		if limit := valueOf[string](u, slider+".max"); limit != "10" {
			u.t.Errorf("at %v of the way, the slider goes up to %s", share, limit)
		}
	}
	u.releaseMouse()
	u.until(widgetIsLive)
	u.holds("a -> b : -10\nb -> c : 0.7")
}

func useOddNames(u user) {
	const markup = "</script><b>x"
	u.addEdge("c", markup)
	u.addEdge(markup, "a")
	u.sees(inWidget("[role=status]"), "cycle: a -> b -> c -> "+markup+" -> a")
	u.clickVariable(3)
	u.sees(inWidget(".tables"), "do("+markup+")")
	u.until(fmt.Sprintf(`echarts.getInstanceByDom(%s).getZr().storage.getDisplayList().some(e => e.style.text === %q)`,
		inWidget(".cfr-chart > div"), markup))
	if valueOf[bool](u, `[...document.querySelectorAll('b')].some(b => b.textContent.startsWith('x'))`) {
		u.t.Error("a name became markup")
	}

	// The arrow points right, so the cause must be on its left, even between right-to-left names.
	u.addEdge("سبب", "نتيجة")
	causeIsLeft := valueOf[bool](u, `(text => {
		const left = part => {
			const range = new Range(), at = text.data.indexOf(part);
			range.setStart(text, at);
			range.setEnd(text, at + 1);
			return range.getBoundingClientRect().left;
		};
		return left('سبب') < left('→');
	})(`+inWidget(".edge:last-child .name")+`.firstChild)`)
	if !causeIsLeft {
		u.t.Error("the arrow points at the cause")
	}
}

// followFile changes the editor's file from outside, and leaves it with the graph x -> y.
func followFile(u user) {
	u.step("a change from outside is shown", func(u user) {
		u.write(editedFile, "p -> q")
		u.sees(inWidget(".edges"), edgeName("p", "q"))
		u.sees(inWidget("[role=status]"), "changed from outside")
		u.addEdge("q", "r")
		u.holds("p -> q -> r")
	})
	u.step("a lost file", func(u user) {
		u.request("PATCH", "contents/"+editedFile, map[string]string{"path": "moved.dag"})
		u.seesLost("deleted or moved")
		u.write(editedFile, "x -> x")
		u.seesLost("self-loop")
	})
	u.write(editedFile, "x -> y")
	u.sees(inWidget(".edges"), edgeName("x", "y"))
}
