package study

import (
	"context"
	"fmt"
	"time"

	"cfrlab/internal/seed"
	"cfrlab/internal/store"
	"cfrlab/lib/attack"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// Costs is the work that a study has left to do.
type Costs []neural.Cost

// Total sums the costs.
func (costs Costs) Total() neural.Cost {
	total := neural.Cost{What: "in all"}
	for _, c := range costs {
		total.Time, total.Bytes = total.Time+c.Time, total.Bytes+c.Bytes
	}
	return total
}

// Table lists the costs.
func (costs Costs) Table() table.Table {
	t := table.Table{
		Title: "What the study has left to do", Header: []string{"work", "time", "disk"},
		Notes: []string{"Estimated from a few steps and batches on this machine. Work that the store holds is left out."},
	}
	for _, c := range append(costs, costs.Total()) {
		t.Rows = append(t.Rows, []string{c.What, c.Time.Round(time.Second).String(), fmt.Sprintf("%.1f MiB", float64(c.Bytes)/(1<<20))})
	}
	return t
}

// Estimate times a little of each part of a study that the store lacks, and keeps none of it.
func Estimate(ctx context.Context, c Config) (costs Costs, err error) {
	ctx = neural.Rehearse(ctx, func(c neural.Cost) { costs = append(costs, c) })
	p, reader, err := c.prepare(ctx)
	if err != nil {
		return nil, err
	}
	var pace *pace
	rows := 0
	for _, seed := range p.seeds() {
		progress.Note(ctx, "timing seed %d", seed)
		trained, err := p.train(ctx, seed)
		if err != nil {
			return nil, err
		}
		g := newGrid(p, trained, seed)
		cells, err := g.load(ctx)
		if rows += len(cells) * len(g.probes); err == nil && pace == nil && len(missing(g.probes, cells...)) > 0 {
			pace, err = g.pace(ctx, trained)
		}
		if err != nil {
			return nil, err
		}
		if pace == nil {
			continue
		}
		if cost := pace.of(g, cells, reader); cost.Bytes > 0 {
			neural.Charge(ctx, cost)
		}
	}
	// A row is about 200 bytes, and the report is ECharts and a few charts a model.
	return append(costs, neural.Cost{What: fmt.Sprintf("write %d rows and the report", rows), Bytes: int64(200*rows + (3+len(p.Models))*400<<10)}), nil
}

// pace is the time of each stage of a grid, with all cores at work: for one image, but measure is for one probe in a cell.
type pace struct {
	encode, draw              map[string]time.Duration // by model
	corrupt, extract, measure time.Duration
}

func (g *grid) pace(ctx context.Context, trained []*models.Model) (p *pace, err error) {
	p = &pace{encode: map[string]time.Duration{}, draw: map[string]time.Duration{}}
	for _, m := range trained {
		if p.encode[m.Config.Model], p.draw[m.Config.Model], err = m.Pace(ctx); err != nil {
			return nil, err
		}
	}
	image, err := g.set.Image(g.items[0])
	if err != nil {
		return nil, err
	}
	p.corrupt, err = neural.Throughput(ctx, len(g.Corruptions), func() error {
		for _, kind := range g.Corruptions {
			if kind.Name == "frost" || kind.IsAttack() { // the one would fetch its photographs, and the other counts by the model
				continue
			}
			if _, err := kind.Apply(ctx, image, 3, 0, ""); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	n, batch := neural.BatchSize, neural.Pack(nil, neural.BatchSize, image.W, image.H)
	defer neural.Free(batch)
	if features.WeightsOf(g.Features) != "" && g.Train.Backend != "cuda" {
		n = 4
	}
	p.extract, err = neural.Throughput(ctx, n, func() error { _, err := g.Features.Extract(ctx, batch, n); return err })
	if err != nil {
		return nil, err
	}
	p.measure, err = g.measuring(ctx)
	return p, err
}

// measuring times the metric on up to 500 images, and scales that as a product of the features would grow.
func (g *grid) measuring(ctx context.Context) (time.Duration, error) {
	d, err := g.dimensions(ctx)
	if err != nil {
		return 0, err
	}
	n, rng := min(len(g.items), DefaultImages), seed.Rand(0, "estimate")
	rows := make([][]float64, 2*n)
	for i := range rows {
		for range d {
			rows[i] = append(rows[i], rng.NormFloat64())
		}
	}
	clean, err := g.Metric.Against(rows[:n])
	if err != nil {
		return 0, err
	}
	each, err := neural.Throughput(ctx, 1, func() error { _, err := clean.Measure(rows[n:]); return err })
	return time.Duration(float64(each) * float64(len(g.items)*min(len(g.items), d)) / float64(n*min(n, d))), err
}

func (p *pace) of(g *grid, cells []*cell, reader *features.Tuned) neural.Cost {
	cost, n := neural.Cost{What: fmt.Sprintf("measure the grid and the models' quality (seed %d)", g.seed)}, time.Duration(len(g.items))
	pass := func(probes []*probe) {
		for k, probe := range probes {
			if k == 0 || probe.model != probes[k-1].model {
				cost.Time += n * p.encode[probe.model.Config.Model]
			}
			cost.Time += n * (p.draw[probe.model.Config.Model] + p.extract)
		}
	}
	pass(missing(g.probes, cells...))
	for _, c := range cells {
		if probes := missing(g.probes, c); len(probes) > 0 {
			pass(probes)
			for _, probe := range probes {
				if name := probe.model.Config.Model; c.kind.IsAttack() { // a gradient, with its bookkeeping, takes as long as four passes
					cost.Time += n * 4 * attack.Steps * (p.encode[name] + p.draw[name])
				}
			}
			cost.Time += n*p.corrupt + time.Duration(len(probes))*p.measure
			cost.Bytes += int64(len(probes)) * (7*int64(n)/4096 + 1) * 4096
		}
	}
	for _, probe := range g.probes {
		m, items := probe.model, min(len(g.items), DefaultImages)
		if key, err := cardKey(m, reader, items, g.C[0]); probe.name != results.None || err != nil || store.Has(key) {
			continue
		}
		info, images := g.set.Info(), items+9*min(items, 100)
		if m.Config.Intervenes() {
			images += 2 * items * len(info.Variables)
		}
		cost.Time += time.Duration(images) * (p.encode[m.Config.Model] + p.draw[m.Config.Model])
		cost.Bytes += int64(3 * info.W * info.H * examples * (2 + len(info.Variables)))
	}
	return cost
}
