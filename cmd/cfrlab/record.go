package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"cfrlab/lib/chart"
	"cfrlab/lib/results"
)

// sourceFlags are the flags that a study records as they were typed, because its setting does not show them.
// No other flag is ever read from a record's source, so a file cannot name a command, an output or --force.
var sourceFlags = []string{
	"dataset", "size", "skip-missing", "subject",
	"graph", "weights", "model", "variant", "profile", "lipschitz", "augment", "smooth", "extrapolate",
}

// flagValues holds the values of flags, by their names.
type flagValues map[string][]string

// set leaves out an empty text or a zero, which is the default of every flag that may have one.
func (v flagValues) set(name string, value any) {
	if text := fmt.Sprint(value); text != "" && value != 0 && value != 0.0 {
		v[name] = []string{text}
	}
}

// record adds to a setting what --from needs beside it, and takes the user's home folder out of its paths.
func (f *studyFlags) record(s *results.Setting) {
	s.Source = results.Source{Flags: flagValues{}, Programs: f.programNames()}
	for _, name := range sourceFlags {
		flag := f.cmd.Flags().Lookup(name)
		typed := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			typed = list.GetSlice()
		}
		if flag.Changed || name == "dataset" {
			s.Source.Flags[name] = eachOf(typed, hideHome)
		}
	}
	for _, model := range f.listedModels() {
		if !isBuiltin(model) {
			s.Source.ModelFiles = append(s.Source.ModelFiles, hideHome(filepath.Clean(model)))
		}
	}
	s.Weights = hideHome(s.Weights)
	s.Notes = eachOf(s.Notes, hideHome)
}

// programNames lists the models of --program and --requests.
func (f *modelFlags) programNames() []string {
	return eachOf(slices.Concat(f.programs, f.requests), func(value string) string {
		name, _, _ := strings.Cut(value, "=")
		return name
	})
}

func eachOf(texts []string, change func(string) string) (changed []string) {
	for _, text := range texts {
		changed = append(changed, change(text))
	}
	return changed
}

// hideHome writes ~ for the home folder, which a shell has expanded and which shows the user's name.
func hideHome(text string) string { return replaceFolder(text, homeFolder(), "~") }

func expandHome(text string) string { return replaceFolder(text, "~", homeFolder()) }

func homeFolder() string {
	dir, _ := os.UserHomeDir() // with none, nothing is replaced
	return strings.TrimRight(dir, "/")
}

// replaceFolder replaces a folder where it starts a path: in a flag's value, a list of them, or a sentence.
func replaceFolder(text, from, to string) string {
	if from == "" || to == "" {
		return text
	}
	start := regexp.MustCompile(`(^|[ ,='"])` + regexp.QuoteMeta(from) + `(/|$)`)
	return start.ReplaceAllString(text, "${1}"+strings.ReplaceAll(to, "$", "$$")+"${2}")
}

// settingFlags returns the flags that a setting shows, apart from those of the data and the graph.
func settingFlags(s results.Setting, variables []string) flagValues {
	v := flagValues{"kind": s.Corruptions, "severity": chart.Labels(s.Severities...), "c": chart.Labels(s.Values...)}
	if s.Values == nil {
		v["c"] = chart.Labels(s.C)
	}
	weights, _ := s.PretrainedWeights()
	v.set("weights", expandHome(weights))
	v.set("features", s.Features)
	v.set("metric", s.Metric)
	v.set("images", s.N)
	v.set("backend", s.Backend)
	v.set("seed", s.Seeds[0])
	v.set("seeds", len(s.Seeds))
	if s.Extrapolated {
		v.set("extrapolate", true)
	}
	for _, name := range s.Interventions {
		if name != results.None && !slices.Contains(variables, name) {
			v["joint"] = append(v["joint"], name)
		}
	}
	addTrainingFlags(v, s)
	return v
}

func addTrainingFlags(v flagValues, s results.Setting) {
	v.set("layer", s.Layer)
	v.set("edges", s.Edges)
	v.set("steps", s.Steps)
	v.set("batch", s.Batch)
	v.set("rate", s.Rate)
	if s.Free != nil {
		v["free"] = chart.Labels(*s.Free)
	}
	if s.Source.Flags != nil {
		return // the rest is among the sourceFlags
	}
	v["augment"] = s.Augment
	v.set("smooth", s.Smooth)
	for _, model := range s.Models {
		settings, isVariant := s.Variants[model]
		switch {
		case isVariant && settings == "":
			v["variant"] = append(v["variant"], model+"=--model "+model)
		case isVariant: // its settings are such as "model dear; steps 500"
			v["variant"] = append(v["variant"], model+"=--"+strings.ReplaceAll(settings, "; ", " --"))
		case s.BuiltIn(model):
			v["model"] = append(v["model"], model)
		}
	}
	if s.Lipschitz == nil {
		return
	}
	constants := lipschitzFields(s.Lipschitz)
	for _, name := range slices.Sorted(maps.Keys(constants)) {
		if *constants[name] > 0 {
			v["lipschitz"] = append(v["lipschitz"], fmt.Sprint(name, "=", *constants[name]))
		}
	}
}
