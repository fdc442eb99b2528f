//go:build browser

package browsertest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"

	"cfrlab/internal/testkit"
)

// nextCell shows whether Run All went on.
const nextCell = "!echo went on"

func TestKernel(t *testing.T) {
	origin, token, pressCtrlC := makeLabWithStop(t)
	writeScratchNotebook(t, filepath.Join(clone, "notebooks", "scratch.ipynb"))
	t.Cleanup(func() { _ = os.Remove(filepath.Join(clone, "notebooks", "scratch.ipynb")) })
	// The subtest closes its browser, which would otherwise report that the server has gone.
	t.Run("page", func(t *testing.T) { useKernel(t, open(t, origin+"/lab/tree/scratch.ipynb?reset&token="+token)) })
	_, log, _ := strings.Cut(pressCtrlC(), "received signal")
	testkit.Holds(t, log, "Shutting down 1 kernel")
	lacks(t, log, "goroutine", ".go:", "Traceback")
}

// useKernel runs the cases. They share one page and one kernel, and each leaves the kernel idle.
func useKernel(t *testing.T, page tab) {
	page.MustSetViewport(1280, 1200, 1, false)
	for _, c := range []struct {
		name string
		run  func(t *testing.T, p tab)
	}{
		{name: "a failed cell ends Run All", run: failedCellsEndRunAll},
		{name: "printed text is no failure", run: printedTextIsNoFailure},
		{name: "a failed var is forgotten", run: failedVarsAreForgotten},
		{name: "one Stop is enough", run: oneStopIsEnough},
		{name: "input, completion and help", run: inputCompletionAndHelpWork},
		{name: "a restart", run: restartEndsAllAndAdvises},
		{name: "a killed process", run: noProcessOutlivesTheKernel},
		{name: "cfrlab is on the PATH", run: cfrlabIsOnThePath},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(t, tab{Page: page.Page, t: t}) })
	}
}

func lacks(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q is in:\n%s", phrase, text)
		}
	}
}

func wantOutputs(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got[:len(want)], want) {
		t.Errorf("the cells show %q, want %q", got, want)
	}
}

func failedCellsEndRunAll(t *testing.T, p tab) {
	const importNB = "import \"cfrlab/lib/nb\"\n"
	for source, want := range map[string]string{
		importNB + "%%\nnb.Check(errors.New(\"no luck\"))": "no luck\nThe cell failed.",
		"%%\nos.Exit(1)":                          "The cell failed (exit status 1).",
		"%%\nsyscall.Kill(os.Getpid(), 9)":        "The cell failed: it was killed, as happens when memory runs out.",
		"!true\n!echo 'no luck' >&2; \\\n  false": "no luck\nThe command on line 2 failed.",
		"%%bash\nexit 3":                          "The command on line 1 failed (exit status 3).",
		"%nonsense":                               "%nonsense is not a special command: %help lists them.",
	} {
		wantOutputs(t, p.runCells(source, nextCell, nextCell), want, notRun, notRun)
	}
	const needsOption = importNB + "import \"cfrlab/lib/dag\"\n%%\nnb.Must(dag.Parse(`digraph {a -> b [label=2]}`))"
	for source, phrase := range map[string]string{
		needsOption:           "pass dag.LabelsAsWeights",
		"%%\npanic(\"boom\")": "panic: boom",
		"%test\nfunc TestIt(t *testing.T) { t.Fatal(\"no luck\") }": "--- FAIL: TestIt",
		"var graphs = []string{\n\t\"true\",\n\t\"edited\"\n}":      "missing ','",
	} {
		shown := p.runCells(source, nextCell)
		testkit.Holds(t, shown[0], phrase)
		lacks(t, shown[0], "exit status", "--edge-labels")
		wantOutputs(t, shown[1:], notRun)
	}
	p.screenshot("failed")
}

func printedTextIsNoFailure(t *testing.T, p tab) {
	const unknown = `"%x" unknown or not implemented yet.`
	shown := p.runCells(
		"%%\nfmt.Fprintln(os.Stderr, \"exit status 1\")",
		"!echo 'exit status 1' >&2 # a comment\n!printf %s '"+unknown+"' >&2",
		"%%sh\necho 'signal: killed' >&2")
	wantOutputs(t, shown, "exit status 1", "exit status 1\n"+unknown, "signal: killed")
}

func failedVarsAreForgotten(t *testing.T, p tab) {
	const usesGood = "%%\nfmt.Println(good)"
	shown := p.runCells(
		"import \"cfrlab/lib/nb\"\nvar good = fmt.Sprint(7)",
		"var bad = nb.Must(os.ReadFile(\"missing\"))\nfunc size() int { return len(bad) }")
	testkit.Holds(t, shown[1], "no such file", "top-level var bad failed", "%rm bad size")
	p.screenshot("var")

	shown = p.runCells(usesGood, "var zero, empty = 0, []int{}\nvar first = empty[zero]")
	wantOutputs(t, shown, "7")
	testkit.Holds(t, shown[1], "index out of range", "top-level var first failed")

	// A plain exit leaves no stack, so the kernel cannot tell which var it was.
	shown = p.runCells(usesGood, "var quits = func() int { os.Exit(1); return 0 }()")
	wantOutputs(t, shown, "7")
	testkit.Holds(t, shown[1], "one of good, quits", "%rm NAME")

	shown = p.runCells("%rm quits", "var kept = fmt.Sprint(8)\n%%\nos.Exit(1)")
	lacks(t, shown[1], "%rm")
	wantOutputs(t, p.runCells("%%\nfmt.Println(good, kept)"), "7 8")
}

