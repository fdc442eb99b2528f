package main

import (
	"fmt"
	"strconv"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
	"cfrlab/lib/table"
)

// sweepForms says what --sweep takes.
const sweepForms = "name=from:to:count, or the name alone for each value of a category or a binary variable"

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
	dos, err := f.parse(model.config.Data.Info())
	if err != nil {
		return nil, err
	}
	return dos, model.check(dos...)
}

func (f doFlags) parse(info dataset.Info) ([]dataset.Do, error) {
	base := dataset.Do{}
	for _, setting := range f.wholeSettings() {
		name, text, _ := strings.Cut(setting, "=")
		variable, err := findVariable(info, name)
		if err != nil {
			return nil, err
		}
		if _, twice := base[variable.Name]; twice {
			return nil, fmt.Errorf("--do sets %s twice", variable.Name)
		}
		base[variable.Name], err = f.value(variable, text)
		if err != nil {
			return nil, fmt.Errorf("--do %s %w", setting, err)
		}
	}
	if f.sweep == "" {
		return []dataset.Do{base}, nil
	}
	return f.swept(info, base)
}

// wholeSettings mends a word with a comma in it, which the flag has split: a part with no = belongs to the one before.
func (f doFlags) wholeSettings() (whole []string) {
	for _, part := range f.settings {
		if len(whole) > 0 && !strings.Contains(part, "=") {
			whole[len(whole)-1] += "," + part
		} else {
			whole = append(whole, part)
		}
	}
	return whole
}

func findVariable(info dataset.Info, name string) (dataset.Variable, error) {
	v, err := names.Find("variable", name, info.Names())
	if err != nil {
		return dataset.Variable{}, err
	}
	return info.Variables[v], nil
}

// value reads a word or a number. A category takes only its words, since those may look like numbers themselves.
func (f doFlags) value(v dataset.Variable, text string) (float64, error) {
	if c, found := v.Value(text); found {
		return c, nil
	}
	if v.IsCategory() {
		return 0, fmt.Errorf("names no value of %s: its values are %s", v.Name, names.List(v.Words))
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return 0, fmt.Errorf("is not name=c, such as angle=0.5%s", wordsOf(v))
	}
	return f.normalised(v, number), nil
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
	name, text, hasRange := strings.Cut(f.sweep, "=")
	variable, err := findVariable(info, name)
	if err != nil {
		return nil, err
	}
	if _, twice := base[variable.Name]; twice {
		return nil, fmt.Errorf("--do and --sweep both set %s", variable.Name)
	}
	if !hasRange && variable.Values() != nil {
		return dataset.SweepValues(base, variable), nil
	}
	if variable.IsCategory() {
		return nil, fmt.Errorf("%s is a category, and has no range: --sweep %s goes through its values, %s",
			variable.Name, name, names.List(variable.Words))
	}
	var from, to float64
	var count int
	if _, err := fmt.Sscanf(text+"\n", "%g:%g:%d\n", &from, &to, &count); err != nil || count < 2 || count > maxSweep {
		return nil, fmt.Errorf("--sweep %s is not name=from:to:count with a count of 2 to %d, such as angle=-1:1:9",
			f.sweep, maxSweep)
	}
	return dataset.Sweep(base, variable.Name, f.normalised(variable, from), f.normalised(variable, to), count), nil
}

// caption says what the images of a sweep over a variable's values show. It is empty for any other intervention.
func (f doFlags) caption(info dataset.Info, dos []dataset.Do) string {
	if f.sweep == "" || strings.Contains(f.sweep, "=") {
		return ""
	}
	var shown []string
	for _, do := range dos {
		shown = append(shown, table.Printable(do.InWords(info)))
	}
	return "from left to right: " + strings.Join(shown, ", ") + "\n"
}
