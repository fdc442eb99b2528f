package study

import (
	"context"
	"fmt"
	"slices"

	"cfrlab/internal/store"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/features"
	"cfrlab/lib/inception"
	"cfrlab/lib/metric"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
)

// The stages of a study that is cut into tasks. Those of one stage can run at once, over a shared store.
const (
	Extractors = "features" // train the extractors
	Training   = "train"    // train one model on one seed, and measure its quality
	Measuring  = "grid"     // measure some of the corruptions on one of those
)

// Stages lists the stages in their order.
func Stages() []string { return []string{Extractors, Training, Measuring} }

// Task is a part of a study. Once all are done, [Run] has only to read the store.
type Task struct {
	Stage string
	Index int // within its stage
	Title string
	// Key identifies what the task makes, and Done says that the store has it.
	Key  string
	Done bool

	part Config
}

// Tasks cuts a study into tasks, with each model's corruptions in up to the given number of shards. It loads no backend and trains nothing.
func Tasks(ctx context.Context, c Config, shards int) ([]Task, error) {
	if shards < 1 {
		return nil, fmt.Errorf("a study needs at least one shard, not %d", shards)
	}
	lacking := false
	ctx = neural.Peek(ctx, func(neural.Cost) { lacking = true })
	p, reader, err := c.prepare(ctx)
	if err != nil {
		return nil, err
	}
	tasks, counts := []Task{{Stage: Extractors, Title: "the " + p.Features.Name() + " features", Key: p.Features.Key(), Done: !lacking, part: c}}, map[string]int{}
	add := func(t Task) {
		t.Index, counts[t.Stage] = counts[t.Stage], counts[t.Stage]+1
		tasks = append(tasks, t)
	}
	for _, seed := range p.seeds() {
		for _, training := range p.trainings {
			training.Seed, lacking = seed, false
			m, err := models.Train(ctx, training)
			if err != nil {
				return nil, err
			}
			card, err := cardKey(m, reader, min(len(p.items), DefaultImages), p.C[0])
			if err != nil {
				return nil, err
			}
			part, title := c, fmt.Sprintf("%s, seed %d", training.Model, seed)
			part.Train, part.Models, part.Seeds = training, nil, 1
			add(Task{Stage: Training, Title: title, Key: card.Hash, Done: !lacking && store.Has(card), part: part})
			for _, shard := range metric.Blocks(len(p.Corruptions), (len(p.Corruptions)+shards-1)/shards) {
				g := newGrid(p, []*models.Model{m}, seed)
				g.Corruptions = p.Corruptions[shard[0]:shard[1]]
				cells, err := g.load(ctx)
				if err != nil {
					return nil, err
				}
				var keys []store.Key
				for _, cell := range cells {
					for _, probe := range g.probes {
						keys = append(keys, cell.keys[probe])
					}
				}
				part.Corruptions = g.Corruptions
				add(Task{
					Stage: Measuring, Title: fmt.Sprintf("%s, from %s", title, g.Corruptions[0].Name),
					Key: store.Hash(fmt.Append(nil, keys)), Done: len(missing(g.probes, cells...)) == 0, part: part,
				})
			}
		}
	}
	return tasks, nil
}

// Run does the task, and whatever of the earlier stages it still lacks.
func (t Task) Run(ctx context.Context) error {
	if t.Stage == Measuring {
		_, err := Run(ctx, t.part)
		return err
	}
	p, reader, err := t.part.prepare(ctx)
	if err != nil || t.Stage == Extractors {
		return err
	}
	m, err := models.Train(ctx, p.Train)
	if err == nil {
		_, err = quality(ctx, m, reader, p.items, p.C[0])
	}
	return err
}

// Fetch installs all that the study would fetch on first use, for machines that cannot reach the network.
func (c Config) Fetch(ctx context.Context) error {
	p, err := c.plan()
	if err != nil {
		return err
	}
	if frost := slices.Index(corrupt.Names(p.Corruptions), "frost"); frost >= 0 {
		if _, err := p.Corruptions[frost].Apply(ctx, picture.White(1, 1), 1, 0, ""); err != nil {
			return err
		}
	}
	if p.Features == nil && p.Extractor.Name != features.Names()[0] {
		if _, err := inception.Find(ctx, p.Extractor.Weights); err != nil {
			return err
		}
	}
	return p.Train.Backend.Install(ctx)
}
