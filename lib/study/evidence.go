package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"cfrlab/lib/corrupt"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/models"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
)

// evidenceSeeds is the default number of seeds for evidence.
const evidenceSeeds = 3

// Evidence tests each hypothesis against the labels, trains a model under it, and measures that model's
// robustness and counterfactual error. Unless c says otherwise it takes three seeds and the four noise
// corruptions. ERS uses each hypothesis's own weights.
func Evidence(ctx context.Context, c Config, hypotheses ...hypothesis.Hypothesis) (e *results.Evidence, err error) {
	c.Seeds = cmp.Or(c.Seeds, evidenceSeeds)
	if len(c.Corruptions) == 0 {
		if c.Corruptions, err = corrupt.Named("noise"); err != nil {
			return nil, err
		}
	}
	p, err := c.Plan(ctx)
	if err != nil {
		return nil, err
	}
	if len(p.Trainings) != 1 || len(p.Own) > 0 || len(p.C) > 1 || len(c.Joint) > 0 {
		return nil, errors.New("evidence compares graphs under one model that it trains and one c, " +
			"a variable at a time")
	}
	if training := p.Trainings[0]; !training.Causal() || training.Edges == models.Discovered {
		return nil, fmt.Errorf("%s would not keep to the graphs that it is given: "+
			"choose a causal model, and do not discover its edges", training.Name)
	}
	c.Train.Data = p.Data
	e = &results.Evidence{Format: 1}
	if e.Labels, err = hypothesis.Test(ctx, p.Data, hypotheses...); err != nil {
		return nil, err
	}
	for i, h := range hypotheses {
		progress.Note(ctx, "hypothesis %d of %d: %s", i+1, len(hypotheses), h.Name)
		c.Train.Graph = h.Graph
		s, err := Run(ctx, c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", h.Name, err)
		}
		e.Setting = s.Setting
		e.Hypotheses = append(e.Hypotheses, results.NewTrial(h.Name, s))
	}
	e.Graph = "" // each hypothesis has its own
	return e, nil
}
