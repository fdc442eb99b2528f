package main

import (
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/datasets"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
)

func dataCommand() *cobra.Command {
	var data dataFlags
	var graph string
	cmd := &cobra.Command{
		Use:     "data NAME OUT",
		Short:   "Write a data set as PNG files and labels.csv",
		Args:    arguments(2),
		Example: "  cfrlab data pendulum images --noise 0\n  cfrlab data scene images --graph mine.dag",
		RunE: func(cmd *cobra.Command, args []string) error {
			data.name = args[0]
			if datasets.Builtin(data.name) && !strings.EqualFold(data.name, "portraits") {
				data.truth, graph = graph, ""
			}
			set, _, err := data.openUnder(graph)
			if err != nil {
				return err
			}
			if err := checkHidesNoTable(args[1]); err != nil {
				return err
			}
			if err := dataset.Export(cmd.Context(), set, args[1]); err != nil {
				return err
			}
			return printf(cmd, "wrote %d images, labels.csv and graph.dag to %s\n", set.Len(), args[1])
		},
	}
	data.addOptions(cmd)
	addForceFlag(cmd)
	cmd.Flags().StringVar(&graph, "graph", "",
		"graph that a scene is rendered from, or that chooses the variables of portraits or of a folder")
	return cmd
}

func corruptCommand() *cobra.Command {
	var grid corruptionFlags
	var seed int64
	cmd := &cobra.Command{
		Use:     "corrupt IN OUT",
		Short:   "Corrupt a file or folder to OUT/<kind>/<severity>/<stem>.png",
		Args:    arguments(2),
		Long:    "The corruptions are " + strings.Join(corrupt.Names(corrupt.All()), ", ") + ".",
		Example: "  cfrlab corrupt photos out --kind fog,snow --severity 1,5",
		RunE: func(cmd *cobra.Command, args []string) error {
			kinds, err := corrupt.Named(grid.kinds...)
			if err != nil {
				return err
			}
			if err := checkNotADataSet(args[1]); err != nil {
				return err
			}
			written, err := corrupt.Files(cmd.Context(), args[0], args[1], kinds, grid.severities, seed)
			if err != nil {
				return err
			}
			return printf(cmd, "wrote %d images to %s\n", written, args[1])
		},
	}
	grid.add(cmd)
	addForceFlag(cmd)
	cmd.Flags().Int64Var(&seed, "seed", 0, "seed of the random corruptions")
	return cmd
}
