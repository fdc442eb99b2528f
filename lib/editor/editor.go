package editor

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/comms"

	"cfrlab/lib/dag"
)

var (
	//go:embed editor.html
	page string
	//go:embed editor.js
	script string
)

// request is an edit with its number. GoNB does not keep messages in order, so
// the page sends one only when it has the reply to the one before.
type request struct {
	Seq int `json:"seq"`
	edit
}

type reply struct {
	Seq   int    `json:"seq"`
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
	first, err := s.view(ctx)
	if err != nil {
		return nil, err
	}
	if !gonbui.IsNotebook {
		return s.graph, nil
	}
	block := gonbui.UniqueId()
	status, err = s.serve(ctx, block, first, status)
	// The saved notebook keeps a plain chart, and no controls that nothing answers.
	last, viewErr := s.view(context.WithoutCancel(ctx))
	if viewErr == nil {
		gonbui.UpdateHTML(block, last.Chart.HTML()+last.Tables+`<p class="mathjax_ignore">`+html.EscapeString(status)+"</p>")
		gonbui.Sync()
	}
	return s.graph, errors.Join(err, viewErr)
}

// serve answers the page until it is done, and returns a last word for the user.
func (s *session) serve(ctx context.Context, block string, first *view, status string) (string, error) {
	const offline = "The editor needs a running kernel and JupyterLab at its own address, with no proxy. This is the graph as it stands."
	if os.Getenv("CFRLAB_HEADLESS") != "" {
		return offline, nil
	}
	address, requests := "/cfrlab/"+block, make(chan string, 16)
	defer comms.Unsubscribe(comms.Subscribe(address, func(_, message string) { requests <- message }))
	settings, err := json.Marshal(map[string]string{"address": address, "status": status})
	if err != nil {
		return "", err
	}
	gonbui.UpdateHTML(block, strings.Replace(page, "<!-- chart -->", first.Chart.HTML(), 1)+
		"<script>("+strings.TrimSpace(script)+")(document.currentScript.previousElementSibling,"+string(settings)+")</script>")
	gonbui.Sync()
	for patience := time.After(3 * time.Second); ; patience = nil {
		select {
		case <-patience: // no page said hello
			return offline, nil
		case <-ctx.Done():
			return "The editor was stopped. Run the cell to go on.", nil
		case message := <-requests:
			var r request
			if err := json.Unmarshal([]byte(message), &r); err != nil {
				return "", fmt.Errorf("the editor's page sent %.80q: %w", message, err)
			}
			if r.Op == "done" {
				return "Saved as " + s.path + ". Run the cell to go on editing.", s.graph.Write(s.path)
			}
			answer, err := json.Marshal(s.answer(ctx, r))
			if err != nil {
				return "", err
			}
			comms.Send(address+"/reply", string(answer))
		}
	}
}

// answer keeps an edit only if the result can be scored, drawn and saved.
func (s *session) answer(ctx context.Context, r request) reply {
	next, err := s.apply(r.edit)
	var v *view
	if err == nil {
		v, err = next.view(ctx)
	}
	if err == nil && next.graph != s.graph {
		err = next.graph.Write(s.path)
	}
	if err != nil {
		v, _ = s.view(ctx) // which puts a slider back
		return reply{r.Seq, v, err.Error()}
	}
	s.state = next
	return reply{Seq: r.Seq, View: v}
}
