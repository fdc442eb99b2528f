package report

import (
	"context"
	"path/filepath"

	"cfrlab/lib/chart"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/results"
)

// WriteEvidence saves evidence.csv, evidence.json and evidence.html in dir.
func WriteEvidence(ctx context.Context, e *results.Evidence, dir string) error {
	if err := writeTables(filepath.Join(dir, "evidence.csv"), e.CSV(), filepath.Join(dir, "evidence.json"), e); err != nil {
		return err
	}
	var hypotheses []hypothesis.Hypothesis
	for _, h := range e.Hypotheses {
		hypotheses = append(hypotheses, hypothesis.Hypothesis{Name: h.Name, Graph: h.Study.Scores.Graph()})
	}
	blocks := []Block{Heading("The graphs"), chart.Graph(e.Hypotheses[0].Study.Scores)}
	if len(hypotheses) > 1 {
		c, err := hypothesis.Compare(ctx, hypotheses...)
		if err != nil {
			return err
		}
		blocks = []Block{blocks[0], chart.Hypotheses(c), c.EdgeTable(), c.RankTable()}
	}
	blocks = append(blocks, Heading("Against the labels"), e.Labels.Table(),
		Heading("Against the images"), chart.Evidence(e), e.Table(), e.AgreementTable())
	return WritePage(ctx, filepath.Join(dir, "evidence.html"), "Graph hypotheses on "+e.Dataset, blocks...)
}
