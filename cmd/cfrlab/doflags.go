package main

import (
	"fmt"
	"strconv"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
)

// maxSweep is the most images in one sweep.
const maxSweep = 100

// doFlags say what to set.
type doFlags struct {
	settings []string
	sweep    string
	raw      bool
}

func (f doFlags) variables() (all []string) {
	for _, setting := range f.settings {
		name, _, _ := strings.Cut(setting, "=")
		all = append(all, name)
	}
	return all
}

// interventions returns the one that --do gives, or with --sweep several, in normalised units.
func (f doFlags) interventions(model chosen) ([]dataset.Do, error) {
	info := model.config.Data.Info()
	base := dataset.Do{}
	for _, setting := range f.settings {
		name, text, _ := strings.Cut(setting, "=")
		variable, err := findVariable(info, name)
		if err != nil {
			return nil, err
		}
		if _, twice := base[variable.Name]; twice {
			return nil, fmt.Errorf("--do sets %s twice", variable.Name)
		}
		if base[variable.Name], err = f.value(variable, text); err != nil {
			return nil, fmt.Errorf("--do %s is not name=c, such as angle=0.5%s", setting, wordsOf(variable))
		}
	}
	dos := []dataset.Do{base}
	if f.sweep != "" {
		var err error
		if dos, err = f.swept(info, base); err != nil {
			return nil, err
		}
	}
	return dos, model.check(dos...)
}

func findVariable(info dataset.Info, name string) (dataset.Variable, error) {
	v, err := names.Find("variable", name, info.Names())
	if err != nil {
		return dataset.Variable{}, err
	}
	return info.Variables[v], nil
}

// value reads a number, or one of the two words of a binary variable.
func (f doFlags) value(v dataset.Variable, text string) (float64, error) {
	text = strings.TrimSpace(text)
	if c, found := v.Value(text); found {
		return c, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	return f.normalised(v, number), err
}

func (f doFlags) normalised(v dataset.Variable, number float64) float64 {
	if f.raw {
		return v.Normalise(number)
	}
	return number
}

func wordsOf(v dataset.Variable) string {
	if len(v.Words) == 0 {
		return ""
	}
	return fmt.Sprintf("; %s may also be %s or %s", v.Name, v.Words[0], v.Words[1])
}

func (f doFlags) swept(info dataset.Info, base dataset.Do) ([]dataset.Do, error) {
	name, text, _ := strings.Cut(f.sweep, "=")
	var from, to float64
	var count int
	if _, err := fmt.Sscanf(text+"\n", "%g:%g:%d\n", &from, &to, &count); err != nil || count < 2 || count > maxSweep {
		return nil, fmt.Errorf("--sweep %s is not name=from:to:count with a count of 2 to %d, such as angle=-1:1:9",
			f.sweep, maxSweep)
	}
	variable, err := findVariable(info, name)
	if err != nil {
		return nil, err
	}
	if _, twice := base[variable.Name]; twice {
		return nil, fmt.Errorf("--do and --sweep both set %s", variable.Name)
	}
	return dataset.Sweep(base, variable.Name, f.normalised(variable, from), f.normalised(variable, to), count), nil
}
