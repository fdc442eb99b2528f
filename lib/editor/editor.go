// Package editor is a live editor of causal graphs for a notebook cell.
// The browser only reports what the user does: the graph and its scores stay in Go.
//
// Read editor.go first. session.go keeps the graph and its file in step, state.go applies the edits,
// view.go and labels.go make what is shown, and editor.js is the browser's side.
package editor

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"cfrlab/internal/live"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/explain"
)

var (
	//go:embed editor.html
	controls string
	//go:embed editor.js
	script string
)

// still takes the HTML of the chart, the label tests and the tables. editor.js redraws each in place.
const still = `%s<div class="tests">%s</div><div class="tables">%s</div>`

// Edit opens an editor, and returns at once with the graph that it opens on. It stays live while other cells run.
//
// Every change is saved to path, a .dag file, so [dag.Read] gives the edited graph. If the file exists, editing goes
// on from it, and Reset goes back to start. If another program changes the file, the editor shows that change.
//
// If data is given, each graph is tested against its labels.
func Edit(ctx context.Context, path string, start *dag.Graph, data ...dataset.Set) (*dag.Graph, error) {
	return EditAndPredict(ctx, path, start, nil, data...)
}

// EditAndPredict is [Edit] with the distances that an explanation predicts for each graph, beside its ERS.
// See [explain.Explanation.UnderGraph]. With a nil explanation it predicts none.
func EditAndPredict(
	ctx context.Context, path string, start *dag.Graph, e *explain.Explanation, data ...dataset.Set,
) (*dag.Graph, error) {
	s, err := open(path, start)
	if err != nil {
		return nil, err
	}
	s.explanation = e
	s.labels.sets = data
	first, err := s.view(ctx)
	if err != nil {
		return nil, err
	}
	tests := s.labels.await(ctx, s.graph)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	opened := s.graph // once the editor is open, only its answers may touch s
	return opened, live.Widget[edit]{
		Subject:  "editor " + path,
		Still:    fmt.Sprintf(still, first.Chart.HTML(), tests, first.Tables),
		Controls: controls,
		Script:   script,
		Answer:   s.answer,
		Done:     s.finish,
	}.Open()
}

// NotebookFile names a file for the edits of this notebook alone: "mine-edited.dag" in mine.ipynb.
// Jupyter gives the notebook's name when it starts the kernel. Where it gives none, the file is "edited.dag".
func NotebookFile() string {
	const file = "edited.dag"
	notebook := os.Getenv("JPY_SESSION_NAME")
	if notebook == "" {
		return file
	}
	return strings.TrimSuffix(filepath.Base(notebook), ".ipynb") + "-" + file
}
