package chart

import (
	"context"
	"fmt"

	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// Drift shows a row of a study's last seed in pictures: a few images, clean and corrupted, each above what the
// model makes of it. It runs the model, so the study must have been run and not read from files.
func Drift(ctx context.Context, s *results.Study, row results.Row) *Chart {
	const name = "drift under corruption"
	if s.Redraw == nil {
		return failed(name, "it needs the models, and this study was read from files")
	}
	d, err := s.Redraw(ctx, row)
	if err != nil {
		return failed(name, "%w", err)
	}
	output := "its counterfactual"
	if row.Intervention == results.None {
		output = "its reconstruction"
	}
	corruption := fmt.Sprintf("%s at severity %d", table.Isolate(row.Corruption), row.Severity)
	if s.Trained(row.Model, row.Corruption) {
		corruption = table.Marked(corruption, results.TrainedOnMark)
	}
	do := table.Marked(s.CaseOf(row).InWords(), s.InterventionMarks(row.Model, row.Intervention)...)
	title := fmt.Sprintf("%s: %s under %s", table.Isolate(s.Label(row.Model)), do, corruption)
	c := Images(title, d.Names,
		Row{Label: "clean", Images: d.Clean}, Row{Label: output, Images: d.FromClean},
		Row{Label: "corrupted", Images: d.Corrupted}, Row{Label: output, Images: d.FromCorrupted})
	c.figure.name = name
	c.Caption = fmt.Sprintf("A robust model would draw the second and the fourth row alike. "+
		"This cell has the distance %s on seed %d. The images were picked for adding much to it, "+
		"so they are worse than most.", table.Number(row.Distance), row.Seed)
	return c
}
