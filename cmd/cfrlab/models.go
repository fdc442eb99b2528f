package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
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
			card, err := study.Quality(cmd.Context(), m, 0)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd, card)
			}
			return printf(cmd, "%s %s: %d weights, %s backend\n\n%v", card.Model, m.Key, m.Weights.Count(), m.Backend, results.QualityTable(card))
		},
	}
	flags.add(cmd, "model")
	flags.addGraph(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func counterfactualCommand() *cobra.Command {
	var flags trainFlags
	var settings []string
	cmd := &cobra.Command{
		Use: "counterfactual IN OUT", Short: "Draw the counterfactuals of a file or folder to OUT/<stem>.png", Args: arguments(2),
		Example: "  cfrlab counterfactual images out --do angle=0.5 --do light=0",
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := flags.config()
			if err != nil {
				return err
			}
			do, err := parseDo(settings)
			if err != nil {
				return err
			}
			if _, err := do.Resolve(config.Data.Info()); err != nil {
				return err
			}
			files, err := picture.ListFor(args[0], args[1])
			if err != nil {
				return err
			}
			m, err := models.Train(cmd.Context(), config)
			if err != nil {
				return err
			}
			if err := m.CounterfactualFiles(cmd.Context(), files, args[1], do); err != nil {
				return err
			}
			return printf(cmd, "wrote %d images to %s\n", len(files), args[1])
		},
	}
	flags.add(cmd, "model")
	flags.addGraph(cmd)
	cmd.Flags().StringSliceVar(&settings, "do", nil, "set a variable, as name=c in normalised units; none reconstructs")
	return cmd
}

func parseDo(settings []string) (dataset.Do, error) {
	do := dataset.Do{}
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		c, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return nil, fmt.Errorf("--do %s is not name=c, such as angle=0.5", setting)
		}
		if _, twice := do[name]; twice {
			return nil, fmt.Errorf("--do sets %s twice", name)
		}
		do[name] = c
	}
	return do, nil
}
