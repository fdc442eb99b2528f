package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/lib/backend"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
)

func dataCommand() *cobra.Command {
	var data dataFlags
	cmd := &cobra.Command{
		Use: "data NAME OUT", Short: "Write a data set as PNG files and labels.csv", Args: arguments(2),
		Example: "  cfrlab data pendulum images --noise 0\n  cfrlab data scene images --graph mine.dag",
		RunE: func(cmd *cobra.Command, args []string) error {
			data.name = args[0]
			set, err := data.open()
			if err != nil {
				return err
			}
			if err := dataset.Export(cmd.Context(), set, args[1]); err != nil {
				return err
			}
			return printf(cmd, "wrote %d images, labels.csv and graph.dag to %s\n", set.Len(), args[1])
		},
	}
	data.addNoise(cmd)
	cmd.Flags().StringVar(&data.truth, "graph", "", "graph that a scene is rendered from")
	return cmd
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

func fidCommand() *cobra.Command {
	var data dataFlags
	var extractor, on string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "fid A B", Short: "Measure the Fréchet distance between two image folders or .npy matrices", Args: arguments(2),
		Example: "  cfrlab fid clean foggy --features tuned --dataset pendulum\n  cfrlab fid a.npy b.npy --json",
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := features.Compare(cmd.Context(), args[0], args[1], func() (features.Extractor, error) {
				if extractor == "inception" {
					return nil, errors.New("this version has no Inception features: use --features tuned, or give two .npy matrices of features")
				}
				set, err := data.open()
				if err != nil {
					return nil, err
				}
				return features.Open(cmd.Context(), extractor, set, backend.Name(on))
			})
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd, c)
			}
			return printf(cmd, "Fréchet distance %.10g (%s features, d = %d, N = %d and %d)\n", c.Distance, c.Features, c.Dimensions, c.Sizes[0], c.Sizes[1])
		},
	}
	data.add(cmd)
	addBackendFlag(cmd, &on)
	cmd.Flags().StringVar(&extractor, "features", "inception", "feature extractor; this version has only tuned, which is trained on --dataset")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
