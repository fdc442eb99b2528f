package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cfrlab/datasets"
	"cfrlab/internal/engine"
	"cfrlab/lib/dag"
	"cfrlab/lib/models"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

// rerun is a recorded study that --from runs again.
type rerun struct {
	path     string // as typed; empty without --from
	recorded *results.Summary
	graph    *dag.Graph
	// ownData says that no --dataset was given beside --from.
	ownData bool
}

func (r *rerun) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.path, "from", "",
		"run the study in this summary.json, or in this folder, again; other flags override what it records")
}

// apply sets the flags that were not given to what the record says.
func (r *rerun) apply(f *studyFlags) error {
	if r.path == "" {
		return nil
	}
	if err := r.read(f.cmd); err != nil {
		return fmt.Errorf("--from %s: %w", r.path, err)
	}
	r.ownData = !f.changed("dataset")
	values, err := r.flagValues(f)
	if err != nil {
		return fmt.Errorf("--from %s: %w", r.path, err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if f.changed(name) {
			continue
		}
		if err := setFlag(f.cmd.Flags().Lookup(name), values[name]); err != nil {
			return fmt.Errorf("--from %s: its --%s: %w", r.path, name, err)
		}
	}
	return nil
}

func (r *rerun) read(cmd *cobra.Command) error {
	path := r.path
	if isFolder(path) {
		path = filepath.Join(path, results.SummaryFile)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("there is no file %s", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	markInputs(cmd, path)
	if r.recorded, err = results.ParseSummary(text); err != nil {
		return err
	}
	if len(r.recorded.Models) == 0 || len(r.recorded.Seeds) == 0 {
		return errors.New("it is not a study's summary: it lists no models or no seeds")
	}
	r.graph, err = dag.Parse(r.recorded.Graph)
	return err
}

func setFlag(flag *pflag.Flag, values []string) error {
	if len(values) == 0 {
		return nil
	}
	flag.Changed = true
	if list, isList := flag.Value.(pflag.SliceValue); isList {
		return list.Replace(values)
	}
	return flag.Value.Set(values[0])
}

// flagValues returns the recorded flags, without those that the given ones make meaningless.
func (r *rerun) flagValues(f *studyFlags) (flagValues, error) {
	values := settingFlags(r.recorded.Setting, r.graph.Names())
	for _, name := range sourceFlags {
		if typed, recorded := r.recorded.Source.Flags[name]; recorded {
			values[name] = eachOf(typed, expandHome)
		}
	}
	if err := r.addData(f, values); err != nil {
		return nil, err
	}
	if f.changed("features") && !strings.EqualFold(f.extractor.Name, r.recorded.Features) {
		delete(values, "weights")
	}
	trainsNothing := !slices.ContainsFunc(f.listedModels(), isBuiltin) && len(f.variants)+len(values["variant"]) == 0
	if f.changed("model") && trainsNothing {
		maps.DeleteFunc(values, func(name string, _ []string) bool { return slices.Contains(trainingOnly, name) })
	}
	return values, r.checkUnrecordedModels(f)
}

// renderedKey matches the key of a built-in data set. It holds the set's name, its noise, and a scene's true graph.
// The variables of portraits are passed over, because the recorded graph chooses them.
var renderedKey = regexp.MustCompile(`(?s)^(\w+) \d+, noise ([^,]+)(?:, graph (.*)|, variables .*)?$`)

// The values of --graph and --truth that stand for the graphs in the record. Their files are not read again.
const (
	recordedGraph = "the recorded graph"
	recordedTruth = "the recorded truth"
)

// addData adds the flags that choose the data and the graph.
func (r *rerun) addData(f *studyFlags, values flagValues) error {
	s := r.recorded
	fromCommand := s.Source.Flags != nil
	f.recordedGraphs = map[string]*dag.Graph{recordedGraph: r.graph}
	if values["graph"] != nil || !fromCommand {
		values.set("graph", recordedGraph)
	}
	key := renderedKey.FindStringSubmatch(s.DatasetKey)
	if key == nil || !datasets.Builtin(key[1]) {
		return r.addFolder(f, values)
	}
	name, noise, truth := key[1], key[2], key[3]
	if !r.ownData && !strings.EqualFold(f.name, name) {
		delete(values, "graph")
		return nil
	}
	values.set("dataset", name)
	values.set("noise", noise)
	if truth == "" {
		return nil
	}
	values.set("truth", recordedTruth)
	var err error
	f.recordedGraphs[recordedTruth], err = dag.Parse(truth)
	return err
}

// addFolder is addData for data that was read from files.
func (r *rerun) addFolder(f *studyFlags, values flagValues) error {
	s := r.recorded
	typed := values["dataset"]
	switch {
	case r.ownData && len(typed) == 0:
		return fmt.Errorf("it does not say where its data, %s, is: add --dataset DIR", s.Dataset)
	case r.ownData && !isFolder(typed[0]):
		return fmt.Errorf("its data was in %s, and there is no such folder from here: add --dataset DIR", typed[0])
	case s.Source.Flags == nil && !datasets.Builtin(f.name):
		values.set("size", max(s.Size[0], s.Size[1]))
		progress.Notice(f.cmd.Context(), "%s does not record the flags that its data was read with, "+
			"such as --skip-missing: give any that it had", r.path)
	}
	return nil
}

// checkUnrecordedModels refuses to leave out a model that a record cannot hold, unless the flags choose other models.
func (r *rerun) checkUnrecordedModels(f *studyFlags) error {
	s := r.recorded
	unrecorded := s.Source.Programs
	problem := "a command is never taken from a file: add --program NAME=COMMAND or --requests NAME=DIR for %s"
	if s.Source.Flags == nil {
		unrecorded = s.Own
		problem = "it cannot hold %s, which Go code defined: run that code again, or choose models with --model"
	}
	given := f.programNames()
	isGiven := func(name string) bool { return slices.Contains(given, name) }
	missing := slices.DeleteFunc(slices.Clone(unrecorded), isGiven)
	switch {
	case len(missing) == 0:
		return nil
	case !f.changed("model"):
		return fmt.Errorf(problem, strings.Join(missing, " and "))
	}
	progress.Notice(f.cmd.Context(), "this run leaves out %s", strings.Join(missing, " and "))
	return nil
}

// checkData says how the data and the step limit differ from the record, before any work.
// It gives the models the recorded graph, in case a folder's own has been edited since,
// and the recorded profile, in case the default for the data is now another.
func (r *rerun) checkData(f *studyFlags, c *study.Config) {
	if r.recorded == nil {
		return
	}
	ctx := f.cmd.Context()
	if r.ownData {
		c.Train.Graph = cmp.Or(c.Train.Graph, r.graph)
	}
	if !f.changed("profile") {
		r.keepProfile(&c.Train)
	}
	if key := c.Train.Data.Info().Key; key != r.recorded.DatasetKey {
		progress.Notice(ctx, "the data is not that of %s, or is read otherwise: its key was %q, and is now %q",
			r.path, r.recorded.DatasetKey, key)
	}
	if limit := r.recorded.StepLimit; limit > 0 && strconv.Itoa(limit) != os.Getenv(engine.StepLimit) {
		progress.Notice(ctx, "%s was run with CFRLAB_STEP_LIMIT=%d, and this run is not", r.path, limit)
	}
}

// keepProfile sets the recorded profile, unless that is the default. A variant may then still have another default.
func (r *rerun) keepProfile(train *models.Config) {
	takesStudysProfile := func(model string) bool {
		_, isVariant := r.recorded.Variants[model]
		return r.recorded.BuiltIn(model) && !isVariant
	}
	if !slices.ContainsFunc(r.recorded.Models, takesStudysProfile) {
		return
	}
	recorded := models.Profile(r.recorded.Profile)
	if byDefault, err := train.Resolve(); err != nil || byDefault.Profile != recorded {
		train.Profile = recorded
	}
}

// checkKeys says which models, and whether the features, are not those of the record.
func (r *rerun) checkKeys(cmd *cobra.Command, s *results.Study) {
	if r.recorded == nil {
		return
	}
	const changed = "%s not the same as in %s: the key was %s, and is now %s"
	if was := r.recorded.FeaturesKey; was != s.FeaturesKey {
		progress.Notice(cmd.Context(), changed, "the features are", r.path, was, s.FeaturesKey)
	}
	for _, was := range r.recorded.Quality {
		if now := s.Card(was.Model, was.Seed).Key; now != "" && was.Key != "" && now != was.Key {
			model := fmt.Sprintf("%s on seed %d is", was.Model, was.Seed)
			progress.Notice(cmd.Context(), changed, model, r.path, was.Key, now)
		}
	}
}
