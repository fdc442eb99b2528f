package main

import (
	"github.com/spf13/cobra"

	"cfrlab/lib/models"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

func trainCommand() *cobra.Command {
	var flags trainFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use: "train", Short: "Train a model into the store, and say how good it is", Args: arguments(0),
		Example: "  cfrlab train --model causalvae --seed 1",
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := flags.config()
			if err != nil {
				return err
			}
			m, err := models.Train(cmd.Context(), config)
			if err != nil {
				return err
			}
			card, err := study.Quality(cmd.Context(), m, config.Data.Info().DefaultC())
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd, card)
			}
			learned := card.Learned
			if learned != "" {
				learned = "\nThe graph, with the mean slopes of the learned mechanisms as its weights:\n\n" + learned
			}
			return printf(cmd, "%s %s: %d weights, %s backend\n\n%v\n%v%s", card.Model, m.Key, m.Weights.Count(""), m.Backend,
				results.ModelTable(card), results.QualityTable(card), learned)
		},
	}
	flags.add(cmd, "model")
	flags.addGraph(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
