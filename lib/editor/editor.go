package editor

import (
	"context"
	_ "embed"
	"errors"
	"io/fs"
	"strings"

	"cfrlab/internal/live"
	"cfrlab/lib/dag"
)

var (
	//go:embed editor.html
	page string
	//go:embed editor.js
	script string
)

type answer struct {
	View  *view  `json:"view"`
	Error string `json:"error"`
}

// session is an editor and its file.
type session struct {
	state
	path string
}

// Edit shows an editor until the user presses Done, and returns the graph. Every
// change is saved to path, a .dag file. If that exists, editing goes on from it,
// and Reset goes back to start. With no browser Edit draws the graph once and returns.
//
// While the editor is open, no other cell runs.
func Edit(ctx context.Context, path string, start *dag.Graph) (*dag.Graph, error) {
	if _, err := dag.FormatOf(path); err != nil {
		return nil, err
	}
	s, status := &session{state{start: start, graph: start}, path}, "Changes are saved to "+path+"."
	switch saved, err := dag.Read(path); {
	case err == nil:
		s.graph, status = saved, "Going on from "+path+". Reset goes back to the cell's graph."
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	opened := s.graph
	first, err := s.view(ctx)
	if err != nil {
		return nil, err
	}
	err = live.Widget[edit]{
		Page: strings.Replace(page, "<!-- chart -->", first.Chart.HTML(), 1), Script: script, Settings: map[string]string{"status": status},
		Answer: func(e edit) any { return s.answer(ctx, e) },
		Last: func(ending live.Ending) (string, string, error) {
			last, err := s.view(context.WithoutCancel(ctx))
			if err != nil {
				return "", "", err
			}
			// Edits are saved already, and a file that was only looked at keeps its comments.
			if ending == live.Done && s.graph == opened && opened == start {
				err = start.Write(path)
			}
			return last.Chart.HTML() + last.Tables, "Saved as " + path + ". Run the cell to go on editing.", err
		},
	}.Run(ctx)
	return s.graph, err
}

// answer keeps an edit only if the result can be scored, drawn and saved.
func (s *session) answer(ctx context.Context, e edit) answer {
	next, err := s.apply(e)
	var v *view
	if err == nil {
		v, err = next.view(ctx)
	}
	if err == nil && next.graph != s.graph {
		err = next.graph.Write(s.path)
	}
	if err != nil {
		v, _ = s.view(context.WithoutCancel(ctx)) // which puts a slider back
		return answer{v, err.Error()}
	}
	s.state = next
	return answer{View: v}
}
