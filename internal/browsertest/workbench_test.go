//go:build browser

package browsertest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

// runCourse runs a notebook of the course. It must end with a live widget, no error, and this many charts.
func (u user) runCourse(charts int) {
	u.t.Helper()
	u.runAll()
	const stderr = `[data-mime-type="application/vnd.jupyter.stderr"]`
	failure := valueOf[string](u, fmt.Sprintf("%s.querySelector(%q)?.textContent ?? ''", notebookInFront, stderr))
	if failure != "" {
		u.t.Fatalf("a cell failed:\n%s", failure)
	}
	u.until(widgetIsLive)
	u.until(fmt.Sprintf("%s.querySelectorAll('.cfr-chart canvas').length == %d", notebookInFront, charts))
}

// changeWorkbench saves a copy of the workbench with a change to the source of its ✎ cell, and opens it.
func (u user) changeWorkbench(name string, change func(source string) string) {
	var workbench struct {
		Cells []struct {
			Type   string `json:"cell_type"`
			Source []string
		}
	}
	testkit.OK(u.t, json.Unmarshal([]byte(u.read("workbench.ipynb")), &workbench))
	var sources []string
	for _, cell := range workbench.Cells {
		source := strings.Join(cell.Source, "")
		if strings.HasPrefix(source, "// ✎") {
			source = change(source)
		}
		if cell.Type == "code" {
			sources = append(sources, source)
		}
	}
	u.writeCells(name, sources...)
	u.openFromFileBrowser(name)
}

// withHypotheses replaces the list of hypotheses in the source of the ✎ cell, up to its comment on the editor.
func withHypotheses(source, list string) string {
	const opening = "return []hypothesis.Hypothesis{\n"
	const comment = "\t\t// To test the graph"
	before, _, _ := strings.Cut(source, opening)
	_, after, _ := strings.Cut(source, comment)
	return before + opening + list + comment + after
}

func TestWorkbench(t *testing.T) {
	u := inChromium(t)
	u.driver.(chromium).page.tall()
	u.openFromFileBrowser("workbench.ipynb")
	// Without its edge from a, c no longer follows do(a), whose row is the first.
	predicted := inWidget(".tables tbody tr:first-child td:nth-child(3)") + ".textContent"
	u.step("as it is", func(u user) {
		u.runCourse(8)
		u.sees(inWidget(".tests"), "passes 2 of 2")
		u.sees(inWidget(".tables"), "predicted for this graph")
		before := valueOf[string](u, predicted)
		u.act(inEdge("a", "c", "[name=remove]"))
		u.until(fmt.Sprintf("%s != %q", predicted, before))
		u.sees(inWidget(".tests"), "REJECTED")
	})
	u.act(inWidget("[name=undo]"))
	u.addEdge("d", "e")
	u.sees(inWidget(".tables"), "No distances are predicted")
	u.step("the edited line, with a variable that the data lacks", func(u user) {
		u.write("lacking-edited.dag", u.read("workbench-edited.dag"))
		u.changeWorkbench("lacking.ipynb", func(source string) string {
			const first = `nb.Must(hypothesis.Parse("true", "a -> b : 0.8\na -> c : 0.5\nb, c -> d : 0.45")),`
			return strings.Replace(withHypotheses(source, first+"\n"), `// {Name: "edited"`, `{Name: "edited"`, 1)
		})
		u.runCourse(7)
		u.seesOutput(`"edited" passes 2 of 2 tests, with 3 more untestable`)
		u.seesOutput(`"edited" is left out here`)
		u.seesOutput("Rank agreement with measured robustness")
	})
	u.step("one hypothesis of ten variables", func(u user) {
		u.changeWorkbench("ten.ipynb", func(source string) string {
			const chain = "a -> b -> c -> d -> e -> f -> g -> h -> i -> j : 0.6"
			return withHypotheses(source, `nb.Must(hypothesis.Parse("chain", "`+chain+`")),`+"\n")
		})
		u.runCourse(3)
		u.seesOutput("there is only one hypothesis")
		u.seesOutput("chain, fitted")
		u.seesOutput("No model is trained")
		u.sees(inWidget(".tests"), "passes 36 of 36")
	})
}
