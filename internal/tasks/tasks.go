// Package tasks cuts a study into parts that the nodes of a cluster can run at once, over a shared store.
// Start with [Split].
package tasks

import (
	"context"
	"fmt"
	"slices"

	"cfrlab/internal/engine"
	"cfrlab/internal/grid"
	"cfrlab/internal/store"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/metric"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

// The stages of a study. The tasks of one stage can run at once.
const (
	Extractors = "features" // train the extractors
	Training   = "train"    // train one model on one seed, and measure its quality
	Measuring  = "grid"     // measure some of the corruptions on one of those
)

// Stages lists the stages in their order.
func Stages() []string { return []string{Extractors, Training, Measuring} }

// Task is a part of a study. Once all are done, the study has only to read the store.
type Task struct {
	Stage string
	Index int // within its stage
	Title string
	// Done says that the store has what the task makes.
	Done bool
	// Unchecked says that only running the model could show whether the task is done. Done is then false.
	Unchecked bool

	part grid.Plan // of one model and one seed, in the last two stages
}

// Split cuts a study into tasks, with each model's corruptions in up to the given number of shards.
// It loads no backend, trains nothing and starts no program.
func Split(ctx context.Context, p grid.Plan, shards int) ([]Task, error) {
	if shards < 1 {
		return nil, fmt.Errorf("a study needs at least one shard, not %d", shards)
	}
	var planner engine.Planner
	extractors, err := p.PlanExtractors(ctx, &planner)
	if err != nil {
		return nil, err
	}
	all := []Task{{
		Stage: Extractors, Title: "the " + extractors.Features.Name() + " features",
		Done: len(planner.Missing) == 0, part: p,
	}}
	for _, part := range byModelAndSeed(p) {
		own := ofModel(part, min(shards, len(p.Corruptions)))
		if err := check(ctx, own, extractors); err != nil {
			return nil, err
		}
		all = append(all, own...)
	}
	counts := map[string]int{}
	for i, t := range all {
		all[i].Index = counts[t.Stage]
		counts[t.Stage]++
	}
	return all, nil
}

func byModelAndSeed(p grid.Plan) (parts []grid.Plan) {
	for _, seed := range p.Seeds {
		empty := p
		empty.Seeds = []int64{seed}
		empty.Trainings = nil
		empty.Own = nil
		for _, training := range p.Trainings {
			part := empty
			part.Trainings = []models.Config{training}
			parts = append(parts, part)
		}
		for _, g := range p.Own {
			part := empty
			part.Own = []models.Generator{g}
			parts = append(parts, part)
		}
	}
	return parts
}

// ofModel returns the tasks of one model on one seed: its training, and then each shard of its grid.
func ofModel(p grid.Plan, shards int) []Task {
	title := fmt.Sprintf("%s, seed %d", p.Infos()[0].Name, p.Seeds[0])
	all := []Task{{Stage: Training, Title: title, part: p}}
	perShard := (len(p.Corruptions) + shards - 1) / shards
	for _, shard := range metric.Blocks(len(p.Corruptions), perShard) {
		part := p
		part.Corruptions = p.Corruptions[shard[0]:shard[1]]
		all = append(all, Task{Stage: Measuring, Title: title + ", from " + part.Corruptions[0].Name, part: part})
	}
	return all
}

// check fills in Done for the tasks of [ofModel].
func check(ctx context.Context, own []Task, extractors grid.Extractors) error {
	p := own[0].part
	if len(p.Own) > 0 && p.Own[0].Info().Key == "" {
		for i := range own {
			own[i].Unchecked = true
		}
		return nil
	}
	var planner engine.Planner
	model, err := p.PlanModels(ctx, p.Seeds[0], &planner)
	if err != nil {
		return err
	}
	card, err := p.Exam(extractors).Key(model[0])
	if err != nil {
		return err
	}
	own[0].Done = len(planner.Missing) == 0 && store.Has(card)
	for i := 1; i < len(own); i++ {
		g := grid.New(own[i].part, extractors.Features, p.Probes(model), p.Seeds[0])
		cells, err := g.Load(ctx)
		if err != nil {
			return err
		}
		own[i].Done = len(grid.Missing(g.Probes, cells...)) == 0
	}
	return nil
}

// Run does the task, and whatever of the earlier stages it still lacks.
func (t Task) Run(ctx context.Context) error {
	p := t.part
	extractors, err := p.OpenExtractors(ctx)
	if err != nil || t.Stage == Extractors {
		return err
	}
	seed := p.Seeds[0]
	model, err := p.OpenModels(ctx, seed)
	if err != nil {
		return err
	}
	if t.Stage == Training {
		_, err = p.Exam(extractors).Card(ctx, model[0], seed)
	} else {
		_, err = grid.New(p, extractors.Features, p.Probes(model), seed).Measure(ctx)
	}
	return err
}

// Fetch installs all that the study would fetch on first use, for nodes that cannot reach the network.
func Fetch(ctx context.Context, p grid.Plan) error {
	used := slices.Clone(p.Corruptions)
	for _, training := range p.Trainings {
		trainedOn, _ := corrupt.ForTraining(training.Augment...) // the plan has checked the names
		used = append(used, trainedOn...)
	}
	if frost := slices.Index(corrupt.Names(used), "frost"); frost >= 0 {
		if _, err := used[frost].Apply(ctx, picture.White(1, 1), 1, 0, ""); err != nil {
			return err
		}
	}
	if p.Features == nil {
		if _, err := p.Extractor.FetchWeights(ctx); err != nil {
			return err
		}
	}
	return p.Backend.Install(ctx)
}
