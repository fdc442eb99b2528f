//go:build browser

package browsertest

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"cfrlab/internal/testkit"
)

// These are the parts of the widget in the notebook that is in front.
const (
	notebookInFront = `document.querySelector('.jp-NotebookPanel:not(.lm-mod-hidden)')`
	widgetIsLive    = notebookInFront + `?.querySelector('.cfr-live[data-state=live][aria-busy=false]')`
)

func inWidget(selector string) string {
	return fmt.Sprintf("%s?.querySelector(%q)", notebookInFront, ".cfr-live "+selector)
}

// seesOutput waits for a text in the output of any cell.
func (u user) seesOutput(text string) {
	u.t.Helper()
	const format = "[...%s.querySelectorAll('.jp-OutputArea')].some(area => area.textContent.includes(%q))"
	u.until(fmt.Sprintf(format, notebookInFront, text))
}

// reportProcess follows a widget in its cell. It shows that the code after a widget runs, and in which process.
const reportProcess = "\nfmt.Println(\"after the widget, in process\", os.Getpid())"

// process returns the ID that reportProcess has printed.
func (u user) process() int {
	u.t.Helper()
	outputs := valueOf[string](u, notebookInFront+`.querySelector('.jp-OutputArea').textContent`)
	match := regexp.MustCompile(`after the widget, in process (\d+)`).FindStringSubmatch(outputs)
	if match == nil {
		u.t.Fatalf("the cell did not run to its end: %.2000s", outputs)
	}
	return testkit.Must(strconv.Atoi(match[1]))
}

// outlives waits for a process to end. One that has ended, and that nobody has waited for yet, has no command line.
func (u user) outlives(process int) {
	u.t.Helper()
	u.eventually(fmt.Sprint("process ", process, " has ended"), func() bool {
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", process))
		return len(command) == 0
	})
}

// seesLost waits for the widget to give a reason, and checks that no control is left enabled.
func (u user) seesLost(reason string) {
	u.t.Helper()
	u.sees(inWidget("[role=status]"), reason)
	if valueOf[bool](u, "Boolean("+inWidget(":is(button, input, select):enabled")+")") {
		u.t.Errorf("a control is enabled, though %s", reason)
	}
}

func TestWidgets(t *testing.T) { useWidgets(inChromium(t)) }

// useWidgets goes through every case of the widgets, in any browser and on any Jupyter.
func useWidgets(u user) {
	u.writeCells(editorNotebook, editorSource, laterSource)
	u.openFromFileBrowser(editorNotebook)
	u.step("the cell ends and later cells run", func(u user) {
		u.runAll()
		u.until(widgetIsLive)
		u.process()
		u.seesOutput("a later cell ran")
		if runs := strings.Count(u.read("runs.txt"), "ran"); runs != 1 {
			u.t.Errorf("the cell's code ran %d times", runs)
		}
	})
	editGraph(u)
	followFile(u)
	loseAndRegainEditor(u)
	keepCopiesApart(u)
	moveSliders(u)
}

func loseAndRegainEditor(u user) {
	u.step("Run All again replaces the editor", func(u user) {
		old := u.process()
		u.runAll()
		u.outlives(old)
		u.until(widgetIsLive)
		u.sees(inWidget("[role=status]"), "Going on from "+editedFile)
		u.addEdge("y", "z")
		u.holds("x -> y -> z")
	})
	u.step("a reload shows the present graph", func(u user) {
		u.save(editorNotebook, "after the widget")
		u.addEdge("z", "unsaved")
		u.visit(editorNotebook)
		u.sees(inWidget(".edges"), edgeName("z", "unsaved"))
		u.sees(inWidget(".tables"), "unsaved")
		u.act(inWidget("[name=undo]"))
		u.holds("x -> y -> z")
	})
	u.step("a reopened tab connects again", func(u user) {
		u.save(editorNotebook, "after the widget")
		u.menu("File", "Close Tab")
		u.until("!" + notebookInFront)
		u.openFromFileBrowser(editorNotebook)
		u.until(widgetIsLive)
		u.addEdge("x", "z")
		u.holds("x -> y -> z\nx -> z")
	})
	u.step("a lost process", func(u user) {
		testkit.OK(u.t, syscall.Kill(u.process(), syscall.SIGKILL))
		u.seesLost("not running")
	})
	u.step("a cell that fails takes its widget along", func(u user) {
		u.write("then.txt", "fail")
		u.runAll()
		u.seesOutput("exit status 3")
		u.seesLost("not running")
	})
	u.step("Stop reaches a cell that has a widget", func(u user) {
		u.write("then.txt", "wait")
		u.menu("Run", "Run All Cells")
		u.seesOutput("waiting to be stopped")
		u.until(widgetIsLive)
		u.menu("Kernel", "Interrupt Kernel")
		u.seesOutput("stopped in good order")
		u.outlives(u.process()) // though the cell would sleep on
		u.until(`!` + prompts + `.includes('[*]:')`)
		u.write("then.txt", "")
	})
	u.step("a restarted kernel", func(u user) {
		u.runAll()
		u.until(widgetIsLive)
		u.menu("Kernel", "Restart Kernel…")
		u.confirm()
		u.seesLost("run")
		u.outlives(u.process())
		u.until(ready)
		u.runAll()
		u.until(widgetIsLive)
	})
}

func (u user) openFromFileBrowser(notebook string) {
	u.t.Helper()
	u.click(`document.querySelector('[data-command="filebrowser:refresh"]')`)
	u.moveMouse(u.across(withText(".jp-DirListing-itemText", notebook), 0.5))
	u.doubleClick()
	u.until(withText(".jp-mod-current .lm-TabBar-tabLabel", notebook) + " && " + ready)
}

// keepCopiesApart copies the notebook, with its outputs, while the original's editor is open.
func keepCopiesApart(u user) {
	const copied, original = "a-copy.ipynb", "x -> y -> z\nx -> z"
	u.step("a copy does not reach the original's editor", func(u user) {
		u.save(editorNotebook, strconv.Itoa(u.process()))
		u.write(copied, u.read(editorNotebook))
		u.openFromFileBrowser(copied)
		u.seesLost("Run ") // either in JupyterLab, if the copy is not trusted, or its cell
	})
	u.step("each copy keeps its own edits", func(u user) {
		u.runAll()
		u.until(widgetIsLive)
		u.addEdge("a", "c")
		u.act(inWidget("[name=reset]"))
		u.fileHolds("a-copy-edited.dag", startGraph)
		u.holds(original)
	})
	u.step("a kernel that is shut down", func(u user) {
		u.menu("Kernel", "Shut Down Kernel")
		u.outlives(u.process())
		u.seesLost("has no kernel")
	})
	u.step("the original's editor works on, until Done", func(u user) {
		u.click(withText(".lm-TabBar-tabLabel", editorNotebook))
		u.until(widgetIsLive)
		u.act(inEdge("x", "z", "[name=remove]"))
		u.holds("x -> y -> z")
		u.click(inWidget("[name=done]"))
		u.seesLost("Closed")
		u.outlives(u.process())
	})
}
