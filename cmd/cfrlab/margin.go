package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"cfrlab/internal/engine"
	"cfrlab/internal/margins"
	"cfrlab/lib/models"
	"cfrlab/lib/progress"
	"cfrlab/lib/report"
	"cfrlab/lib/results"
)

const marginExample = `  cfrlab margin --r 8 --k 2 --b 1.5 --c 0.5 --sigma 0.1 --eps 0.5 --dims 16
  cfrlab margin --r 8 --a 2 --graph pendulum --do angle --b 1.5 --sigma 0.1 --dims 16
  cfrlab margin --model scmvae --lipschitz default --measure
  cfrlab margin --model scmvae --smooth 1 --measure
  cfrlab margin --model mine.onnx --smooth 0.5 --out margins`

// marginFlags are those of both ways to a margin: from constants, and from a model.
type marginFlags struct {
	modelFlags
	constants constantFlags
	do        doFlags
	asked     margins.Config
	seeds     int
	out       string
	asJSON    bool
}

// ofModel lists the flags that ask for the margin of a model.
var ofModel = []string{
	"model", "program", "requests", "dataset", "profile", "lipschitz", "smooth", "augment", "pairs", "confidence",
	"images", "measure", "out", "sweep",
}

func marginCommand() *cobra.Command {
	var f marginFlags
	cmd := &cobra.Command{
		Use:     "margin",
		Short:   "Certify how large a perturbation a model withstands, from constants or a trained model",
		Example: marginExample,
		Args:    arguments(0),
		RunE:    func(*cobra.Command, []string) error { return f.run() },
	}
	f.add(cmd, "model to certify")
	f.constants.add(cmd)
	addForceFlag(cmd)
	flags := cmd.Flags()
	flags.Lookup("graph").Usage = "graph file or built-in name: the model's, or the one whose λ₁ multiplies --a"
	flags.Float64Var(&f.asked.R, "r", 0,
		"how far the output may move (for a model, default half the distance between two test images)")
	flags.Float64Var(&f.asked.Eps, "eps", 0.5, "probability with which it must stay within r")
	flags.StringSliceVar(&f.do.settings, "do", nil,
		"the intervention, as name=c or name=word; from constants, the name will do")
	flags.StringVar(&f.do.sweep, "sweep", "", "for a model, several interventions: "+sweepForms)
	flags.BoolVar(&f.do.raw, "raw", false, "take the values of --do in the labels' own units, not normalised ones")
	flags.BoolVar(&f.asked.Measure, "measure", false, "also measure the model's margins by attack")
	flags.IntVar(&f.asked.Images, "images", 0, "number of test images (default 100)")
	flags.Lookup("smooth").Usage = "certify by sampling, with noise of this deviation on the input; " +
		"a built-in model is also trained with it"
	flags.IntVar(&f.asked.Pairs, "pairs", 0, "with --smooth, pairs of noisy runs for each image (default 500)")
	flags.Float64Var(&f.asked.Confidence, "confidence", 0,
		"with --smooth, the confidence of each image's certificate (default 0.999)")
	flags.StringVar(&f.out, "out", "",
		"folder for margins.json and margins.html, which also vary r and ε, and for a built-in model λ₁ (claim C7)")
	flags.IntVar(&f.seeds, "seeds", 3, "number of seeds for claim C7")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	return cmd
}

func (f *marginFlags) run() error {
	modelFlag := slices.IndexFunc(ofModel, f.changed)
	if modelFlag < 0 {
		return f.fromConstants()
	}
	if constantFlag := slices.IndexFunc(ofConstants, f.changed); constantFlag >= 0 {
		return fmt.Errorf("--%s gives a constant, and --%s works from a trained model, which has its own: "+
			"to choose those, use --lipschitz", ofConstants[constantFlag], ofModel[modelFlag])
	}
	defer f.close()
	return f.fromModel()
}

