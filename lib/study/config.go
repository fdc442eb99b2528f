package study

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cfrlab/internal/names"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/frechet"
	"cfrlab/lib/metric"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
)

// DefaultImages is the number of test images in the quick profile.
const DefaultImages = 500

// Config says what to measure. Only Train.Data is required.
type Config struct {
	Train       models.Config
	Models      []string           // trained alike; by default Train.Model alone
	Seeds       int                // how many, counting up from Train.Seed; by default 1
	Features    features.Extractor // by default the built-in one that Extractor names
	Extractor   features.Choice    // by default tuned, and inception-tuned in the paper profile
	Metric      metric.Metric      // by default the Fréchet distance
	Images      int                // test images; by default 500, and all in the paper profile
	C           []float64          // the values that each variable is set to; by default the data set's one
	Joint       [][]string         // sets of variables that are also set at once, each to c
	Corruptions []corrupt.Kind     // by default the papers' 16
	Severities  []int              // by default all five
}

// plan is a checked Config.
type plan struct {
	Config
	trainings []models.Config // one per model, at the first seed
	items     []int
	asked     models.Config // Train, before its defaults
	// interventions lists the variables that each sets: one at a time, and then the joint ones.
	interventions [][]string
}

// Check returns what is wrong with c, without training.
func (c Config) Check() error {
	_, err := c.plan()
	return err
}

func (c Config) plan() (p plan, err error) {
	if len(c.Models) == 0 {
		c.Models = []string{c.Train.Model}
	}
	if c.Train.Network != nil && len(c.Models) > 1 {
		return p, fmt.Errorf("a Network of your own is one model, but Models lists %d", len(c.Models))
	}
	var chosen []string
	for _, name := range c.Models {
		c.Train.Model = name
		training, err := c.Train.Resolve()
		if err != nil {
			return p, err
		}
		if err := training.Attackable(); err != nil && slices.ContainsFunc(c.Corruptions, corrupt.Kind.IsAttack) {
			return p, err
		}
		if !slices.Contains(chosen, training.Model) {
			chosen, p.trainings = append(chosen, training.Model), append(p.trainings, training)
		}
	}
	p.asked = c.Train
	c.Models, c.Train = chosen, p.trainings[0]
	if c.Seeds = cmp.Or(c.Seeds, 1); c.Seeds < 1 {
		return p, fmt.Errorf("a study needs at least one seed, not %d", c.Seeds)
	}
	if len(c.Corruptions) == 0 {
		c.Corruptions = corrupt.Papers()
	}
	if kinds := slices.Sorted(slices.Values(corrupt.Names(c.Corruptions))); len(slices.Compact(kinds)) < len(c.Corruptions) {
		return p, fmt.Errorf("two of the corruptions have the same name")
	}
	if c.Severities, err = corrupt.CheckSeverities(c.Severities...); err != nil {
		return p, err
	}
	if err := c.resolveMeasure(); err != nil {
		return p, err
	}
	if p.interventions, err = c.resolveInterventions(); err != nil {
		return p, err
	}
	if c.Images == 0 && c.Train.Profile == models.Paper {
		c.Images = len(dataset.Select(c.Train.Data, dataset.Test, 0))
	}
	p.items, err = testItems(c.Train.Data, c.Images)
	p.Config = c
	return p, err
}

func (c *Config) resolveMeasure() (err error) {
	switch {
	case c.Features != nil && c.Extractor != features.Choice{}:
		return errors.New("a study has one extractor: set Features or Extractor, not both")
	case c.Train.Profile == models.Paper:
		c.Extractor.Name = cmp.Or(c.Extractor.Name, "inception-tuned")
	}
	c.Extractor.Name = cmp.Or(c.Extractor.Name, "tuned")
	if c.Extractor, err = c.Extractor.Resolve(); err == nil {
		c.Metric, err = c.Metric.Resolve()
	}
	return err
}

func (c *Config) resolveInterventions() (all [][]string, err error) {
	info := c.Train.Data.Info()
	if len(c.C) == 0 {
		c.C = []float64{info.DefaultC()}
	}
	for k, value := range c.C {
		if _, err := (dataset.Do{info.Variables[0].Name: value}).Resolve(info); err != nil {
			return nil, err
		}
		if slices.Contains(c.C[:k], value) {
			return nil, fmt.Errorf("c = %v is there twice", value)
		}
	}
	taken := []string{results.None}
	for k, asked := range slices.Concat(slices.Collect(slices.Chunk(info.Names(), 1)), c.Joint) {
		set := map[string]bool{}
		for _, name := range asked {
			v, err := names.Find("variable", name, info.Names())
			if err != nil {
				return nil, err
			}
			set[info.Variables[v].Name] = true
		}
		variables := slices.DeleteFunc(info.Names(), func(name string) bool { return !set[name] })
		switch name := results.Joint(variables...); {
		case k >= len(info.Variables) && len(variables) < 2:
			return nil, fmt.Errorf("a joint intervention needs two variables or more, not %q", results.Joint(asked...))
		case name == results.None:
			return nil, fmt.Errorf("rename the variable %q: in results that means no intervention", name)
		case slices.Contains(taken, name):
			return nil, fmt.Errorf("two interventions are named %q", name)
		default:
			all, taken = append(all, variables), append(taken, name)
		}
	}
	return all, nil
}

func (p plan) seeds() []int64 {
	seeds := make([]int64, p.Seeds)
	for k := range seeds {
		seeds[k] = p.Train.Seed + int64(k)
	}
	return seeds
}

func testItems(set dataset.Set, n int) ([]int, error) {
	if n < 0 {
		return nil, frechet.TooFew(n)
	}
	items := dataset.Select(set, dataset.Test, cmp.Or(n, DefaultImages))
	if len(items) < n {
		return nil, fmt.Errorf("%s has %d test images, not the %d asked for", set.Info().Name, len(items), n)
	}
	return items, frechet.TooFew(len(items))
}
