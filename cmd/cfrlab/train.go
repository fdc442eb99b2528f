package main

import (
	"github.com/spf13/cobra"

	"cfrlab/lib/models"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

func trainCommand() *cobra.Command {
	var flags trainFlags
	var out string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "train",
		Short:   "Train a model into the store, and say how good it is",
		Example: "  cfrlab train --model causalvae --seed 1\n  cfrlab train --dataset photos --out my-model",
		Args:    arguments(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := trainInto(cmd, flags, out)
			if err != nil {
				return err
			}
			card, err := study.Quality(cmd.Context(), m)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, card)
			}
			return printCard(cmd, m, card)
		},
	}
	flags.add(cmd, "model")
	flags.addGraph(cmd)
	addForceFlag(cmd)
	addStretchFlag(cmd)
	cmd.Flags().StringVar(&out, "out", "", "also save the model in this folder, which --model then takes")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// trainInto trains the model, and saves it in the folder out if one is named.
func trainInto(cmd *cobra.Command, flags trainFlags, out string) (*models.Model, error) {
	config, err := flags.training()
	if err != nil {
		return nil, err
	}
	ctx := cmd.Context()
	// The card is measured afterwards, so what would stop it is found now.
	if err := (study.Config{Train: config}).Check(); err != nil {
		return nil, err
	}
	if out == "" {
		return models.Train(ctx, config)
	}
	if err := study.CheckSave(ctx, config, out); err != nil {
		return nil, err
	}
	m, err := models.Train(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := study.Save(ctx, m, out); err != nil {
		return nil, err
	}
	progress.Note(ctx, "saved the model in %s", out)
	return m, nil
}

func printCard(cmd *cobra.Command, m *models.Model, card results.Card) error {
	learned := ""
	if card.Learned != "" {
		learned = "\nThe graph, with the mean slopes of the learned mechanisms as its weights:\n\n" + card.Learned
	}
	return printf(cmd, "%s %s: %d weights, %s backend\n\n%v\n%v%s", card.Model, m.Key, m.Weights.Count(""), m.Backend,
		results.ModelTable(card), results.QualityTable(card), learned)
}
