package editor

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"cfrlab/internal/live"
	"cfrlab/lib/dag"
	"cfrlab/lib/guard"
)

// untested ends the version of a view whose label tests are still running, so that its page asks for it again.
const untested = " untested"

// session is an editor and its file.
type session struct {
	state
	labels labelTester
	path   string
	format dag.Format
	// onDisk is what the file held when it was last read or saved. It is nil until there is a file.
	onDisk []byte
	// version changes whenever there is something new to show, so that a page can ask whether it is up to date.
	version string
	status  string
}

// open starts a session on the graph in the file at path, or on start if there is no such file.
func open(path string, start *dag.Graph) (*session, error) {
	format, err := dag.FormatOf(path)
	if err != nil {
		return nil, err
	}
	s := &session{state: state{start: start, graph: start}, path: path, format: format}
	exists, err := s.follow()
	if err != nil {
		return nil, err
	}
	s.changed("Changes are saved to " + path + ".")
	if exists {
		s.changed("Going on from " + path + ". Reset goes back to the cell's graph.")
	}
	return s, nil
}

// changed notes that pages have something new to show, with this status.
func (s *session) changed(status string) {
	s.version = rand.Text()
	s.status = status
}

// follow takes the graph from the file, if that is not as the session left it.
// The history goes with the old graph, so that Undo cannot overwrite what another program wrote.
func (s *session) follow() (isNew bool, err error) {
	content, err := os.ReadFile(s.path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && s.onDisk == nil:
		return false, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, fmt.Errorf("%s has been deleted or moved: put it back, or run the cell to start afresh", s.path)
	case err != nil:
		return false, err
	case s.onDisk != nil && bytes.Equal(content, s.onDisk):
		return false, nil
	}
	g, err := dag.Read(s.path)
	if err != nil {
		return false, err
	}
	s.onDisk = content
	s.graph = g
	s.history = nil
	s.last = edit{}
	return true, nil
}

// answer applies an edit, and returns what to show.
func (s *session) answer(ctx context.Context, e edit) live.Answer {
	isNew, err := s.follow()
	if err != nil {
		return live.Answer{Lost: true, Problem: err.Error() + ". The editor goes on when the file is in order."}
	}
	if isNew {
		s.changed(s.path + " was changed from outside. This is its graph now.")
	}
	if e.Op == opLook {
		return s.look(ctx, e.Version)
	}
	if isNew {
		return s.present(ctx, s.status+" Your last change was not made.")
	}
	v, err := s.commit(ctx, e)
	if err != nil {
		return s.present(ctx, err.Error()) // the old view moves a dragged slider back
	}
	return s.withTests(ctx, v)
}

// look answers a page that has the given version.
func (s *session) look(ctx context.Context, version string) live.Answer {
	if version == s.version {
		return live.Answer{}
	}
	answer := s.present(ctx, "")
	if version == s.version+untested {
		answer.Status = "" // only the tests are new, so the reason for a refused edit stays on the page
	}
	return answer
}

// present answers with the graph as it is, and with a problem if there is one.
func (s *session) present(ctx context.Context, problem string) live.Answer {
	v, err := s.view(ctx)
	if err != nil {
		return live.Answer{Lost: true, Problem: s.path + ": " + err.Error()}
	}
	answer := s.withTests(ctx, v)
	answer.Problem = problem
	return answer
}

// withTests completes a view of the session's graph.
func (s *session) withTests(ctx context.Context, v *view) live.Answer {
	var finished bool
	v.Tests, finished = s.labels.poll(ctx, s.graph)
	v.Version = s.version
	if !finished {
		v.Version += untested
	}
	return live.Answer{View: v, Status: s.status}
}

// commit keeps an edit only if the result can be scored, drawn and saved.
func (s *session) commit(ctx context.Context, e edit) (*view, error) {
	next, err := s.apply(e)
	if err != nil {
		return nil, err
	}
	v, err := next.view(ctx)
	if err != nil {
		return nil, err
	}
	status := s.status
	if next.graph != s.graph {
		if err := s.save(next.graph); err != nil {
			return nil, err
		}
		status = "Saved to " + s.path + "."
	}
	if e.Op == opReset && next.graph != s.graph {
		status += " Undo brings your edits back."
	}
	s.state = next
	s.changed(status)
	return v, nil
}

func (s *session) save(g *dag.Graph) error {
	text, err := g.Text(s.format)
	if err != nil {
		return err
	}
	if err := guard.Edit(s.path, s.onDisk, []byte(text)); err != nil {
		return err
	}
	s.onDisk = []byte(text)
	return nil
}

// finish saves a graph that was never edited and has no file. Each edit has been saved already.
func (s *session) finish() error {
	if s.onDisk != nil {
		return nil
	}
	return s.save(s.graph)
}
