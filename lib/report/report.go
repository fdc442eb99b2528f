// Package report writes the folder of a study, of the evidence on graphs, or of a margin survey.
// Each folder holds tables, and a page that works offline.
//
// The files of a folder are all built first, and then replaced together through [guard].
// They are not written over a user's files, nor over the results of other data, models or settings.
//
// Read report.go first. study.go lays out a study's page, and exports.go saves its charts and tables.
package report

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"cfrlab/internal/store"
	"cfrlab/lib/guard"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
)

// StudyPage is the name of the page in a study's folder.
const StudyPage = "report.html"

// previousFolder receives a copy of a study's files that have no record, before they are replaced.
const previousFolder = "previous"

// studyNames are the files that every release has written.
var studyNames = []string{results.RowsFile, results.SummaryFile, StudyPage}

// Write saves a study in dir: results.csv, summary.json, influence.safetensors and report.html, and the page's
// charts and tables in two subfolders. It removes those that an earlier run wrote there and this one lacks.
func Write(ctx context.Context, s *results.Study, dir string) error {
	files, err := Files(ctx, s, dir)
	if err != nil {
		return err
	}
	outputs, err := studyGuard(ctx, s.Setting, dir)
	if err != nil {
		return err
	}
	return replaceFolder(ctx, outputs, dir, StudyPage, files)
}

// Prepare checks that a study with this setting may be saved in dir, before it is measured.
// It returns the guard that [Write] will use.
func Prepare(ctx context.Context, setting results.Setting, dir string) (*guard.Guard, error) {
	outputs, err := studyGuard(ctx, setting, dir)
	if err != nil {
		return nil, err
	}
	planned, err := placeholder(ctx, setting)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range studyNames {
		paths = append(paths, filepath.Join(dir, name))
	}
	paths = append(paths, filepath.Join(dir, results.InfluenceFile))
	paths = append(paths, sections(ctx, planned).exportPaths(dir, StudyPage)...)
	if err := outputs.Check(paths...); err != nil {
		return nil, err
	}
	return outputs, nil
}

// Files builds what [Write] saves, and writes nothing.
func Files(ctx context.Context, s *results.Study, dir string) ([]guard.File, error) {
	summary, err := indentedJSON(s.Summary())
	if err != nil {
		return nil, err
	}
	blocks := sections(ctx, s)
	if err := ctx.Err(); err != nil { // which would leave the page without its picture
		return nil, err
	}
	page, err := render(ctx, "Counterfactual robustness on "+s.Dataset, blocks.shown())
	if err != nil {
		return nil, err
	}
	files := []guard.File{
		{Path: filepath.Join(dir, results.RowsFile), Data: s.CSV()},
		{Path: filepath.Join(dir, results.SummaryFile), Data: summary},
		{Path: filepath.Join(dir, StudyPage), Data: page},
	}
	if s.HasInfluence() {
		influence, err := s.EncodeInfluence()
		if err != nil {
			return nil, err
		}
		files = append(files, guard.File{Path: filepath.Join(dir, results.InfluenceFile), Data: influence})
	}
	return append(files, blocks.exports(dir, StudyPage)...), nil
}

// studyGuard returns the guard of a study's folder. The first release kept no record of what it wrote.
// If dir holds the same study from that release, its files are copied to a subfolder and may then be replaced.
// The copy is needed because nothing shows whether a user has edited them.
func studyGuard(ctx context.Context, setting results.Setting, dir string) (*guard.Guard, error) {
	work := studyWork(setting)
	outputs := guard.New(ctx, work)
	var unrecorded []string
	for _, name := range studyNames {
		path := filepath.Join(dir, name)
		recorded := guard.WorkOf(path)
		if recorded != "" && recorded != work {
			return outputs, nil
		}
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && recorded == "" {
			unrecorded = append(unrecorded, name)
		}
	}
	if len(unrecorded) == 0 || !holdsStudy(ctx, dir, setting) {
		return outputs, nil
	}
	for _, name := range unrecorded {
		path := filepath.Join(dir, name)
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if err := outputs.Write(guard.File{Path: filepath.Join(dir, previousFolder, name), Data: data}); err != nil {
			return nil, err
		}
		if err := outputs.Adopt(path); err != nil {
			return nil, err
		}
	}
	progress.Note(ctx, "%s holds this study from an earlier run, of which a copy is kept in %s",
		dir, filepath.Join(dir, previousFolder))
	return outputs, nil
}

func holdsStudy(ctx context.Context, dir string, setting results.Setting) bool {
	saved, err := results.Read(ctx, os.DirFS(dir))
	if err != nil {
		return false
	}
	// The first release saved neither of these.
	saved.StepLimit = cmp.Or(saved.StepLimit, setting.StepLimit)
	if saved.TestImages == nil {
		saved.Own = setting.Own
	}
	return studyWork(saved.Setting) == studyWork(setting)
}

// studyWork names a study for the guard by its data, models and settings.
// It leaves out what may differ when the same command runs again: the backend, the versions, the keys of a user's
// models, which are retrained under one name, and the names of the files of data, graphs and weights.
// Changing what it covers makes every folder of results need --force once.
func studyWork(s results.Setting) string {
	_, weightsChecksum := s.PretrainedWeights()
	settings := []any{
		s.DatasetKey, s.Graph,
		sorted(s.Models), s.Profile, s.Layer, s.Edges, s.Steps, s.StepLimit, s.Batch, s.Free, s.Lipschitz, s.Seeds,
		s.Rate, s.Variants, s.Graphs, sorted(s.Own), sorted(s.Source.ModelFiles), sorted(s.Source.Programs),
		s.Features, weightsChecksum, s.Metric, s.N,
		s.Values, sorted(s.Interventions), sorted(s.Corruptions), slices.Sorted(slices.Values(s.Severities)),
	}
	if hardening := s.Hardening(); hardening != "" {
		settings = append(settings, hardening)
	}
	return Work("study", settings...)
}

func sorted(names []string) []string { return slices.Sorted(slices.Values(names)) }

// Work names a kind of work and its settings for [guard.New]. Equal settings give equal names.
func Work(kind string, settings ...any) string {
	// Only a setting that is not a finite number fails, and work with such a setting has nothing to write.
	key, _ := store.NewKey(kind, settings...)
	return kind + " " + key.Hash
}

func indentedJSON(value any) ([]byte, error) {
	text, err := json.MarshalIndent(value, "", "  ")
	return append(text, '\n'), err
}
