package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cfrlab/internal/names"
	"cfrlab/lib/compare"
	"cfrlab/lib/progress"
	"cfrlab/lib/report"
	"cfrlab/lib/results"
)

const compareExample = `  cfrlab compare scmvae causalvae --seeds 3
  cfrlab compare mine.onnx scmvae --program theirs='python serve.py' --out results
  cfrlab compare scmvae --variant held='--lipschitz default'
  cfrlab compare scmvae --variant hardened='--augment generic'
  cfrlab compare results
  cfrlab compare before:scmvae after:scmvae`

// outputFlags are the only flags that a comparison of saved studies takes.
var outputFlags = []string{"json", "out", "force"}

// compareRun is the state of the compare command.
type compareRun struct {
	studyRun
	asJSON bool
}

func compareCommand() *cobra.Command {
	r := &compareRun{}
	cmd := &cobra.Command{
		Use:   "compare A B...",
		Short: "Say which of some models is the more robust, by paired ratios of their distances",
		Long: "Say which of some models is the more robust, by paired ratios of their distances.\n\n" +
			"Name models, which are measured in one study, or else the folders of finished studies.\n" +
			"FOLDER:MODEL picks one model of a study.",
		Example: compareExample,
		RunE:    r.run,
	}
	r.flags.add(cmd)
	addForceFlag(cmd)
	cmd.Flags().BoolVar(&r.asJSON, "json", false, "print JSON")
	cmd.Flags().StringVar(&r.out, "out", "",
		"folder for comparison.json, comparison.html, figures and tables, and for the study if one is run")
	return cmd
}

func (r *compareRun) run(cmd *cobra.Command, args []string) error {
	c, err := r.compare(cmd, args)
	if err != nil {
		return err
	}
	if r.out != "" {
		if err := report.WriteComparison(cmd.Context(), c, r.out); err != nil {
			return err
		}
		progress.Notice(cmd.Context(), "the report is %s", filepath.Join(r.out, report.ComparisonPage))
	}
	if r.asJSON {
		return printJSON(cmd, c)
	}
	return printf(cmd, "%s", c)
}

func (r *compareRun) compare(cmd *cobra.Command, args []string) (*compare.Comparison, error) {
	var studies []studyArgument
	var models []string
	for _, arg := range args {
		named, isStudy := findStudy(arg)
		switch {
		case isStudy && isBuiltin(arg):
			progress.Notice(cmd.Context(), "%s is the built-in model; for the study in that folder, write ./%[1]s", arg)
			models = append(models, arg)
		case isStudy:
			studies = append(studies, named)
		default:
			models = append(models, arg)
		}
	}
	if len(studies) == 0 {
		return r.compareModels(cmd, models)
	}
	if len(models) > 0 {
		return nil, errNotAStudy(models[0], studies[0].folder)
	}
	return compareStudies(cmd, studies)
}

func errNotAStudy(arg, folder string) error {
	if _, err := os.Stat(arg); err != nil && !isBuiltin(arg) {
		return fmt.Errorf("there is no study %s: name a folder with a %s, or FOLDER:MODEL", arg, results.SummaryFile)
	}
	return fmt.Errorf("%s is a study and %s is not. If it is a model, measure it alike first, and compare the two "+
		"folders: cfrlab study --from %[1]s --model %[2]s --out NEW", folder, arg)
}

// studyArgument is a study's folder, and the model that is picked from it, if one is.
type studyArgument struct{ folder, model string }

// findStudy reads an argument as FOLDER, FOLDER/summary.json, or either of them with :MODEL after it.
func findStudy(arg string) (named studyArgument, found bool) {
	for end := len(arg); end > 0; end = strings.LastIndex(arg[:end], ":") {
		folder := filepath.Clean(arg[:end])
		if filepath.Base(folder) == results.SummaryFile {
			folder = filepath.Dir(folder)
		}
		if info, err := os.Stat(filepath.Join(folder, results.SummaryFile)); err == nil && info.Mode().IsRegular() {
			return studyArgument{folder: folder, model: strings.TrimPrefix(arg[end:], ":")}, true
		}
	}
	return studyArgument{}, false
}

func compareStudies(cmd *cobra.Command, named []studyArgument) (*compare.Comparison, error) {
	var ignored []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(outputFlags, flag.Name) {
			ignored = append(ignored, flag.Name)
		}
	})
	if len(ignored) > 0 {
		return nil, fmt.Errorf("--%s says how to measure, and these studies are measured already: "+
			"leave it out, or give it to cfrlab study --from %s --out NEW", ignored[0], named[0].folder)
	}
	opened := map[string]*results.Study{}
	var entries []compare.Entry
	for _, arg := range named {
		if opened[arg.folder] == nil {
			s, err := results.Read(cmd.Context(), os.DirFS(arg.folder))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", arg.folder, err)
			}
			opened[arg.folder] = s
		}
		s := opened[arg.folder]
		models := s.Models
		if arg.model != "" {
			models = []string{arg.model}
		}
		for _, model := range models {
			entries = append(entries, compare.Entry{Study: s, Model: model, Folder: hideHome(arg.folder)})
		}
	}
	return compare.Entries(entries...)
}

// compareModels runs one study of the models in the arguments and in the flags.
func (r *compareRun) compareModels(cmd *cobra.Command, args []string) (*compare.Comparison, error) {
	if err := setFlag(cmd.Flags().Lookup("model"), slices.Concat(args, r.flags.models)); err != nil {
		return nil, err
	}
	defer r.flags.close()
	config, err := r.flags.config()
	if err != nil {
		return nil, err
	}
	setting, err := r.setting(cmd, config)
	if err != nil {
		return nil, err
	}
	if len(setting.Models) < 2 {
		return nil, fmt.Errorf("compare needs two models or more, or a study that has them; usage: %s", cmd.UseLine())
	}
	if r.out != "" {
		if err := report.PrepareComparison(cmd.Context(), setting, r.out); err != nil {
			return nil, err
		}
	}
	if err := r.prepare(cmd, config); err != nil {
		return nil, err
	}
	s, err := r.measure(cmd, config)
	if err != nil {
		return nil, err
	}
	return compare.Models(s, r.inOrderGiven(s.Models)...)
}

// inOrderGiven puts first the models that were named as arguments, in their order. A study has built-in ones first.
func (r *compareRun) inOrderGiven(measured []string) (ordered []string) {
	_, paths, _ := r.flags.split() // it has succeeded once
	wanted := eachOf(r.flags.listedModels(), func(model string) string {
		if isBuiltin(model) {
			return model
		}
		return nameOf(model, paths)
	})
	for _, name := range slices.Concat(wanted, measured) {
		if i, err := names.Find("model", name, measured); err == nil && !slices.Contains(ordered, measured[i]) {
			ordered = append(ordered, measured[i])
		}
	}
	return ordered
}
