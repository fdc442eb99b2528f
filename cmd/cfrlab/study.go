package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"cfrlab/lib/answer"
	"cfrlab/lib/backend"
	"cfrlab/lib/models"
	"cfrlab/lib/report"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

const studyExample = `  cfrlab study --out results
  cfrlab study --out results --model scmvae,causalvae,vae --seeds 3 --c 0,0.5 --joint angle+light
  cfrlab study --out results --model scmvae --program mine='python serve.py'
  cfrlab study --out results --model scmvae --variant held='--lipschitz default'
  cfrlab study --out again --from results --images 1000
  cfrlab study --dataset photos --graph mine.dag --features inception --dry-run`

// studyRun is the state of the study command.
type studyRun struct {
	flags   studyFlags
	cluster clusterFlags
	from    rerun
	out     string
	dry     bool
	card    string
}

// studyCommand takes the command line, which each Slurm task runs again.
func studyCommand(args []string) *cobra.Command {
	r := &studyRun{cluster: clusterFlags{args: args}}
	cmd := &cobra.Command{
		Use:     "study --out DIR",
		Short:   "Measure the grid of interventions × corruptions × severities, and judge the papers' claims",
		Example: studyExample,
		Args:    arguments(0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return r.run(cmd) },
	}
	r.flags.add(cmd)
	r.from.add(cmd)
	r.cluster.add(cmd)
	addForceFlag(cmd)
	cmd.Flags().BoolVar(&r.dry, "dry-run", false, "only estimate the time, the disk and a GPU's memory that it needs")
	cmd.Flags().StringVar(&r.card, "card", "", "with --dry-run, say whether it fits this GPU: h100 or t4")
	cmd.Flags().StringVar(&r.out, "out", "", "folder for results.csv, summary.json, report.html, figures and tables")
	addStretchFlag(cmd)
	return cmd
}

func (r *studyRun) run(cmd *cobra.Command) (err error) {
	if r.card != "" && !r.dry {
		return errors.New("--card only says whether a study would fit: add --dry-run")
	}
	if r.out == "" && !r.dry {
		return errors.New("name a folder for the results with --out DIR")
	}
	if err := r.from.apply(&r.flags); err != nil {
		return err
	}
	if r.flags.backend, err = r.cluster.backend(cmd.Context(), r.flags.backend, r.out); err != nil {
		return err
	}
	defer r.flags.close()
	config, err := r.flags.config()
	if err != nil {
		return err
	}
	r.from.checkData(&r.flags, &config)
	if r.dry {
		return r.estimate(cmd, config)
	}
	if err := r.prepare(cmd, config); err != nil {
		return err
	}
	if here, err := r.cluster.run(cmd, config, r.out); !here {
		return err
	}
	s, err := r.measure(cmd, config)
	if err != nil {
		return err
	}
	r.from.checkKeys(cmd, s)
	return r.print(cmd, s)
}

func (r *studyRun) estimate(cmd *cobra.Command, config study.Config) error {
	if len(r.flags.requests) > 0 {
		return errors.New("--dry-run times each model, and cannot time one on another machine: leave out --requests")
	}
	on, err := config.Train.Backend.Resolve()
	if err != nil {
		return err
	}
	if on.OnGPU() || r.card != "" {
		needs, err := study.FootprintOn(cmd.Context(), config, r.card)
		if err != nil {
			return err
		}
		canBeTimed := r.card == "" && backend.HasGPU() && needs.Fits()
		if err := printTables(cmd, needs.Table()); err != nil || !canBeTimed {
			return err
		}
	}
	costs, err := study.Estimate(cmd.Context(), config)
	if err != nil {
		return err
	}
	return printTables(cmd, costs.Table())
}

// setting is what the study's results will record.
func (r *studyRun) setting(cmd *cobra.Command, config study.Config) (results.Setting, error) {
	setting, err := config.Setting(cmd.Context())
	r.flags.record(&setting)
	return setting, err
}

// prepare checks that models on other machines have answered, and that the study may be saved if it has a folder.
func (r *studyRun) prepare(cmd *cobra.Command, config study.Config) error {
	ctx := cmd.Context()
	ask := func(g models.Generator) error { return study.Ask(ctx, config, g) }
	if r.out == "" || !r.cluster.leadsToFiles() {
		return r.flags.prepareRequests(ask)
	}
	setting, err := r.setting(cmd, config)
	if err != nil {
		return err
	}
	if _, err := report.Prepare(ctx, setting, r.out); err != nil {
		return err
	}
	if err := r.flags.prepareRequests(ask); err != nil {
		return err
	}
	return os.MkdirAll(r.out, 0o777)
}

// measure runs the study, and saves it if it has a folder.
func (r *studyRun) measure(cmd *cobra.Command, config study.Config) (*results.Study, error) {
	s, err := study.Run(cmd.Context(), config)
	if err != nil || r.out == "" {
		return s, err
	}
	r.flags.record(&s.Setting)
	return s, report.Write(cmd.Context(), s, r.out)
}

// print follows the order of the report.
func (r *studyRun) print(cmd *cobra.Command, s *results.Study) error {
	found := answer.Of(s)
	if err := printf(cmd, "%s\n", found); err != nil {
		return err
	}
	err := printTables(cmd, filled(
		found.Table(), s.Table(), results.ModelTable(s.Cards...), results.QualityTable(s.Cards...),
		s.AgreementTable(), s.TwinTable(), s.ClaimTable(), s.PartTable())...)
	if err != nil {
		return err
	}
	page := filepath.Join(r.out, report.StudyPage)
	return printf(cmd, "\nmeasured on the %s backend; the report is %s\n", s.Backend, page)
}
