package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/internal/names"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/onnx"
	"cfrlab/lib/program"
)

// modelFlags choose any models: built-in ones, saved folders, ONNX files and programs.
type modelFlags struct {
	trainFlags
	programs, requests []string
	// smoothsOutside says that --smooth also applies to a model that is not trained here, as noise to add.
	smoothsOutside bool

	started []*program.Program
	folders []*program.Requests
}

func (f *modelFlags) add(cmd *cobra.Command, modelUsage string) {
	f.trainFlags.add(cmd, modelUsage+"; a folder from train --out, an .onnx file, or one of")
	f.addGraph(cmd)
	f.addExtrapolate(cmd)
	cmd.Flags().StringArrayVar(&f.programs, "program", nil, "a model that another program runs, as NAME=COMMAND")
	cmd.Flags().StringArrayVar(&f.requests, "requests", nil,
		"a model on another machine, as NAME=DIR: its requests are written to DIR, and its answers read from there")
}

// close ends the programs.
func (f *modelFlags) close() {
	for _, p := range f.started {
		p.Close()
	}
}

// listedModels splits the values of --model at commas, except in the name of a file that is there.
func (f trainFlags) listedModels() (listed []string) {
	for _, value := range f.models {
		if _, err := os.Stat(value); err == nil {
			listed = append(listed, value)
		} else {
			listed = append(listed, strings.Split(value, ",")...)
		}
	}
	return listed
}

func isBuiltin(model string) bool {
	_, err := names.Find("model", model, models.Names())
	return err == nil
}

// split sorts --model into the names of built-in models, and paths. A name wins over a folder of that name.
func (f modelFlags) split() (builtin, paths []string, err error) {
	for _, model := range f.listedModels() {
		_, missing := os.Stat(model)
		switch {
		case isBuiltin(model):
			builtin = append(builtin, model)
		case missing == nil:
			paths = append(paths, model)
		default:
			return nil, nil, fmt.Errorf("unknown model %q: it is not a file or a folder, and the built-in ones are %s",
				model, names.List(models.Names()))
		}
	}
	return builtin, paths, nil
}

// outsideCount is the number of models that are not trained here.
func (f modelFlags) outsideCount(paths []string) int {
	return len(paths) + len(f.programs) + len(f.requests)
}

// refuseTrainingFlags is for a command that trains nothing, where such a flag would be silently ignored.
func (f modelFlags) refuseTrainingFlags() error {
	ignored := func(flag string) bool { return f.changed(flag) && (flag != "smooth" || !f.smoothsOutside) }
	if i := slices.IndexFunc(trainingOnly, ignored); i >= 0 {
		return fmt.Errorf("--%s says how to train, and no model is trained here: leave it out, or add a built-in model",
			trainingOnly[i])
	}
	return nil
}

// openOutside opens the models that are not trained here, for the data of base. Call close afterwards.
func (f *modelFlags) openOutside(base models.Config, paths []string) (all []models.Generator, err error) {
	for _, path := range paths {
		g, err := f.openPath(base, path, nameOf(path, paths))
		if err != nil {
			return nil, err
		}
		all = append(all, g)
	}
	for _, value := range f.programs {
		name, command, err := cutName("program", value, "COMMAND, as in mine='python serve.py'")
		if err != nil {
			return nil, err
		}
		p := program.New(name, command, base.Data)
		f.started = append(f.started, p)
		all = append(all, p)
	}
	for _, value := range f.requests {
		name, dir, err := cutName("requests", value, "DIR, as in mine=requests")
		if err != nil {
			return nil, err
		}
		r := program.Folder(name, dir, base.Data)
		f.folders = append(f.folders, r)
		all = append(all, r)
	}
	return all, nil
}

// cutName splits the value of a flag into a name and the rest.
func cutName(flag, value, form string) (name, rest string, err error) {
	name, rest, _ = strings.Cut(value, "=")
	// A name with a space is most likely the start of a command such as python serve.py --size=64.
	if name == "" || strings.TrimSpace(rest) == "" || strings.Contains(name, " ") {
		return "", "", fmt.Errorf("--%s %q is not NAME=%s", flag, value, form)
	}
	return name, rest, nil
}

