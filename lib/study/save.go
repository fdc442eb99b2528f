package study

import (
	"context"
	"path/filepath"

	"cfrlab/lib/dataset"
	"cfrlab/lib/guard"
	"cfrlab/lib/models"
	"cfrlab/lib/report"
)

// modelGuard lets a model's folder be replaced only by the same model, on any backend.
func modelGuard(ctx context.Context, c models.Config) *guard.Guard {
	work := report.Work("model", c.Data.Info().Key, c.Graph.String(), c.Model, c.Info().Settings, c.Seed)
	return guard.New(dataset.WithInputs(ctx, c.Data), work)
}

// CheckSave returns the error that [Save] would give for the model of a resolved c, without training it.
func CheckSave(ctx context.Context, c models.Config, dir string) error {
	if err := c.Savable(); err != nil {
		return err
	}
	return modelGuard(ctx, c).Check(filepath.Join(dir, models.DescriptionFile), filepath.Join(dir, models.WeightsFile))
}

// Save writes a trained model to a folder, with its quality card. [models.Open] reads it.
func Save(ctx context.Context, m *models.Model, dir string) error {
	card, err := Quality(ctx, m)
	if err != nil {
		return err
	}
	files, err := m.Files(dir, card)
	if err != nil {
		return err
	}
	return modelGuard(ctx, m.Config).Write(files...)
}
