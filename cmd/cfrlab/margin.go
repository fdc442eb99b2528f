package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"cfrlab/datasets/graphs"
	"cfrlab/internal/margins"
	"cfrlab/lib/ers"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/progress"
	"cfrlab/lib/report"
	"cfrlab/lib/study"
	"cfrlab/lib/table"
)

type marginFlags struct {
	trainFlags
	do                      doFlags
	constants               margin.Constants
	a, gamma1, gamma2, mask float64
	delta                   float64
	asked                   study.MarginConfig
	seeds                   int
	out                     string
	asJSON                  bool
}

func marginCommand() *cobra.Command {
	var f marginFlags
	cmd := &cobra.Command{
		Use: "margin", Short: "Certify how large a perturbation a VAE withstands, from constants or a trained model", Args: arguments(0),
		Example: "  cfrlab margin --r 8 --k 2 --b 1.5 --c 0.5 --sigma 0.1 --eps 0.5 --dims 16\n" +
			"  cfrlab margin --r 8 --a 2 --graph pendulum --do angle --b 1.5 --sigma 0.1 --dims 16\n" +
			"  cfrlab margin --model scmvae --lipschitz default --measure",
		RunE: func(*cobra.Command, []string) error {
			ofConstants, ofModel := []string{"k", "a", "gamma1", "gamma2", "mask", "b", "c", "sigma", "dims", "delta"}, []string{"model", "lipschitz", "measure", "out"}
			constant, trained := slices.IndexFunc(ofConstants, f.changed), slices.IndexFunc(ofModel, f.changed)
			switch {
			case trained < 0:
				return f.fromConstants()
			case constant >= 0:
				return fmt.Errorf("--%s gives a constant, and --%s works from a trained model, which has its own: to choose those, use --lipschitz", ofConstants[constant], ofModel[trained])
			}
			return f.fromModel()
		},
	}
	f.add(cmd, "model to certify")
	addForceFlag(cmd)
	flags := cmd.Flags()
	flags.Float64Var(&f.asked.R, "r", 0, "how far the output may move (for a model, default half the distance between two test images)")
	flags.Float64Var(&f.asked.Eps, "eps", 0.5, "probability with which it must stay within r")
	flags.Float64Var(&f.constants.K, "k", 0, "Lipschitz constant from η to the image; or give --a")
	flags.Float64Var(&f.a, "a", 0, "Lipschitz constant of the decoder, which with --graph and the next three makes k")
	flags.Float64Var(&f.gamma1, "gamma1", 1, "Lipschitz constant of π₁")
	flags.Float64Var(&f.gamma2, "gamma2", 1, "Lipschitz constant of π₂")
	flags.Float64Var(&f.mask, "mask", 1, "Lipschitz constant of the mask layer")
	flags.Float64Var(&f.constants.B, "b", 0, "Lipschitz constant of the encoder's mean")
	flags.Float64Var(&f.constants.C, "c", 0, "Lipschitz constant of its standard deviation; 0 is a fixed σ, and gives the global margin")
	flags.Float64Var(&f.constants.S, "sigma", 0, "‖σ(x)‖₂")
	flags.IntVar(&f.constants.Dims, "dims", 0, "dimensions of the latent")
	flags.Float64Var(&f.delta, "delta", 0, "also bound the probability under a perturbation of this norm")
	flags.StringVar(&f.graph, "graph", "", "graph file or built-in name: the model's, or the one whose λ₁ multiplies --a")
	flags.StringSliceVar(&f.do.settings, "do", nil, "the intervention, as name=c; from constants, the name will do")
	flags.BoolVar(&f.asked.Measure, "measure", false, "also measure the model's margins by attack")
	flags.IntVar(&f.asked.Images, "images", 0, "number of test images (default 100)")
	flags.StringVar(&f.out, "out", "", "folder for margins.json and margins.html, which also vary r, ε and λ₁, and judge claim C7")
	flags.IntVar(&f.seeds, "seeds", 3, "number of seeds for claim C7")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	return cmd
}

