package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/lib/guard"
	"cfrlab/lib/report"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

func studyCommand(args []string) *cobra.Command {
	cluster := clusterFlags{args: args}
	var flags studyFlags
	var out string
	var joint []string
	var dry bool
	cmd := &cobra.Command{
		Use: "study --out DIR", Short: "Measure the grid of interventions × corruptions × severities, and judge the papers' claims", Args: arguments(0),
		Example: "  cfrlab study --out results\n  cfrlab study --out results --model scmvae,causalvae,vae --seeds 3 --c 0,0.5 --joint angle+light\n" +
			"  cfrlab study --dataset photos --graph mine.dag --features inception --dry-run",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if out == "" && !dry {
				return errors.New("name a folder for the results with --out DIR")
			}
			config, err := flags.config()
			if err != nil {
				return err
			}
			for _, set := range joint {
				config.Joint = append(config.Joint, strings.Split(set, "+"))
			}
			if dry {
				costs, err := study.Estimate(cmd.Context(), config)
				if err != nil {
					return err
				}
				return show(cmd, false, nil, costs.Table())
			}
			if err := config.Check(); err != nil {
				return err
			}
			var outputs *guard.Guard
			if cluster.leadsToFiles() {
				if outputs, err = prepareStudy(cmd.Context(), config, out); err != nil {
					return err
				}
			}
			if here, err := cluster.run(cmd, &config, out); !here {
				return err
			}
			s, err := study.Run(cmd.Context(), config)
			if err != nil {
				return err
			}
			return finish(cmd, s, outputs, out)
		},
	}
	flags.add(cmd, "models, separated by commas", 1)
	flags.addGraph(cmd)
	cluster.add(cmd)
	addForceFlag(cmd)
	cmd.Flags().StringSliceVar(&joint, "joint", nil, "also set these variables at once, as a+b")
	cmd.Flags().BoolVar(&dry, "dry-run", false, "only estimate the time and the disk that it needs")
	cmd.Flags().StringVar(&out, "out", "", "folder for results.csv, summary.json and report.html")
	return cmd
}

// prepareStudy makes the folder out, after checking that the study may be saved there.
func prepareStudy(ctx context.Context, c study.Config, out string) (*guard.Guard, error) {
	setting, err := c.Setting(ctx)
	if err != nil {
		return nil, err
	}
	outputs, err := report.Prepare(ctx, setting, out)
	if err != nil {
		return nil, err
	}
	return outputs, os.MkdirAll(out, 0o777)
}

func finish(cmd *cobra.Command, s *results.Study, outputs *guard.Guard, out string) error {
	files, err := report.Files(cmd.Context(), s, out)
	if err != nil {
		return err
	}
	if err := outputs.Write(files...); err != nil {
		return err
	}
	tables := filled(s.Table(), s.AgreementTable(), s.TwinTable(), results.ModelTable(s.Cards...), results.QualityTable(s.Cards...), s.ClaimTable())
	if err := show(cmd, false, nil, tables...); err != nil {
		return err
	}
	return printf(cmd, "\nmeasured on the %s backend; the report is %s\n", s.Backend, filepath.Join(out, report.StudyPage))
}
