package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/grid"
	"cfrlab/internal/names"
	"cfrlab/internal/quality"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/metric"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
)

// maxSeeds limits a study. Each seed trains every model.
const maxSeeds = 1000

// Config says what to measure. Only Train.Data is required.
type Config struct {
	// Train has the data and the graph, and says how models are trained.
	Train models.Config
	// Models names built-in models, which are trained as Train says. A study that lists no model at all,
	// here or in Variants or Own, has the one that Train describes.
	Models []string
	// Variants are further models to train. Each is Train with the fields that are set here, and needs a Name
	// unless its Model tells it from the others. A [models.Network] of your own can be one.
	Variants []models.Config
	// Own are models that need no training, such as those of [models.FromFunc].
	Own []models.Generator

	Seeds       int                // how many, counting up from Train.Seed; by default 1
	Features    features.Extractor // by default the built-in one that Extractor names
	Extractor   features.Choice    // by default features.DefaultFor; in the paper profile, inception-tuned
	Metric      metric.Metric      // by default the Fréchet distance
	Images      int                // test images; by default 500, and all in the paper profile
	C           []float64          // what each variable but a category is set to; by default the data set's c
	Joint       [][]string         // sets of variables that are also set at once
	Corruptions []corrupt.Kind     // by default the papers' 16
	Severities  []int              // by default all five
}

// Check returns what is wrong with c, without training.
func (c Config) Check() error {
	_, err := c.Plan(context.Background())
	return err
}

// Plan checks c and fills in its defaults. It trains nothing.
func (c Config) Plan(ctx context.Context) (p grid.Plan, err error) {
	if c.Train.Data, err = dataset.Validate(ctx, c.Train.Data); err != nil {
		return p, err
	}
	// The data, the graph, the backend and the profile are resolved as for the default model.
	base := models.Config{Data: c.Train.Data, Graph: c.Train.Graph, Backend: c.Train.Backend, Profile: c.Train.Profile}
	if base, err = base.Resolve(); err != nil {
		return p, err
	}
	p = grid.Plan{Data: base.Data, Graph: base.Graph, Backend: base.Backend, Own: c.Own}
	steps := []func(*grid.Plan, models.Defaults) error{
		c.planSeeds, c.planCorruptions, c.planModels, c.planMeasure, c.planValues, c.planInterventions,
	}
	for _, step := range steps {
		if err := step(&p, base.Profile.Defaults()); err != nil {
			return p, err
		}
	}
	return p, nil
}

func (c Config) planSeeds(p *grid.Plan, _ models.Defaults) error {
	if c.Seeds < 0 || c.Seeds > maxSeeds {
		return fmt.Errorf("a study takes from 1 to the limit of %d seeds, not %d", maxSeeds, c.Seeds)
	}
	for k := range max(1, c.Seeds) {
		p.Seeds = append(p.Seeds, c.Train.Seed+int64(k))
	}
	return nil
}

func (c Config) planCorruptions(p *grid.Plan, _ models.Defaults) (err error) {
	p.Corruptions = c.Corruptions
	if len(p.Corruptions) == 0 {
		p.Corruptions = corrupt.Papers()
	}
	if name, found := repeated(corrupt.Names(p.Corruptions)); found {
		return fmt.Errorf("two of the corruptions have the same name, %q", name)
	}
	p.Severities, err = corrupt.CheckSeverities(c.Severities...)
	return err
}

// repeated finds a name that is in a list twice, in any letter case.
func repeated(list []string) (name string, found bool) {
	for i, name := range list {
		if slices.ContainsFunc(list[:i], func(other string) bool { return strings.EqualFold(name, other) }) {
			return name, true
		}
	}
	return "", false
}

