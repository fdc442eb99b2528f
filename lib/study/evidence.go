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

// Evidence tests each hypothesis against the labels, trains a model under it, and
// measures that model's robustness and counterfactual error. Unless c says otherwise
// it takes three seeds and the four noise corruptions. ERS uses each hypothesis's own weights.
func Evidence(ctx context.Context, c Config, hypotheses ...hypothesis.Hypothesis) (e *results.Evidence, err error) {
	if c.Seeds = cmp.Or(c.Seeds, 3); len(c.Corruptions) == 0 {
		if c.Corruptions, err = corrupt.Named("noise"); err != nil {
			return nil, err
		}
	}
	if len(c.Models) > 1 || len(c.C) > 1 || len(c.Joint) > 0 {
		return nil, errors.New("evidence compares graphs under one model and one c, a variable at a time")
	}
	p, err := c.plan()
	if err != nil {
		return nil, err
	}
	if !p.Train.Causal() || p.Train.Edges == models.Discovered {
		return nil, fmt.Errorf("%s would not keep to the graphs that it is given: choose a causal model, and do not discover its edges", p.Train.Model)
	}
	e = &results.Evidence{Format: 1}
	if e.Labels, err = hypothesis.Test(ctx, c.Train.Data, hypotheses...); err != nil {
		return nil, err
	}
	for i, h := range hypotheses {
		progress.Note(ctx, "hypothesis %d of %d: %s", i+1, len(hypotheses), h.Name)
		c.Train.Graph = h.Graph
		s, err := Run(ctx, c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", h.Name, err)
		}
		e.Setting, e.Hypotheses = s.Setting, append(e.Hypotheses, results.NewTrial(h.Name, s))
	}
	e.Graph = "" // each hypothesis has its own
	return e, nil
}
