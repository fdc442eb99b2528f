package editor

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"cfrlab/internal/live"
	"cfrlab/lib/dag"
	"cfrlab/lib/explain"
	"cfrlab/lib/guard"
)

var (
	//go:embed editor.html
	page string
	//go:embed editor.js
	script string
)

// answer is what the page receives after each edit.
type answer struct {
	View  *view  `json:"view"`
	Error string `json:"error"` // why the edit was refused, if it was
}

// session is an editor and its file.
type session struct {
	state
	path   string
	format dag.Format
	// onDisk is what the file held when it was last read or saved. It is nil while there is no file.
	onDisk []byte
}

// Edit shows an editor until the user presses Done, and returns the graph. Every change is saved to path,
// a .dag file. If that exists, editing goes on from it, and Reset goes back to start.
// If another program changes the file meanwhile, further edits are refused, so that its change is not lost.
//
// With no browser Edit draws the graph once and returns. While the editor is open, no other cell runs.
func Edit(ctx context.Context, path string, start *dag.Graph) (*dag.Graph, error) {
	return EditAndPredict(ctx, path, start, nil)
}

// EditAndPredict is [Edit] with the distances that an explanation predicts for each graph, beside its ERS.
// See [explain.Explanation.UnderGraph].
func EditAndPredict(ctx context.Context, path string, start *dag.Graph, e *explain.Explanation) (*dag.Graph, error) {
	s, err := open(path, start)
	if err != nil {
		return nil, err
	}
	s.explanation = e
	first, err := s.view(ctx)
	if err != nil {
		return nil, err
	}
	status := "Changes are saved to " + path + "."
	if s.onDisk != nil {
		status = "Going on from " + path + ". Reset goes back to the cell's graph."
	}
	err = live.Widget[edit]{
		Page:     strings.Replace(page, "<!-- chart -->", first.Chart.HTML(), 1),
		Script:   script,
		Settings: map[string]string{"status": status},
		Answer:   func(e edit) any { return s.answer(ctx, e) },
		Last:     func(ending live.Ending) (string, string, error) { return s.finish(ctx, ending) },
	}.Run(ctx)
	return s.graph, err
}

// open starts a session on the graph in the file at path, or on start if there is no such file.
func open(path string, start *dag.Graph) (*session, error) {
	format, err := dag.FormatOf(path)
	if err != nil {
		return nil, err
	}
	s := &session{state: state{start: start, graph: start}, path: path, format: format}
	s.onDisk, err = os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	s.graph, err = dag.Read(path)
	return s, err
}

// answer applies an edit. It keeps the edit only if the result can be scored, drawn and saved.
func (s *session) answer(ctx context.Context, e edit) answer {
	v, err := s.commit(ctx, e)
	if err != nil {
		v, _ = s.view(context.WithoutCancel(ctx)) // the old view, which moves a dragged slider back
		return answer{View: v, Error: err.Error()}
	}
	return answer{View: v}
}

func (s *session) commit(ctx context.Context, e edit) (*view, error) {
	next, err := s.apply(e)
	if err != nil {
		return nil, err
	}
	v, err := next.view(ctx)
	if err != nil {
		return nil, err
	}
	if next.graph != s.graph {
		if err := s.save(next.graph); err != nil {
			return nil, err
		}
	}
	s.state = next
	return v, nil
}

func (s *session) save(g *dag.Graph) error {
	text, err := g.Text(s.format)
	if err != nil {
		return err
	}
	if err := guard.Edit(s.path, s.onDisk, []byte(text)); err != nil {
		return fmt.Errorf("%w. Press Done, and run the cell to go on from the file", err)
	}
	s.onDisk = []byte(text)
	return nil
}

// finish returns what the notebook keeps once the editor has closed.
func (s *session) finish(ctx context.Context, ending live.Ending) (content, status string, err error) {
	last, err := s.view(context.WithoutCancel(ctx))
	if err != nil {
		return "", "", err
	}
	// Each edit has been saved already, so only a graph that was never edited and has no file is left to save.
	if ending == live.Done && s.onDisk == nil {
		err = s.save(s.graph)
	}
	return last.Chart.HTML() + last.Tables, "Saved as " + s.path + ". Run the cell to go on editing.", err
}
