package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/lib/corrupt"
	"cfrlab/lib/features"
	"cfrlab/lib/frechet"
	"cfrlab/lib/report"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

func studyCommand() *cobra.Command {
	var flags trainFlags
	var grid corruptionFlags
	var config study.Config
	var out, extractor string
	cmd := &cobra.Command{
		Use: "study --out DIR", Short: "Measure the grid of interventions × corruptions × severities", Args: arguments(0),
		Example: "  cfrlab study --out results\n  cfrlab study --out results --model scmvae,causalvae --seeds 3",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			switch {
			case out == "":
				return errors.New("name a folder for the results with --out DIR")
			case config.Seeds < 1:
				return fmt.Errorf("--seeds must be at least 1, not %d", config.Seeds)
			case cmd.Flags().Changed("images") && config.Images < 2:
				return frechet.TooFew(config.Images)
			}
			if config.Train, err = flags.config(); err != nil {
				return err
			}
			if config.Corruptions, err = corrupt.Named(grid.kinds...); err != nil {
				return err
			}
			config.Models, config.Severities = strings.Split(flags.model, ","), grid.severities
			// Find mistakes now, not after minutes of training.
			if err := config.Check(); err != nil {
				return err
			}
			if err := os.MkdirAll(out, 0o777); err != nil {
				return err
			}
			if cmd.Flags().Changed("features") {
				if config.Features, err = features.Open(cmd.Context(), extractor, config.Train.Data, config.Train.Backend); err != nil {
					return err
				}
			}
			s, err := study.Run(cmd.Context(), config)
			if err != nil {
				return err
			}
			if err := report.Write(cmd.Context(), s, out); err != nil {
				return err
			}
			return printf(cmd, "%v\n%v\nmeasured on the %s backend; the report is %s\n",
				s.Table(), results.QualityTable(s.Cards...), s.Backend, filepath.Join(out, "report.html"))
		},
	}
	flags.add(cmd, "models, separated by commas")
	grid.add(cmd)
	cmd.Flags().StringVar(&out, "out", "", "folder for results.csv, summary.json and report.html")
	cmd.Flags().StringVar(&extractor, "features", "tuned", "feature extractor: "+strings.Join(features.Names(), ", "))
	cmd.Flags().IntVar(&config.Seeds, "seeds", 1, "number of seeds, counting up from --seed")
	cmd.Flags().IntVar(&config.Images, "images", 0, "number of test images (default 500)")
	cmd.Flags().Float64Var(&config.C, "c", 0, "value that each variable is set to, in normalised units")
	return cmd
}
