package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/metric"
	"cfrlab/lib/table"
)

func fidCommand() *cobra.Command {
	var data dataFlags
	var extractor features.Choice
	var on, graph string
	var metrics []string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "fid A B", Short: "Measure the Fréchet distance between two image folders or .npy matrices", Args: arguments(2),
		Example: "  cfrlab fid clean foggy --metric kid,paired\n  cfrlab fid clean foggy --features tuned --dataset pendulum\n  cfrlab fid a.npy b.npy --json",
		RunE: func(cmd *cobra.Command, args []string) error {
			var also []metric.Metric
			for _, name := range metrics {
				also = append(also, metric.Metric(name))
			}
			c, err := features.Compare(cmd.Context(), args[0], args[1], func() (features.Extractor, error) {
				var set dataset.Set
				choice, err := extractor.Resolve()
				if err == nil && choice.Name != "inception" {
					set, _, err = data.openUnder(graph)
				}
				if err != nil {
					return nil, err
				}
				return choice.Open(cmd.Context(), set, backend.Name(on))
			}, also...)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd, c)
			}
			return printf(cmd, "%s", describe(c))
		},
	}
	data.add(cmd)
	addBackendFlag(cmd, &on)
	addExtractorFlags(cmd, &extractor, "inception", "; the tuned ones are trained on --dataset")
	cmd.Flags().StringVar(&graph, "graph", "", "graph that chooses the variables of --dataset")
	cmd.Flags().StringSliceVar(&metrics, "metric", nil, "also measure kid, or paired: the mean squared distance between images of one name")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func describe(c features.Comparison) string {
	text := fmt.Sprintf("Fréchet distance %.10g (%s features, d = %d, N = %d and %d)\n", c.Distance, c.Features, c.Dimensions, c.Sizes[0], c.Sizes[1])
	if c.KID != nil {
		text += fmt.Sprintf("kernel distance %.10g\n", *c.KID)
	}
	if c.Paired != nil {
		text += fmt.Sprintf("paired distance %.10g\n", *c.Paired)
	}
	if c.Weights != "" {
		text += "weights: " + table.Printable(c.Weights) + "\n"
	}
	return text
}
