package results

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cfrlab/internal/sheet"
	"cfrlab/lib/ers"
	"cfrlab/lib/table"
)

// Table sets every intervention's scores beside its measurements.
func (e *Evidence) Table() table.Table {
	t := table.Table{
		Title: fmt.Sprintf("%s under each hypothesis (%s)", e.Models[0], e.Describe()),
		Header: []string{
			"hypothesis", "intervention", "ERS", "gain",
			"distance under " + e.DescribeCorruptions(), "scaled", "counterfactual error",
		},
		Notes: []string{spreadNote(len(e.Seeds), "seed", "seeds") + " The error tells how right a graph is; " +
			"the distance does not, as a wrong model can be steady."},
	}
	for _, h := range e.Hypotheses {
		for _, v := range h.Variables {
			counterfactualError := "no truth known"
			if v.Error != nil {
				counterfactualError = meanCell(v.Error.Mean, v.Error.SD, len(e.Seeds))
			}
			t.Rows = append(t.Rows, []string{
				h.Label(), table.Marked(e.Pooled(v.Name), v.Marks...), ers.Number(v.ERS), ers.Number(v.Gain),
				meanCell(v.Distance.Mean, v.Distance.SD, len(e.Seeds)), table.Number(v.Scaled.Mean),
				counterfactualError,
			})
		}
	}
	t.Notes = append(t.Notes, e.notes(e.HasMarks())...)
	return t
}

// HasMarks reports whether any of the distances is marked.
func (e *Evidence) HasMarks() bool {
	marked := func(v VariableResult) bool { return len(v.Marks) > 0 }
	return slices.ContainsFunc(e.Hypotheses, func(h Trial) bool {
		return len(h.Marks) > 0 || slices.ContainsFunc(h.Variables, marked)
	})
}

// AgreementTable says how each hypothesis fared with the labels, and how well its scores predict robustness.
func (e *Evidence) AgreementTable() table.Table {
	t := table.Table{
		Title:  "Rank agreement with measured robustness to " + e.DescribeCorruptions(),
		Header: []string{"hypothesis", "label tests"},
	}
	for _, p := range predictors {
		t.Header = append(t.Header, ers.Predictor(p.name))
	}
	var remarks []string
	for i, h := range e.Hypotheses {
		row := []string{h.Label(), e.Labels.Verdicts[i].Outcome()}
		for _, a := range h.Agreement {
			cell := correlationCell(a.Raw)
			if a.Raw != nil && a.Interval != nil {
				cell += fmt.Sprintf(" (%+.2f to %+.2f)", a.Interval[0], a.Interval[1])
			}
			row = append(row, cell)
			if remark := a.rankedLastRemark(); remark != "" {
				remarks = appendNew(remarks, h.Name+": "+remark+".")
			}
		}
		t.Rows = append(t.Rows, row)
	}
	variables := len(e.Interventions) - 1 // all but None
	explanation := fmt.Sprintf("Spearman's correlation over the variables, on raw distances: "+
		"+1 is the predicted order. The 95%% interval resamples seeds and corruptions, and needs two seeds. "+
		"It is about these %d variables only, among which an order can agree by chance.", variables)
	t.Notes = slices.Concat([]string{explanation}, e.Labels.Equivalent.Notes(), remarks, e.notes(e.HasMarks()))
	return t
}

// CSV is the content of evidence.csv, with a row for each hypothesis and intervention.
func (e *Evidence) CSV() []byte {
	rows := [][]string{{
		"dataset", "model", "hypothesis", "intervention", "features", "n", "seeds", "ers", "lambda1_after", "gain",
		"distance", "distance_sd", "scaled", "counterfactual_error", "counterfactual_error_sd", "collapsed",
	}}
	var marks []string
	for _, h := range e.Hypotheses {
		for _, v := range h.Variables {
			marks = append(marks, table.JoinMarks(slices.Concat(h.Marks, v.Marks)))
			var errorMean, errorSD string
			if v.Error != nil {
				errorMean = sheet.Number(v.Error.Mean)
				errorSD = sheet.Number(v.Error.SD)
			}
			rows = append(rows, []string{
				sheet.Text(e.Dataset), sheet.Text(e.Models[0]), sheet.Text(h.Name), sheet.Text(v.Name),
				sheet.Text(e.Features), strconv.Itoa(e.N), strconv.Itoa(len(e.Seeds)),
				sheet.Number(v.ERS), sheet.Number(v.Lambda1After), sheet.Number(v.Gain),
				sheet.Number(v.Distance.Mean), sheet.Number(v.Distance.SD), sheet.Number(v.Scaled.Mean),
				errorMean, errorSD, strconv.FormatBool(h.Collapsed),
			})
		}
	}
	sheet.AddColumn(rows, "marks", marks)
	seen := strings.Join(e.TrainedAmong(e.Models[0], nil), " ")
	sheet.AddColumn(rows, "trained_on", slices.Repeat([]string{seen}, len(rows)-1))
	return e.encodeCSV(rows)
}
