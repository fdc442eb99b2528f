package main

import (
	"github.com/spf13/cobra"

	"cfrlab/datasets/graphs"
	"cfrlab/lib/ers"
)

func ersCommand() *cobra.Command {
	var asJSON, transpose, exact bool
	cmd := &cobra.Command{
		Use: "ers GRAPH", Short: "Score a graph's edges and rank its interventions", Args: arguments(1),
		Long:    "GRAPH is a file, or one of pendulum, celeba-smile and celeba-beard.",
		Example: "  cfrlab ers celeba-smile\n  cfrlab ers mine.dag --json",
		RunE: func(cmd *cobra.Command, args []string) error {
			g, err := graphs.Open(args[0])
			if err != nil {
				return err
			}
			if transpose {
				g = g.Transposed()
			}
			scores, err := ers.Score(cmd.Context(), g)
			if err == nil && exact && scores.Lambda2 == nil {
				err = scores.AddExact(cmd.Context())
			}
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd, scores)
			}
			return printf(cmd, "%v\n%v", scores.Table(), scores.EdgeTable())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&transpose, "transpose", false, "reverse every edge")
	cmd.Flags().BoolVar(&exact, "exact", false, "compute the exact values above 2,000 variables too")
	return cmd
}
