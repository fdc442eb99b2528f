package report

import (
	"context"
	"path/filepath"

	"cfrlab/lib/chart"
	"cfrlab/lib/explain"
	"cfrlab/lib/guard"
	"cfrlab/lib/results"
)

// The files of an explanation.
const (
	ExplanationPage   = "explanation.html"
	explanationFile   = "explanation.json"
	explanationImages = "images.csv"
	explanationFormat = 1
)

// ExplanationJSON is what explanation.json holds, and what cfrlab explain --json prints.
type ExplanationJSON struct {
	Format  int             `json:"format"`
	Setting results.Setting `json:"setting"`
	Reasons []Sentence      `json:"reasons"`
	// LeftOut says what the predictions cannot see of some models.
	LeftOut []string       `json:"left_out,omitempty"`
	Cells   []explain.Cell `json:"cells"`
}

// Sentence says why a model drifts under an intervention, over all the corruptions.
type Sentence struct {
	Model        string `json:"model"`
	Intervention string `json:"intervention"`
	Text         string `json:"text"`
}

// SummariseExplanation returns all of an explanation but the distances of its images.
func SummariseExplanation(e *explain.Explanation) (ExplanationJSON, error) {
	summary := ExplanationJSON{Format: explanationFormat, Setting: e.Setting, Cells: e.Cells}
	for _, model := range e.ByModel() {
		summary.LeftOut = append(summary.LeftOut, model.Readings[0].LeftOut...)
		for _, intervention := range model.Explained() {
			reason, err := model.Why(intervention)
			if err != nil {
				return summary, err
			}
			sentence := Sentence{Model: model.Models[0], Intervention: intervention, Text: reason.String()}
			summary.Reasons = append(summary.Reasons, sentence)
		}
	}
	return summary, nil
}

// CheckExplanation returns the error that [WriteExplanation] would give for an explanation of this setting.
func CheckExplanation(ctx context.Context, s results.Setting, dir string) error {
	return explanationGuard(ctx, s).Check(
		filepath.Join(dir, explanationFile), filepath.Join(dir, explanationImages), filepath.Join(dir, ExplanationPage))
}

// explanationGuard lets the files be replaced only by an explanation of the same setting.
func explanationGuard(ctx context.Context, s results.Setting) *guard.Guard {
	return guard.New(ctx, Work("explanation", studyWork(s)))
}

// WriteExplanation saves explanation.html, explanation.json, and images.csv with the distance of each image.
func WriteExplanation(ctx context.Context, e *explain.Explanation, dir string) error {
	summary, err := SummariseExplanation(e)
	if err != nil {
		return err
	}
	cells, err := indentedJSON(summary)
	if err != nil {
		return err
	}
	p := page{e}
	for _, model := range e.ByModel() {
		if err := p.addReasons(ctx, model); err != nil {
			return err
		}
	}
	text, err := render(ctx, "Why counterfactuals drift on "+e.Dataset, p.shown())
	if err != nil {
		return err
	}
	return explanationGuard(ctx, e.Setting).Write(
		guard.File{Path: filepath.Join(dir, explanationFile), Data: cells},
		guard.File{Path: filepath.Join(dir, explanationImages), Data: e.ImagesCSV()},
		guard.File{Path: filepath.Join(dir, ExplanationPage), Data: text},
	)
}

// addReasons adds the part of the page about one model.
func (p *page) addReasons(ctx context.Context, e *explain.Explanation) error {
	p.add(Heading(e.Label()), chart.Why(e), e.CorruptionTable())
	for _, intervention := range e.Explained() {
		reason, err := e.Why(intervention)
		if err != nil {
			return err
		}
		worst := chart.Worst(ctx, e, intervention)
		if err := worst.Err(); err != nil {
			return err
		}
		p.add(Heading(reason.Model+", "+reason.Do), reason, reason.Table(), worst)
	}
	return nil
}
