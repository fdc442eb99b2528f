// Package footprint compiles a study's networks for a GPU that need not be there, and says whether they would fit it.
//
// Start with [Study]. standin.go is the device that the networks then run on, and cards.go describes the cards.
package footprint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"cfrlab/internal/engine"
	"cfrlab/internal/grid"
	"cfrlab/lib/attack"
	"cfrlab/lib/backend"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// Planner plans the study for a backend.
type Planner func(on backend.Name) (grid.Plan, error)

// Study compiles all that a study would run on the card, but for the user's own models. It trains nothing.
func Study(ctx context.Context, plan Planner, card Card, tf32 bool) (*Report, error) {
	device, err := newStandIn(ctx, card, tf32)
	if err != nil {
		return nil, fmt.Errorf("cannot compile for the %s: %w", card.Name, err)
	}
	defer device.backend.Finalize()
	p, err := plan(device.name)
	if err != nil {
		return nil, err
	}
	images, err := dataset.Images(ctx, p.Data, p.Items[:1])
	if err != nil {
		return nil, err
	}
	s := survey{device: device, plan: p, images: images, report: &Report{Card: card}}
	if err := s.extractors(ctx); err != nil {
		return nil, err
	}
	for _, training := range p.Trainings {
		if err := s.model(ctx, training); err != nil {
			return nil, err
		}
	}
	return s.report, nil
}

// survey runs each part of a study once on the stand-in.
type survey struct {
	device *standIn
	plan   grid.Plan
	images []*picture.Image
	report *Report
}

// run adds to the report the programs that some work compiles.
func (s survey) run(ctx context.Context, network string, stage Stage, work func() error) error {
	progress.Note(ctx, "compiling %s of %s for the %s", stage, network, s.report.Card.Name)
	workErr := work()
	programs, compileErr := s.device.take()
	if err := errors.Join(compileErr, workErr); err != nil {
		return fmt.Errorf("%s of %s on the %s: %w", stage, network, s.report.Card.Name, err)
	}
	if len(programs) > 0 {
		s.report.Parts = append(s.report.Parts, Part{Network: network, Stage: stage, Programs: programs})
	}
	return nil
}

func (s survey) extractors(ctx context.Context) error {
	var found grid.Extractors
	err := s.run(ctx, "the features", Training, func() (err error) {
		found, err = s.plan.PlanExtractors(ctx, &engine.Planner{Timed: true})
		return err
	})
	if err != nil {
		return err
	}
	return s.run(ctx, "the features", Inference, func() error {
		_, readerErr := features.Of(ctx, found.Reader, s.images)
		_, err := features.Of(ctx, found.Features, s.images)
		return errors.Join(readerErr, err)
	})
}

func (s survey) model(ctx context.Context, training models.Config) error {
	name := training.Info().Name
	var m *models.Model
	err := s.run(ctx, name, Training, func() (err error) {
		m, err = models.Plan(ctx, training, &engine.Planner{Timed: true})
		return err
	})
	if err != nil {
		return err
	}
	err = s.run(ctx, name, Inference, func() error {
		_, err := models.Counterfactual(ctx, m, s.images, nil)
		return err
	})
	if err != nil || !slices.ContainsFunc(s.plan.Corruptions, corrupt.Kind.IsAttack) {
		return err
	}
	return s.run(ctx, name, Attack, func() error {
		attacker, err := attack.New(m)
		if err != nil {
			return err
		}
		_, err = attacker.Worst(ctx, s.images, nil, 1)
		return err
	})
}
