package compare

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cfrlab/internal/advice"

	"cfrlab/lib/chart"
	"cfrlab/lib/results"
)

// difference is one way in which two studies were not measured alike.
type difference struct {
	what          string
	first, second any
	// flags would measure the second study as the first was. It is empty if no flag is known to.
	flags string
}

// findCommon sets the setting to what all the entries were measured on, and notes what that leaves out.
func (c *Comparison) findCommon(entries []Entry) error {
	first := entries[0].Study
	for _, e := range entries[1:] {
		if found := differences(first.Setting, e.Study.Setting); len(found) > 0 {
			return refuse(entries[0], e, found...)
		}
	}
	c.Setting = Setting{
		Dataset: first.Dataset, DatasetKey: first.DatasetKey, Features: first.Features, FeaturesKey: first.FeaturesKey,
		Measure: first.Measure(), N: first.N, Subjects: len(first.Subjects),
	}
	c.subjects = first.Subjects
	var err error
	corruptions := func(e Entry) []string { return e.Study.Corruptions }
	if c.Setting.Corruptions, err = common(c, entries, "corruptions", "--kind", corruptions); err != nil {
		return err
	}
	severities := func(e Entry) []int { return e.Study.Severities }
	if c.Setting.Severities, err = common(c, entries, "severities", "--severity", severities); err != nil {
		return err
	}
	withDo := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return len(e.interventions()) == 0 })
	if len(withDo) < 2 {
		return nil
	}
	c.withDo = withDo[0].Study.Setting
	if len(c.withDo.Categories) > 0 {
		c.note("%s", results.PoolingNote)
	}
	values := func(e Entry) []float64 { return e.Study.Values }
	if c.Setting.Values, err = common(c, withDo, "values of c", "--c", values); err != nil {
		return err
	}
	c.Setting.Interventions, err = common(c, withDo, "interventions", "", Entry.interventions)
	return err
}

// interventions lists those that the model was measured under, without the reconstruction.
func (e Entry) interventions() []string {
	return slices.DeleteFunc(e.Study.Measured(e.Model), func(name string) bool { return name == results.None })
}

// common returns the items that every entry's list has, and notes the others. flag is what sets the list.
func common[T comparable](c *Comparison, entries []Entry, what, flag string, list func(Entry) []T) ([]T, error) {
	shared := slices.Clone(list(entries[0]))
	for _, e := range entries[1:] {
		before := commas(shared)
		shared = slices.DeleteFunc(shared, func(item T) bool { return !slices.Contains(list(e), item) })
		if len(shared) > 0 {
			continue
		}
		d := difference{what: what, first: before, second: commas(list(e))}
		if flag != "" {
			d.flags = flag + " " + shellWord(before)
		}
		return nil, refuse(entries[0], e, d)
	}
	var others []T
	for _, e := range entries {
		for _, item := range list(e) {
			if !slices.Contains(shared, item) && !slices.Contains(others, item) {
				others = append(others, item)
			}
		}
	}
	if len(others) > 0 {
		c.note("Only the %s that all the studies have are compared: %s. Left out: %s.",
			what, inWords(shared), inWords(others))
	}
	return shared, nil
}

// differences lists what makes the distances of two studies incomparable.
func differences(a, b results.Setting) []difference {
	var found []difference
	sameData := a.DatasetKey == b.DatasetKey
	if !sameData {
		found = append(found, difference{what: "data", first: dataOf(a), second: dataOf(b)})
	}
	// Tuned features are trained on the data, so other data explains another key.
	if a.Features != b.Features || sameData && a.FeaturesKey != b.FeaturesKey {
		found = append(found, difference{
			what: "features", first: featuresOf(a), second: featuresOf(b), flags: featureFlags(a, b),
		})
	}
	if a.Metric != b.Metric {
		flags := "--metric " + string(a.Metric)
		found = append(found, difference{what: "metric", first: a.Metric, second: b.Metric, flags: flags})
	}
	bothListed := a.TestImages != nil && b.TestImages != nil
	switch {
	case a.N != b.N:
		found = append(found, difference{what: "N", first: a.N, second: b.N, flags: fmt.Sprint("--images ", a.N)})
	case sameData && bothListed && !slices.Equal(a.TestImages, b.TestImages):
		found = append(found, difference{what: "test images", first: "one list", second: "another"})
	case sameData && !slices.EqualFunc(a.Subjects, b.Subjects, slices.Equal):
		found = append(found, difference{what: "test subjects", first: "one grouping", second: "another"})
	}
	return found
}

