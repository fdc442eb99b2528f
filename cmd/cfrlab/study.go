package main

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"cfrlab/lib/report"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

func studyCommand() *cobra.Command {
	var flags studyFlags
	var out string
	cmd := &cobra.Command{
		Use: "study --out DIR", Short: "Measure the grid of interventions × corruptions × severities", Args: arguments(0),
		Example: "  cfrlab study --out results\n  cfrlab study --out results --model scmvae,causalvae --seeds 3",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if out == "" {
				return errors.New("name a folder for the results with --out DIR")
			}
			config, err := flags.config(cmd, out)
			if err != nil {
				return err
			}
			s, err := study.Run(cmd.Context(), config)
			if err != nil {
				return err
			}
			if err := report.Write(cmd.Context(), s, out); err != nil {
				return err
			}
			return printf(cmd, "%v\n%v\n%v\nmeasured on the %s backend; the report is %s\n",
				s.Table(), results.ModelTable(s.Cards...), results.QualityTable(s.Cards...), s.Backend, filepath.Join(out, "report.html"))
		},
	}
	flags.add(cmd, "models, separated by commas", 1)
	flags.addGraph(cmd)
	cmd.Flags().StringVar(&out, "out", "", "folder for results.csv, summary.json and report.html")
	return cmd
}
