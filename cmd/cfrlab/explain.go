package main

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"cfrlab/lib/explain"
	"cfrlab/lib/metric"
	"cfrlab/lib/report"
	"cfrlab/lib/study"
)

const explainExample = `  cfrlab explain --kind gaussian_noise
  cfrlab explain --model scmvae,causalvae --joint angle+light --out why
  cfrlab explain --dataset flow --metric frechet --json`

// explainRun is the state of the explain command.
type explainRun struct {
	flags  studyFlags
	out    string
	asJSON bool
}

func explainCommand() *cobra.Command {
	r := &explainRun{}
	cmd := &cobra.Command{
		Use:     "explain",
		Short:   "Predict a study's distances, and say why: what is misread, what the graph passes on, and what shows",
		Example: explainExample,
		Args:    arguments(0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return r.run(cmd) },
	}
	r.flags.add(cmd)
	r.flags.metric = string(metric.Paired)
	cmd.Flags().Lookup("metric").DefValue = r.flags.metric
	addForceFlag(cmd)
	cmd.Flags().BoolVar(&r.asJSON, "json", false, "print every cell, with its parts, as JSON")
	cmd.Flags().StringVar(&r.out, "out", "", "folder for explanation.html, explanation.json and images.csv")
	return cmd
}

func (r *explainRun) run(cmd *cobra.Command) error {
	if len(r.flags.requests) > 0 {
		return errors.New("a model on another machine shows no latents to explain: leave out --requests")
	}
	defer r.flags.close()
	config, err := r.flags.config()
	if err != nil {
		return err
	}
	if err := r.checkOut(cmd, config); err != nil {
		return err
	}
	e, err := study.Explain(cmd.Context(), config)
	if err != nil {
		return err
	}
	r.flags.record(&e.Setting)
	if r.out != "" {
		if err := report.WriteExplanation(cmd.Context(), e, r.out); err != nil {
			return err
		}
	}
	return r.print(cmd, e)
}

// checkOut refuses a folder before any training.
func (r *explainRun) checkOut(cmd *cobra.Command, config study.Config) error {
	if r.out == "" {
		return nil
	}
	if err := checkNotADataSet(r.out); err != nil {
		return err
	}
	setting, err := config.Setting(cmd.Context())
	if err != nil {
		return err
	}
	r.flags.record(&setting)
	return report.CheckExplanation(cmd.Context(), setting, r.out)
}

func (r *explainRun) print(cmd *cobra.Command, e *explain.Explanation) error {
	if r.asJSON {
		summary, err := report.SummariseExplanation(e)
		if err != nil {
			return err
		}
		return printJSON(cmd, summary)
	}
	text := ""
	if len(e.Corruptions) > 1 {
		for _, model := range e.ByModel() {
			text += model.CorruptionTable().String() + "\n"
		}
	}
	text += e.String()
	if r.out != "" {
		text += "\nthe drawings and the worst images are in " + filepath.Join(r.out, report.ExplanationPage) + "\n"
	}
	return printf(cmd, "%s", text)
}
