package editor

import (
	"context"
	"html"
	"slices"

	"cfrlab/lib/chart"
	"cfrlab/lib/ers"
)

// view is what the page shows.
type view struct {
	Chart     *chart.Chart `json:"chart"`
	Tests     string       `json:"tests"`  // the HTML of the label tests
	Tables    string       `json:"tables"` // the HTML of the scores and the predicted distances
	Variables []string     `json:"variables"`
	Edges     []ers.Edge   `json:"edges"`
	Version   string       `json:"version"`
}

// view draws and scores the graph. The session adds the tests and the version.
func (s state) view(ctx context.Context) (*view, error) {
	scores, err := ers.Score(ctx, s.graph)
	if err != nil {
		return nil, err
	}
	dropped := func(name string) bool { return !slices.Contains(s.graph.Names(), name) }
	do := slices.DeleteFunc(slices.Clone(s.do), dropped)
	v := &view{Chart: chart.Graph(scores, do...), Variables: s.graph.Names(), Edges: scores.Edges}
	v.Chart.Caption = ""
	if len(do) > 0 {
		joint, err := scores.Joint(do...)
		if err != nil {
			return nil, err
		}
		v.Tables = joint.Table().HTML()
	}
	v.Tables += s.forecast(ctx, do) + scores.Table().HTML()
	return v, v.Chart.Err()
}

// forecast is the table of predicted distances, or the reason why this graph has none.
func (s state) forecast(ctx context.Context, do []string) string {
	if s.explanation == nil {
		return ""
	}
	f, err := s.explanation.UnderGraph(ctx, s.graph, do...)
	if err != nil {
		return paragraph("No distances are predicted for this graph: " + err.Error() + ".")
	}
	return f.Table().HTML()
}

func paragraph(text string) string { return "<p>" + html.EscapeString(text) + "</p>" }