func (p tab) pressStop() {
	// The element's own MustClick would wait for ever, as it takes the button's shadow tree for a cover.
	button := p.MustElement(`[data-command="notebook:interrupt-kernel"]`).MustShape().Box()
	p.Mouse.MustMoveTo(button.X+button.Width/2, button.Y+button.Height/2).MustClick("left")
}

func oneStopIsEnough(t *testing.T, p tab) {
	// Like training, this needs a moment to save its work, which a second signal would deny it.
	p.startCells(`import "cfrlab/lib/nb"
%%
ctx := nb.Context()
fmt.Println("training")
<-ctx.Done()
time.Sleep(300 * time.Millisecond)
fmt.Println("saved")`, nextCell, nextCell)
	p.untilShown("training")
	request := map[string]any{"widget": "absent", "request": nil}
	testkit.Holds(t, p.askKernel("cfrlab_widget_request", request), `"status":"error"`)
	p.until(time.Second, `/Busy/.test(document.querySelector('#jp-main-statusbar').textContent)`)
	p.pressStop()
	wantOutputs(t, p.outputs(), "training\nsaved\nThe cell was interrupted.", notRun, notRun)

	p.startCells("!echo asleep; sleep 3600; echo awake", nextCell)
	p.untilShown("asleep")
	p.pressStop()
	wantOutputs(t, p.outputs(), "asleep\nThe cell was interrupted.", notRun)

	// This Stop comes while the cell is being built.
	p.startCells("%%\ntime.Sleep(time.Hour)", nextCell)
	p.until(time.Minute, `/Busy/.test(document.querySelector('#jp-main-statusbar').textContent)`)
	p.pressStop()
	wantOutputs(t, p.outputs(), "The cell was interrupted.", notRun)
}

func inputCompletionAndHelpWork(t *testing.T, p tab) {
	p.startCells("%with_inputs\n!read name; echo \"hello $name\"")
	p.Timeout(time.Minute).MustElement(".jp-Stdin-input").MustInput("Ada").MustType(input.Enter)
	testkit.Holds(t, p.outputs()[0], "hello Ada")

	const code = "import \"unicode/utf8\"\n%%\nutf8.RuneLen('a')"
	at := map[string]any{"code": code, "cursor_pos": strings.Index(code, "('a')"), "detail_level": 0}
	eventually(t, "gopls, which is slow to start, completes a name", func() bool {
		return strings.Contains(p.askKernel("complete_request", at), `"RuneLen"`)
	})
	at["cursor_pos"] = strings.Index(code, "Len")
	testkit.Holds(t, p.askKernel("inspect_request", at), "number of bytes")
}

// kernelProcesses is what a kernel has started.
type kernelProcesses struct {
	kernel, gonb, cell int
	folders            []string
}

// startStubbornCell starts a cell that does not stop when it is asked to.
func (p tab) startStubbornCell() (found kernelProcesses) {
	p.startCells(`%%
signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
fmt.Println(os.Getpid(), os.Getppid(), os.Getenv("CFRLAB_WIDGETS"), os.Getenv("GONB_TMP_DIR"), "started")
time.Sleep(time.Hour)`)
	p.untilShown("started")
	words := strings.Fields(p.MustElement(".jp-OutputArea").MustText())
	found.cell = testkit.Must(strconv.Atoi(words[0]))
	found.gonb = testkit.Must(strconv.Atoi(words[1]))
	found.folders = words[2:4]
	found.kernel = statusOf(found.gonb).parent
	return found
}

// processStatus is the start of /proc/PID/stat, after the name.
type processStatus struct {
	state                  string
	parent, group, session int
}

func statusOf(pid int) (s processStatus) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	afterName := string(text[strings.LastIndex(string(text), ")")+1:])
	_, _ = fmt.Sscan(afterName, &s.state, &s.parent, &s.group, &s.session)
	return s
}

// allGone reports whether the processes have ended, gopls too, and their folders are removed.
func (k kernelProcesses) allGone() bool {
	for _, entry := range testkit.Must(os.ReadDir("/proc")) {
		pid, _ := strconv.Atoi(entry.Name())
		status := statusOf(pid)
		isAlive := status.state != "" && status.state != "Z"
		if isAlive && (pid == k.kernel || status.session == k.gonb) {
			return false
		}
	}
	return !slices.ContainsFunc(k.folders, func(folder string) bool {
		_, err := os.Stat(folder)
		return !errors.Is(err, fs.ErrNotExist)
	})
}

func (p tab) acceptDialog() {
	p.Timeout(time.Minute).MustElement(".jp-Dialog .jp-mod-accept").MustClick()
}

func restartEndsAllAndAdvises(t *testing.T, p tab) {
	p.runCells("var data = 1")
	before := p.startStubbornCell()
	p.menu("Kernel", "Restart Kernel…")
	p.acceptDialog()
	eventually(t, "the old kernel has gone", before.allGone)
	testkit.Holds(t, p.runCells("%%\nfmt.Println(data)")[0], "undefined: data", "run the cells above")
	p.screenshot("undefined")
}

func noProcessOutlivesTheKernel(t *testing.T, p tab) {
	for _, victim := range []string{"GoNB", "the kernel"} {
		started := p.startStubbornCell()
		pids := map[string]int{"GoNB": started.gonb, "the kernel": started.kernel}
		testkit.OK(t, syscall.Kill(pids[victim], syscall.SIGKILL))
		eventually(t, "all has ended with "+victim, started.allGone)
		p.acceptDialog() // which says that Jupyter starts the kernel again
	}
}

func cfrlabIsOnThePath(t *testing.T, p tab) {
	const usage = "Measure and explain the robustness"
	testkit.Holds(t, p.runCells("!cfrlab --help")[0], usage)
	testkit.Holds(t, p.runInTerminal("cfrlab --help", t.TempDir()), usage)
}