func (c Config) planMeasure(p *grid.Plan, defaults models.Defaults) (err error) {
	if c.Features != nil && c.Extractor != (features.Choice{}) {
		return errors.New("a study has one extractor: set Features or Extractor, not both")
	}
	p.Features = c.Features
	c.Extractor.Name = cmp.Or(c.Extractor.Name, defaultFeatures(p.Data.Info(), defaults))
	if p.Extractor, err = c.Extractor.Resolve(); err != nil {
		return err
	}
	if p.Metric, err = c.Metric.Resolve(); err != nil {
		return err
	}
	available := len(dataset.Select(p.Data, dataset.Test, defaults.Images))
	if p.Items, err = quality.TestItems(p.Data, cmp.Or(c.Images, available)); err != nil {
		return err
	}
	p.Subjects = grid.Subjects(p.Data, p.Items)
	return nil
}

// defaultFeatures names the extractor that suits the data, unless the profile has a pretrained one.
func defaultFeatures(info dataset.Info, defaults models.Defaults) string {
	if defaults.Features == "" || defaults.Features == "tuned" {
		return features.DefaultFor(info).Name
	}
	return defaults.Features
}

func (c Config) planValues(p *grid.Plan, _ models.Defaults) error {
	info := p.Data.Info()
	p.C = c.C
	if len(p.C) == 0 {
		p.C = []float64{info.DefaultC()}
	}
	takingC := variablesSetToC(info)
	if takingC == nil {
		if len(p.C) > 1 || p.C[0] != info.DefaultC() {
			return fmt.Errorf("c would set no variable: those of %s are all categories, "+
				"and a study sets them to each of their values", info.Name)
		}
		return nil
	}
	for k, value := range p.C {
		if _, err := (dataset.Do{takingC[0]: value}).Resolve(info); err != nil {
			return err
		}
		if slices.Contains(p.C[:k], value) {
			return fmt.Errorf("c = %v is there twice", value)
		}
	}
	if c.Train.Extrapolate {
		return nil
	}
	return checkRanges(*p)
}

// variablesSetToC lists the variables that are not categories.
func variablesSetToC(info dataset.Info) (variables []string) {
	for _, v := range info.Variables {
		if !v.IsCategory() {
			variables = append(variables, v.Name)
		}
	}
	return variables
}

// checkRanges refuses a value of c that lies far outside the labels of any variable.
func checkRanges(p grid.Plan) error {
	if !intervenes(p) {
		return nil
	}
	info, ranges := p.Data.Info(), dataset.RangesOf(p.Data)
	for _, value := range p.C {
		for _, name := range variablesSetToC(info) {
			if err := ranges.Check(info, dataset.Do{name: value}); err != nil {
				return err
			}
		}
	}
	return nil
}

// intervenes reports whether do is defined for any of the models.
func intervenes(p grid.Plan) bool {
	return slices.ContainsFunc(p.Infos(), func(info models.Info) bool { return !info.NoDo })
}

// planInterventions lists each variable alone, and then the joint interventions.
func (c Config) planInterventions(p *grid.Plan, _ models.Defaults) error {
	known := p.Data.Info().Names()
	p.Interventions = slices.Collect(slices.Chunk(known, 1))
	for _, asked := range c.Joint {
		var numbers []int
		for _, name := range asked {
			v, err := names.Find("variable", name, known)
			if err != nil {
				return err
			}
			numbers = append(numbers, v)
		}
		var variables []string
		for _, v := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
			variables = append(variables, known[v])
		}
		if len(variables) < 2 {
			return fmt.Errorf("a joint intervention needs two variables or more, not %q", results.Joint(asked...))
		}
		p.Interventions = append(p.Interventions, variables)
	}
	var taken []string
	for _, variables := range p.Interventions {
		name := results.Joint(variables...)
		if name == results.None {
			return fmt.Errorf("rename the variable %q: in results that means no intervention", name)
		}
		if slices.Contains(taken, name) {
			return fmt.Errorf("two interventions are named %q", name)
		}
		taken = append(taken, name)
	}
	return p.Outline().CheckCases()
}
