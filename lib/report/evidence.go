package report

import (
	"context"
	"path/filepath"

	"cfrlab/lib/chart"
	"cfrlab/lib/guard"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/results"
)

// The files of a folder of evidence.
const (
	evidenceRows    = "evidence.csv"
	evidenceSummary = "evidence.json"
	evidencePage    = "evidence.html"
)

// WriteEvidence saves evidence.csv, evidence.json and evidence.html in dir.
func WriteEvidence(ctx context.Context, e *results.Evidence, dir string) error {
	files, err := EvidenceFiles(ctx, e, dir)
	if err != nil {
		return err
	}
	return guard.New(ctx, evidenceWork(e.Setting, hypothesesOf(e))).Write(files...)
}

// PrepareEvidence is [Prepare] for the evidence on some hypotheses. The guard writes the [EvidenceFiles].
func PrepareEvidence(
	ctx context.Context, setting results.Setting, hypotheses []hypothesis.Hypothesis, dir string,
) (*guard.Guard, error) {
	outputs := guard.New(ctx, evidenceWork(setting, hypotheses))
	return outputs, outputs.Check(
		filepath.Join(dir, evidenceRows), filepath.Join(dir, evidenceSummary), filepath.Join(dir, evidencePage))
}

func evidenceWork(setting results.Setting, hypotheses []hypothesis.Hypothesis) string {
	setting.Graph = "" // each hypothesis has its own
	var graphs []string
	for _, h := range hypotheses {
		graphs = append(graphs, h.Graph.String())
	}
	return Work("evidence", studyWork(setting), sorted(graphs))
}

// EvidenceFiles builds what [WriteEvidence] saves, and writes nothing.
func EvidenceFiles(ctx context.Context, e *results.Evidence, dir string) ([]guard.File, error) {
	summary, err := indentedJSON(e)
	if err != nil {
		return nil, err
	}
	blocks := []Block{Heading("The graphs")}
	if len(e.Hypotheses) == 1 {
		blocks = append(blocks, chart.Graph(e.Hypotheses[0].Study.Scores))
	} else {
		comparison, err := hypothesis.Compare(ctx, hypothesesOf(e)...)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, chart.Hypotheses(comparison), comparison.EdgeTable(), comparison.RankTable())
	}
	blocks = append(blocks, Heading("Against the labels"), e.Labels.Table())
	blocks = append(blocks, Heading("Against the images"), chart.Evidence(e), e.Table(), e.AgreementTable())
	page, err := render(ctx, "Graph hypotheses on "+e.Dataset, blocks)
	if err != nil {
		return nil, err
	}
	return []guard.File{
		{Path: filepath.Join(dir, evidenceRows), Data: e.CSV()},
		{Path: filepath.Join(dir, evidenceSummary), Data: summary},
		{Path: filepath.Join(dir, evidencePage), Data: page},
	}, nil
}

func hypothesesOf(e *results.Evidence) []hypothesis.Hypothesis {
	var hypotheses []hypothesis.Hypothesis
	for _, trial := range e.Hypotheses {
		hypotheses = append(hypotheses, hypothesis.Hypothesis{Name: trial.Name, Graph: trial.Study.Scores.Graph()})
	}
	return hypotheses
}
