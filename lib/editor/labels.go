package editor

import (
	"context"
	"fmt"
	"time"

	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/hypothesis"
)

const (
	// briefWait is how long an edit waits for its label tests. Those that take longer are shown when they finish.
	briefWait = 100 * time.Millisecond
	// maxTestRows is the number of tests that are listed, the smallest p first.
	maxTestRows = 6
)

// labelTester tests the edited graph against labels, in the background, since a large graph takes seconds.
// Weights play no part in the tests, so it starts again only when the variables or the edges change.
type labelTester struct {
	sets   []dataset.Set
	latest *labelRun
}

// labelRun is the tests of one graph.
type labelRun struct {
	graph    *dag.Graph
	cancel   context.CancelFunc
	finished chan struct{}
	html     string // set before finished is closed
}

// await returns the HTML of the tests of g, or nothing if the context ends first.
func (t *labelTester) await(ctx context.Context, g *dag.Graph) string {
	if t.latest == nil || !t.latest.graph.SameStructure(g) {
		t.start(g)
	}
	select {
	case <-t.latest.finished:
		return t.latest.html
	case <-ctx.Done():
		return ""
	}
}

// poll returns the HTML of the tests of g if they finish soon, and otherwise says that they are running.
func (t *labelTester) poll(ctx context.Context, g *dag.Graph) (html string, finished bool) {
	if len(t.sets) == 0 {
		return "", true
	}
	ctx, cancel := context.WithTimeout(ctx, briefWait)
	defer cancel()
	html = t.await(ctx, g)
	if html == "" {
		return paragraph("Testing this graph against the labels…"), false
	}
	return html, true
}

// start abandons the latest run, and starts one for g.
func (t *labelTester) start(g *dag.Graph) {
	if t.latest != nil {
		t.latest.cancel()
	}
	ctx, cancel := context.WithCancel(context.Background())
	run := &labelRun{graph: g, cancel: cancel, finished: make(chan struct{})}
	t.latest = run
	go func() {
		defer close(run.finished)
		for _, set := range t.sets {
			run.html += testTable(ctx, set, g)
		}
	}()
}

// testTable is the HTML of a graph's tests against one set, or the reason why there are none.
func testTable(ctx context.Context, set dataset.Set, g *dag.Graph) string {
	tests, err := hypothesis.TestObserved(ctx, set, hypothesis.Hypothesis{Name: "edited", Graph: g})
	if err != nil {
		return paragraph("This graph cannot be tested against the labels: " + err.Error() + ".")
	}
	t := tests.Table()
	if len(t.Rows) > maxTestRows {
		t.Title += fmt.Sprintf(": the %d of %d with the smallest p", maxTestRows, len(t.Rows))
		t.Rows = t.Rows[:maxTestRows]
	}
	return t.HTML()
}