// nameOf names a model after its folder or its file. Where that is ambiguous, it is the path as it was typed.
func nameOf(path string, all []string) string {
	short := func(path string) string {
		absolute, _ := filepath.Abs(path) // the file has been found
		if isONNX(path) {
			absolute = strings.TrimSuffix(absolute, filepath.Ext(path))
		}
		return filepath.Base(absolute)
	}
	name := short(path)
	alike := func(other string) bool { return other != path && strings.EqualFold(short(other), name) }
	if isBuiltin(name) || slices.ContainsFunc(all, alike) {
		return path
	}
	return name
}

func isONNX(path string) bool { return strings.EqualFold(filepath.Ext(path), ".onnx") }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (f *modelFlags) openPath(base models.Config, path, name string) (models.Generator, error) {
	switch {
	case isFolder(path):
		return f.openFolder(path, name, base.Data)
	case !isONNX(path):
		return nil, fmt.Errorf("%s is neither a folder from train --out nor an .onnx file: "+
			"export the model to ONNX, or run it with --program", path)
	}
	file := onnx.File{Path: path, Name: name, Data: base.Data, Backend: base.Backend}
	if base.Graph != nil && base.Graph.Len() == len(base.Data.Info().Variables) {
		file.Variables = base.Graph.Names()
	}
	m, err := onnx.Open(f.cmd.Context(), file)
	if err != nil {
		return nil, err
	}
	markInputs(f.cmd, m.Files()...)
	return m, nil
}

// openFolder opens a saved model. set may be nil.
func (f *modelFlags) openFolder(dir, name string, set dataset.Set) (*models.Model, error) {
	markInputs(f.cmd, filepath.Join(dir, models.DescriptionFile), filepath.Join(dir, models.WeightsFile))
	return models.Open(f.cmd.Context(), models.Saved{
		Dir: dir, Name: name, Data: set, Backend: backend.Name(f.backend), Extrapolate: f.extrapolate,
	})
}

// chosen is the one model of a command.
type chosen struct {
	// config has the data set. Unless outside is set, it is also the resolved configuration of the model to train.
	config  models.Config
	outside models.Generator
}

// dataNeed is what a command needs of the data set. A saved model holds its description.
type dataNeed int

const (
	onlyDescription dataNeed = iota
	withImages
)

// one returns the only model that the flags name. It trains nothing. Call close afterwards.
func (f *modelFlags) one(need dataNeed) (c chosen, err error) {
	builtin, paths, err := f.split()
	if err != nil {
		return c, err
	}
	outside := f.outsideCount(paths)
	if count := len(builtin) + outside; count > 1 {
		return c, errOneModel(f.cmd, count)
	}
	if outside == 0 {
		c.config, err = f.training()
		return c, err
	}
	if err := f.refuseTrainingFlags(); err != nil {
		return c, err
	}
	if len(paths) == 1 && isFolder(paths[0]) && need == onlyDescription && !f.changed("dataset") {
		m, err := f.openFolder(paths[0], nameOf(paths[0], paths), nil)
		if err != nil {
			return c, err
		}
		return chosen{config: m.Config, outside: m}, nil
	}
	if c.config, err = f.base(); err != nil {
		return c, err
	}
	all, err := f.openOutside(c.config, paths)
	if err != nil {
		return c, err
	}
	c.outside = all[0]
	return c, nil
}

// check returns what is wrong with interventions on the model.
func (c chosen) check(dos ...dataset.Do) error {
	if m, saved := c.outside.(*models.Model); saved {
		return m.Config.Check(dos...)
	}
	return c.config.Check(dos...) // which takes any other outside model to have do
}

// model returns the model, and trains it if need be.
func (c chosen) model(cmd *cobra.Command) (models.Generator, error) {
	if c.outside != nil {
		return c.outside, nil
	}
	return models.Train(cmd.Context(), c.config)
}

// prepareRequests writes the requests of each model on another machine. It fails unless all have been answered.
// ask puts to a model all that the command will.
func (f *modelFlags) prepareRequests(ask func(models.Generator) error) error {
	var unanswered []error
	for _, r := range f.folders {
		unanswered = append(unanswered, r.Prepare(f.cmd.Context(), ask))
	}
	return errors.Join(unanswered...)
}
