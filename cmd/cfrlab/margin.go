package main

import (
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
)

const marginExample = `  cfrlab margin --r 8 --k 2 --b 1.5 --c 0.5 --sigma 0.1 --eps 0.5 --dims 16
  cfrlab margin --r 8 --a 2 --graph pendulum --do angle --b 1.5 --sigma 0.1 --dims 16
  cfrlab margin --model scmvae --lipschitz default --measure
  cfrlab margin --model mine.onnx --measure`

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
var ofModel = []string{"model", "program", "requests", "lipschitz", "measure", "out", "sweep"}

func marginCommand() *cobra.Command {
	var f marginFlags
	cmd := &cobra.Command{
		Use:     "margin",
		Short:   "Certify how large a perturbation a VAE withstands, from constants or a trained model",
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
	flags.StringVar(&f.out, "out", "",
		"folder for margins.json and margins.html, which also vary r, ε and λ₁, and judge claim C7")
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
	err := f.fromModel()
	if errors.Is(err, models.ErrNotCovered) && len(f.programs)+len(f.requests) == 0 {
		return fmt.Errorf("%w; --measure still attacks it", err)
	}
	return err
}

func (f *marginFlags) fromModel() error {
	if f.changed("r") && f.asked.R == 0 || f.asked.Eps == 0 { // which the library would take for its default
		return errors.New("for a model, --r and --eps must be above 0")
	}
	choice, err := f.one(withImages)
	if err != nil {
		return err
	}
	ctx := f.cmd.Context() // which now knows the inputs
	f.asked.Data = choice.config.Data
	f.asked.Measure = f.asked.Measure || f.out != ""
	if f.changed("do") || f.changed("sweep") {
		if f.asked.Dos, err = f.do.interventions(choice); err != nil {
			return err
		}
	}
	switch {
	case choice.outside == nil:
		err = f.asked.Check(ctx, choice.config)
	case f.out != "":
		err = errors.New("--out trains twins and variants of a built-in model: for another, use --measure and --json")
	}
	if err != nil {
		return err
	}
	if f.out != "" {
		return f.survey(choice.config)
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

func (f *marginFlags) survey(c models.Config) error {
	if err := margins.CheckSurvey(c, f.seeds); err != nil {
		return err
	}
	ctx := f.cmd.Context()
	outputs, err := report.PrepareMargins(ctx, f.out,
		c.Data.Info().Key, c.Graph.String(), c.Model, c.Info().Settings, engine.Limit(), c.Seed,
		f.asked.R, f.asked.Eps, f.asked.Images, f.asked.Dos, f.seeds)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(f.out, 0o777); err != nil {
		return err
	}
	m, err := models.Train(ctx, c)
	if err != nil {
		return err
	}
	s, err := margins.Survey(ctx, m, f.asked, f.seeds)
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
	progress.Note(ctx, "the report is %s", filepath.Join(f.out, report.MarginPage))
	return show(f.cmd, f.asJSON, s, filled(s.Table(), s.ConstantTable(), s.Lambda1.Table())...)
}
