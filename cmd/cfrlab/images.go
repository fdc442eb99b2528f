package main

import (
	"fmt"
	"os"
	"path/filepath"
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
		Use: "data NAME OUT", Short: "Write a data set as PNG files and labels.csv", Args: arguments(2),
		Example: "  cfrlab data pendulum images --noise 0\n  cfrlab data scene images --graph mine.dag",
		RunE: func(cmd *cobra.Command, args []string) error {
			if data.name = args[0]; datasets.Builtin(data.name) {
				data.truth, graph = graph, ""
			} else if nested(args[0], args[1]) {
				return fmt.Errorf("%s and %s overlap: name another folder, so that no image is overwritten", args[0], args[1])
			}
			set, _, err := data.openUnder(graph)
			if err != nil {
				return err
			}
			if err := dataset.Export(cmd.Context(), set, args[1]); err != nil {
				return err
			}
			return printf(cmd, "wrote %d images, labels.csv and graph.dag to %s\n", set.Len(), args[1])
		},
	}
	data.addOptions(cmd)
	cmd.Flags().StringVar(&graph, "graph", "", "graph that a scene is rendered from, or that chooses the variables of a folder")
	return cmd
}

// nested reports whether one of two folders is the other, or lies in it.
func nested(a, b string) bool {
	within := func(inner, outer string) bool {
		target, err := os.Stat(outer)
		if resolved, err := filepath.EvalSymlinks(inner); err == nil {
			inner = resolved
		}
		for path, _ := filepath.Abs(inner); err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
			if stat, _ := os.Stat(path); os.SameFile(stat, target) {
				return true
			}
		}
		return false
	}
	return within(a, b) || within(b, a)
}

func corruptCommand() *cobra.Command {
	var grid corruptionFlags
	var seed int64
	cmd := &cobra.Command{
		Use: "corrupt IN OUT", Short: "Corrupt a file or folder to OUT/<kind>/<severity>/<stem>.png", Args: arguments(2),
		Long:    "The corruptions are " + strings.Join(corrupt.Names(corrupt.All()), ", ") + ".",
		Example: "  cfrlab corrupt photos out --kind fog,snow --severity 1,5",
		RunE: func(cmd *cobra.Command, args []string) error {
			kinds, err := corrupt.Named(grid.kinds...)
			if err != nil {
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
	cmd.Flags().Int64Var(&seed, "seed", 0, "seed of the random corruptions")
	return cmd
}
