package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cfrlab/lib/dataset"
)

// MaxCombinations is the most combinations of its categories' values that a joint intervention may have.
// Each costs as much to measure as a variable does.
const MaxCombinations = 256

// Case is an intervention with a value for each of its variables. A study sets a category to each of its values
// in turn, and any other variable to each c. It has rows for every case.
type Case struct {
	Intervention string
	// C is the value of the variables that are not categories, or 0 if there are none.
	C float64
	// Value is the word of the category, or those of several as a [Joint]. It is empty if there is no category.
	Value string
	Do    dataset.Do

	inWords string
}

// String is "do(pose = left)" or "do(light = 0, pose = left)". With no category it is "do(light)", as [Do] writes it.
func (c Case) String() string {
	if c.Value == "" {
		return Do(c.Intervention)
	}
	return c.inWords
}

// InWords gives every variable's value, as in "do(light = 0)". It is "reconstruction" for [None].
func (c Case) InWords() string { return cmp.Or(c.inWords, Do(c.Intervention)) }

// CaseOf returns the case that a row was measured under.
func (s Setting) CaseOf(r Row) Case {
	for _, one := range s.Cases(r.Intervention, r.C) {
		if one.Value == r.Value {
			return one
		}
	}
	return Case{Intervention: r.Intervention}
}

// Variables lists those that an intervention sets.
func (s Setting) Variables(intervention string) []string {
	if intervention == None || intervention == "" {
		return nil
	}
	if variables, recorded := s.Sets[intervention]; recorded {
		return variables
	}
	return strings.Split(intervention, jointSeparator)
}

// AddIntervention lists the intervention that sets some variables at once.
func (s *Setting) AddIntervention(variables ...string) {
	name := Joint(variables...)
	s.Interventions = append(s.Interventions, name)
	if slices.Equal(s.Variables(name), variables) {
		return
	}
	if s.Sets == nil {
		s.Sets = map[string][]string{}
	}
	s.Sets[name] = variables
}

// SetsC reports whether an intervention sets any variable to c. One that sets only categories does not.
func (s Setting) SetsC(intervention string) bool {
	return slices.ContainsFunc(s.Variables(intervention), func(name string) bool { return s.Categories[name] == nil })
}

// Combinations is the number of an intervention's cases at one c, which is 1 if it sets no category.
// It stops counting once it is past [MaxCombinations].
func (s Setting) Combinations(intervention string) int {
	count := 1
	for _, name := range s.Variables(intervention) {
		if count <= MaxCombinations {
			count *= max(1, len(s.Categories[name]))
		}
	}
	return count
}

// Cases lists an intervention's cases at the given values of c. [None] has one case, which sets nothing.
func (s Setting) Cases(intervention string, values ...float64) []Case {
	if !s.SetsC(intervention) {
		values = []float64{0}
	}
	var all []Case
	for _, c := range values {
		all = append(all, s.casesAt(intervention, c)...)
	}
	return all
}

func (s Setting) casesAt(intervention string, c float64) []Case {
	if intervention == None {
		return []Case{{Intervention: None}}
	}
	atC := dataset.Do{}
	var categories []dataset.Variable
	for _, name := range s.Variables(intervention) {
		if words := s.Categories[name]; words != nil {
			categories = append(categories, dataset.Category(name, words...))
		} else {
			atC[name] = c
		}
	}
	var cases []Case
	for _, do := range combine(atC, categories) {
		var words []string
		for _, category := range categories {
			words = append(words, category.Text(do[category.Name]))
		}
		cases = append(cases, Case{
			Intervention: intervention, C: c, Value: Joint(words...), Do: do,
			inWords: do.InWords(dataset.Info{Variables: categories}),
		})
	}
	return cases
}

// combine adds to base every combination of the categories' values. The last category changes fastest.
func combine(base dataset.Do, categories []dataset.Variable) []dataset.Do {
	dos := []dataset.Do{base}
	for _, category := range categories {
		var longer []dataset.Do
		for _, do := range dos {
			longer = append(longer, dataset.SweepValues(do, category)...)
		}
		dos = longer
	}
	return dos
}

// CheckCases refuses an intervention with more than [MaxCombinations], or with two that would have the same name.
func (s Setting) CheckCases() error {
	for _, intervention := range s.Interventions {
		if s.Combinations(intervention) > MaxCombinations {
			return fmt.Errorf("%s has more combinations of its categories' values than the limit of %d: "+
				"set fewer categories at once", Do(intervention), MaxCombinations)
		}
		values := s.valuesOf(intervention)
		for k, value := range values {
			if slices.Contains(values[:k], value) {
				return fmt.Errorf("two combinations of the values of %s are named %q", intervention, value)
			}
		}
	}
	return nil
}

// valuesOf lists the [Case.Value] of each of an intervention's cases at one c.
func (s Setting) valuesOf(intervention string) []string {
	var values []string
	for _, c := range s.Cases(intervention, s.C) {
		values = append(values, c.Value)
	}
	return values
}

// Pooled names the mean over an intervention's cases, as in "do(pose), mean of 4". With no category it is [Do].
func (s Setting) Pooled(intervention string) string {
	return Do(intervention) + s.pooling(intervention)
}

func (s Setting) pooling(intervention string) string {
	if count := s.Combinations(intervention); count > 1 {
		return fmt.Sprint(", mean of ", count)
	}
	return ""
}

// PoolingNote says how a category counts as one variable.
const PoolingNote = "A category is set to each of its values. As one variable, it has the mean of their distances."