// checkModelFlags refuses what the library would take for its default, and a model that cannot answer so much.
func (f *marginFlags) checkModelFlags() error {
	switch {
	case f.changed("r") && f.asked.R == 0 || f.asked.Eps == 0:
		return errors.New("for a model, --r and --eps must be above 0")
	case f.changed("pairs") && f.asked.Pairs == 0 || f.changed("confidence") && f.asked.Confidence == 0:
		return errors.New("--pairs and --confidence must be above 0")
	case len(f.requests) > 0:
		return errors.New("a margin takes too many runs for --requests: use --program, or export the model to ONNX")
	}
	return margins.CheckSeeds(f.seeds)
}

func (f *marginFlags) fromModel() error {
	if err := f.checkModelFlags(); err != nil {
		return err
	}
	f.smoothsOutside = true
	choice, err := f.one(withImages)
	if err != nil {
		return err
	}
	ctx := f.cmd.Context() // which now knows the inputs
	f.asked.Data = choice.config.Data
	f.asked.Smooth = f.network.smooth
	f.asked.Seed = f.seed
	f.asked.Measure = f.asked.Measure || f.attacksUnasked(choice)
	if f.changed("do") || f.changed("sweep") {
		if f.asked.Dos, err = f.do.interventions(choice); err != nil {
			return err
		}
	}
	if choice.outside == nil {
		err = f.asked.Check(ctx, choice.config)
	} else {
		err = choice.check(f.asked.Dos...)
	}
	if err != nil {
		return err
	}
	if f.out != "" {
		return f.survey(choice)
	}
	m, err := choice.model(f.cmd)
	if err != nil {
		return err
	}
	r, err := margins.Find(ctx, m, f.asked)
	if err != nil {
		return err
	}
	return show(f.cmd, f.asJSON, r, filled(r.Table(), r.ConstantTable())...)
}

// attacksUnasked reports whether a model is attacked without --measure. One that has gradients is attacked
// for --out, and if it can have no certificate.
func (f *marginFlags) attacksUnasked(c chosen) bool {
	var noGradient, noBound error
	sigma := f.asked.Smooth
	if c.outside == nil {
		noGradient = c.config.Attackable()
		noBound = c.config.Covered()
	} else {
		_, noGradient = models.ComputationOf(c.outside)
		noBound = models.Covered(c.outside)
		sigma = cmp.Or(sigma, c.outside.Info().Smooth)
	}
	return noGradient == nil && (f.out != "" || noBound != nil && sigma == 0)
}

// surveySettings is all that tells one survey from another.
func (f *marginFlags) surveySettings(choice chosen) []any {
	c, asked := choice.config, f.asked
	var settings []any
	if choice.outside == nil {
		settings = []any{c.Data.Info().Key, c.Graph.String(), c.Model, c.Info().Settings, engine.Limit(), c.Seed}
	} else {
		info := choice.outside.Info()
		settings = []any{c.Data.Info().Key, info.Name, info.Key, f.programs, c.Seed}
	}
	settings = append(settings, asked.R, asked.Eps, asked.Images, asked.Dos, f.seeds)
	if asked.Smooth != 0 || asked.Pairs != 0 || asked.Confidence != 0 {
		settings = append(settings, asked.Smooth, asked.Pairs, asked.Confidence)
	}
	return settings
}

func (f *marginFlags) survey(choice chosen) error {
	ctx := f.cmd.Context()
	outputs, err := report.PrepareMargins(ctx, f.out, f.surveySettings(choice)...)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(f.out, 0o777); err != nil {
		return err
	}
	m, err := choice.model(f.cmd)
	if err != nil {
		return err
	}
	var s *results.MarginSurvey
	if choice.outside == nil {
		s, err = margins.SurveyBuiltin(ctx, m.(*models.Model), f.asked, f.seeds)
	} else {
		s, err = margins.Survey(ctx, m, f.asked)
	}
	if err != nil {
		return err
	}
	files, err := report.MarginFiles(ctx, s, f.out)
	if err != nil {
		return err
	}
	if err := outputs.Write(files...); err != nil {
		return err
	}
	if s.NoLambda1 != "" {
		progress.Note(ctx, "claim C7 is not tested: %s", s.NoLambda1)
	}
	progress.Note(ctx, "the report is %s", filepath.Join(f.out, report.MarginPage))
	return show(f.cmd, f.asJSON, s, filled(s.Table(), s.ConstantTable(), s.Lambda1Table())...)
}
