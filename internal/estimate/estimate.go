// Package estimate says what a study would cost, by timing a little of each part that the store lacks.
// Start with [Study].
package estimate

import (
	"context"
	"fmt"
	"time"

	"cfrlab/internal/engine"
	"cfrlab/internal/grid"
	"cfrlab/internal/identity"
	"cfrlab/internal/quality"
	"cfrlab/internal/store"
	"cfrlab/lib/attack"
	"cfrlab/lib/progress"
	"cfrlab/lib/table"
)

// Costs is the work that a study has left to do.
type Costs []engine.Cost

// Total sums the costs.
func (costs Costs) Total() engine.Cost {
	total := engine.Cost{What: "in all"}
	for _, c := range costs {
		total.Time += c.Time
		total.Bytes += c.Bytes
	}
	return total
}

// Table lists the costs.
func (costs Costs) Table() table.Table {
	t := table.Table{
		Title:  "What the study has left to do",
		Header: []string{"work", "time", "disk"},
		Notes: []string{
			"Estimated from a few steps and batches on this machine. Work that the store holds is left out.",
		},
	}
	for _, c := range append(costs, costs.Total()) {
		size := fmt.Sprintf("%.1f MiB", float64(c.Bytes)/(1<<20))
		t.Rows = append(t.Rows, []string{c.What, c.Time.Round(time.Second).String(), size})
	}
	return t
}

// Sizes of what a study writes, in bytes.
const (
	rowBytes       = 200
	chartBytes     = 400 << 10 // of the charts of one model; the rest of the report is three times that
	influenceBytes = 7         // for each image of a stored cell
	blockBytes     = 4096      // a file takes whole blocks of the disk
)

// Study times a little of each part of a study that the store lacks, and keeps none of it.
func Study(ctx context.Context, p grid.Plan) (Costs, error) {
	planner := &engine.Planner{Timed: true}
	extractors, err := p.PlanExtractors(ctx, planner)
	if err != nil {
		return nil, err
	}
	var measured *pace
	rows := 0
	for _, seed := range p.Seeds {
		progress.Note(ctx, "timing seed %d", seed)
		all, err := p.PlanModels(ctx, seed, planner)
		if err != nil {
			return nil, err
		}
		g := grid.New(p, extractors.Features, p.Probes(all), seed)
		cells, err := g.Load(ctx)
		if err != nil {
			return nil, err
		}
		rows += len(cells) * len(g.Probes)
		if len(grid.Missing(g.Probes, cells...)) == 0 {
			continue
		}
		if measured == nil {
			if measured, err = measurePace(ctx, g, extractors.Features, all); err != nil {
				return nil, err
			}
		}
		cost := engine.Cost{What: fmt.Sprintf("measure the grid and the models' quality (seed %d)", seed)}
		measured.addGrid(&cost, g, cells)
		measured.addCards(&cost, p.Exam(extractors), all)
		planner.Missing = append(planner.Missing, cost)
	}
	files := engine.Cost{
		What:  fmt.Sprintf("write %d rows and the report", rows),
		Bytes: int64(rows*rowBytes + (3+len(p.Infos()))*chartBytes),
	}
	return append(planner.Missing, files), nil
}

// addGrid adds the cost of the cells that are missing.
func (p *pace) addGrid(cost *engine.Cost, g *grid.Grid, cells []*grid.Cell) {
	// A gradient, with its bookkeeping, takes as long as this many passes.
	const passesPerGradient = 4
	n := time.Duration(len(g.Items))
	cost.Time += n * p.pass(grid.Missing(g.Probes, cells...)) // over the clean images
	for _, c := range cells {
		probes := grid.Missing(g.Probes, c)
		if len(probes) == 0 {
			continue
		}
		cost.Time += n*(p.corrupt+p.pass(probes)) + time.Duration(len(probes))*p.measure
		for _, probe := range probes {
			cost.Bytes += (influenceBytes*int64(n)/blockBytes + 1) * blockBytes
			if c.Kind.IsAttack() {
				cost.Time += n * passesPerGradient * attack.Steps * p.models[probe.Model.Info().Name].whole()
			}
		}
	}
}

// pass is the time that one image takes through the probes. Each model encodes it once.
func (p *pace) pass(probes []*grid.Probe) (total time.Duration) {
	for k, probe := range probes {
		model := p.models[probe.Model.Info().Name]
		if k == 0 || probe.Model != probes[k-1].Model {
			total += model.encode
		}
		total += model.draw + p.extract
	}
	return total
}

// addCards adds the cost of the quality cards that are missing.
func (p *pace) addCards(cost *engine.Cost, exam quality.Exam, all []identity.Model) {
	for _, m := range all {
		if key, err := exam.Key(m); err == nil && store.Has(key) {
			continue
		}
		images, bytes := exam.Work(m.Info())
		cost.Time += time.Duration(images) * p.models[m.Info().Name].whole()
		cost.Bytes += bytes
	}
}