func dataOf(s results.Setting) string { return fmt.Sprintf("%s (key %q)", s.Dataset, s.DatasetKey) }

func featuresOf(s results.Setting) string {
	return fmt.Sprintf("%s on the %s backend (key %s)", s.Features, s.Backend, s.FeaturesKey)
}

// featureFlags returns the flags that give b the extractor of a.
func featureFlags(a, b results.Setting) string {
	var flags []string
	if a.Features != b.Features {
		flags = append(flags, "--features "+shellWord(a.Features))
	}
	if name, _ := a.PretrainedWeights(); name != "" && a.Weights != b.Weights {
		flags = append(flags, "--weights "+shellWord(name))
	}
	if a.Backend != b.Backend {
		flags = append(flags, "--backend "+shellWord(a.Backend))
	}
	return strings.Join(flags, " ")
}

// refuse says how two results differ, and how to measure the second as the first was.
func refuse(first, second Entry, found ...difference) error {
	lines := []string{fmt.Sprintf("%s and %s cannot be compared, as they were not measured alike:",
		first.Name, second.Name)}
	var flags []string
	for _, d := range found {
		lines = append(lines, fmt.Sprintf("  %s: %v, against %v", d.what, d.first, d.second))
		flags = append(flags, d.flags)
	}
	if slices.Contains(flags, "") {
		lines = append(lines, "measure both models in one study: cfrlab study --from "+first.shellFolder()+
			" --out NEW, with both in --model, --variant or --program")
	} else {
		lines = append(lines, fmt.Sprintf("measure %s again with: %s", second.Name, second.rerun(flags...)))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// rerun is the command that runs the entry's study again, with some more flags.
func (e Entry) rerun(flags ...string) string {
	words := append([]string{"cfrlab study --from", e.shellFolder(), "--out NEW"}, flags...)
	for _, name := range e.Study.Source.Programs {
		words = append(words, "--program "+shellWord(name+"=COMMAND"))
	}
	return strings.Join(words, " ")
}

func (e Entry) shellFolder() string {
	if below, inHome := strings.CutPrefix(e.Folder, "~/"); inHome {
		return "~/" + shellWord(below)
	}
	return shellWord(cmp.Or(e.Folder, "FOLDER"))
}

var plainWord = regexp.MustCompile(`^[\w./,:=+-]+$`)

// shellWord quotes text if a shell would act on it.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// pairSeeds chooses as many seeds of each entry as the entry with the fewest has. Seeds at one position are paired.
//
// Seeds that all the entries have come first, since on those the corrupted images are the same. Any others are
// paired in order. Their corruptions are then drawn apart, which adds noise to each image and so widens the interval.
func (c *Comparison) pairSeeds(entries []Entry) [][]int64 {
	shared := slices.Clone(entries[0].Study.Seeds)
	count := len(shared)
	for _, e := range entries {
		shared = slices.DeleteFunc(shared, func(seed int64) bool { return !slices.Contains(e.Study.Seeds, seed) })
		count = min(count, len(e.Study.Seeds))
	}
	var chosen [][]int64
	for _, e := range entries {
		all := e.Study.Seeds
		others := slices.DeleteFunc(slices.Clone(all), func(seed int64) bool { return slices.Contains(shared, seed) })
		seeds := slices.Concat(shared, others)[:count]
		chosen = append(chosen, seeds)
		if len(others) > 0 {
			c.note("%s was measured on seeds %s, and is compared on %s.", e.Name, inWords(all), inWords(seeds))
		}
	}
	if len(shared) < count {
		c.note("Corruptions follow the seed, so on seeds that differ the models saw other draws of the same "+
			"corruptions. The intervals allow for that. The same %s would narrow them.",
			advice.Setting("--seed and --seeds", "Train.Seed and Seeds"))
	}
	return chosen
}

func (c *Comparison) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.Notes, text) {
		c.Notes = append(c.Notes, text)
	}
}

// commas writes a list as a flag takes it.
func commas[T any](items []T) string { return strings.Join(chart.Labels(items...), ",") }

func inWords[T any](items []T) string { return strings.Join(chart.Labels(items...), ", ") }