func (f marginFlags) fromConstants() (err error) {
	for _, needed := range []string{"r", "b", "sigma", "dims"} {
		if !f.changed(needed) {
			return fmt.Errorf("give --%s: a margin needs --r, --k, --b, --sigma and --dims, or else a --model", needed)
		}
	}
	if f.constants.K, err = f.k(); err != nil {
		return err
	}
	var answer struct {
		margin.Certificate
		K           float64  `json:"k"`
		Global      bool     `json:"global"`
		Probability *float64 `json:"probability,omitempty"`
	}
	demand := margin.Demand{R: f.asked.R, Eps: f.asked.Eps}
	if answer.Certificate, err = f.constants.Certify(demand); err != nil {
		return err
	}
	answer.K, answer.Global = f.constants.K, f.constants.C == 0
	t := table.Table{Header: []string{"k", "m1", "m2", "margin"}, Rows: [][]string{{}}}
	values := []float64{answer.K, answer.M1, answer.M2, answer.Margin}
	if f.changed("delta") {
		if !(f.delta >= 0 && f.delta < 1e100) {
			return fmt.Errorf("--delta is %v: it must be a norm, 0 or above", f.delta)
		}
		answer.Probability = new(f.constants.Probability(demand.R, f.delta))
		t.Header, values = append(t.Header, "probability at least"), append(values, *answer.Probability)
	}
	for _, value := range values {
		t.Rows[0] = append(t.Rows[0], fmt.Sprintf("%.7g", value))
	}
	return show(f.cmd, f.asJSON, answer, t)
}

// k is the flag's, or else the product of its parts.
func (f marginFlags) k() (float64, error) {
	parts := slices.ContainsFunc([]string{"a", "gamma1", "gamma2", "mask", "graph", "do"}, f.changed)
	switch {
	case f.changed("k") && !parts:
		return f.constants.K, nil
	case f.changed("k") || !f.changed("a"):
		return 0, errors.New("give either --k, or --a with any of --graph, --do, --gamma1, --gamma2 and --mask")
	case min(f.a, f.gamma1, f.gamma2, f.mask) < 0:
		return 0, errors.New("a Lipschitz constant cannot be below 0")
	case f.graph == "" && f.changed("do"):
		return 0, errors.New("--do needs a --graph")
	case f.graph == "":
		return margin.Extended(f.a, f.gamma1, f.gamma2, 1, f.mask), nil
	}
	g, err := graphs.Open(f.graph)
	if err != nil {
		return 0, err
	}
	scores, err := ers.FirstOrder(g)
	if err != nil {
		return 0, err
	}
	gain := scores.Lambda1
	if f.changed("do") {
		joint, err := scores.Joint(f.do.variables()...)
		if gain = joint.Gain; err != nil {
			return 0, err
		}
	}
	return margin.Extended(f.a, f.gamma1, f.gamma2, gain, f.mask), nil
}

func (f marginFlags) fromModel() error {
	training, err := f.config()
	if err != nil {
		return err
	}
	ctx := f.cmd.Context() // which now knows the inputs
	training, err = training.Resolve()
	if err == nil && f.changed("do") {
		f.asked.Dos, err = f.do.interventions(training)
	}
	if err == nil && (f.changed("r") && f.asked.R == 0 || f.asked.Eps == 0) { // to the library, 0 is the default
		err = errors.New("for a model, --r and --eps must be above 0")
	}
	f.asked.Measure = f.asked.Measure || f.out != ""
	if err == nil {
		err = f.check(training)
	}
	if err != nil {
		return err
	}
	if f.out != "" {
		return f.survey(training)
	}
	m, err := models.Train(ctx, training)
	if err != nil {
		return err
	}
	r, err := study.Margins(ctx, m, f.asked)
	if err != nil {
		return err
	}
	return show(f.cmd, f.asJSON, r, filled(r.Table(), r.ConstantTable())...)
}

func (f marginFlags) check(training models.Config) error {
	err := f.asked.Check(f.cmd.Context(), training)
	if errors.Is(err, models.ErrNotCovered) {
		return fmt.Errorf("%w; --measure still attacks it", err)
	}
	return err
}

// maxSurveySeeds limits --seeds. Each seed trains a model for every λ₁ of the survey.
const maxSurveySeeds = 1000

func (f marginFlags) survey(c models.Config) error {
	if f.seeds < 1 || f.seeds > maxSurveySeeds {
		return fmt.Errorf("--seeds must be from 1 to %d, not %d", maxSurveySeeds, f.seeds)
	}
	ctx := f.cmd.Context()
	outputs, err := report.PrepareMargins(ctx, f.out,
		c.Data.Info().Key, c.Graph.String(),
		c.Model, c.Profile, c.Layer, c.Edges, c.Steps, stepLimit(), c.Batch, c.Free, c.Lipschitz, c.Seed,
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
