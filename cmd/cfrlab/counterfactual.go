package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

const counterfactualExample = `  cfrlab counterfactual images out --do angle=0.5 --do light=0
  cfrlab counterfactual one.png out --raw --sweep light=60:140:9
  cfrlab counterfactual faces out --dataset people --do eyes=open --sweep pose
  cfrlab counterfactual images out --model my-model --do angle=0.5`

func counterfactualCommand() *cobra.Command {
	var flags modelFlags
	var do doFlags
	cmd := &cobra.Command{
		Use:     "counterfactual IN OUT",
		Short:   "Draw the counterfactuals of a file or folder to OUT/<stem>.png",
		Example: counterfactualExample,
		Args:    arguments(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			defer flags.close()
			return drawCounterfactuals(cmd, &flags, do, args[0], args[1])
		},
	}
	flags.add(cmd, "model")
	addForceFlag(cmd)
	cmd.Flags().StringSliceVar(&do.settings, "do", nil, "set a variable, as name=c or name=word; none reconstructs")
	cmd.Flags().StringVar(&do.sweep, "sweep", "",
		"move a variable, and write each image's results side by side: "+sweepForms)
	cmd.Flags().BoolVar(&do.raw, "raw", false, "take values in the labels' own units, not normalised ones")
	return cmd
}

func drawCounterfactuals(cmd *cobra.Command, flags *modelFlags, do doFlags, in, out string) error {
	choice, err := flags.one(onlyDescription)
	if err != nil {
		return err
	}
	ctx, data := cmd.Context(), choice.config.Data
	dos, err := do.interventions(choice)
	if err != nil {
		return err
	}
	files, err := picture.ListFor(in, out)
	if err != nil {
		return err
	}
	if err := models.CheckOutputs(ctx, data, files, out); err != nil {
		return err
	}
	if err := checkNotADataSet(out); err != nil {
		return err
	}
	if choice.outside == nil {
		if err := refuseNearMatch(cmd, choice.config); err != nil {
			return err
		}
	}
	err = flags.prepareRequests(func(g models.Generator) error {
		ignore := func(picture.File, *picture.Image) error { return nil }
		return models.DrawFiles(progress.Silent(ctx), g, data, files, dos, ignore)
	})
	if err != nil {
		return err
	}
	m, err := choice.model(cmd)
	if err != nil {
		return err
	}
	if err := models.CounterfactualFiles(ctx, m, data, files, out, dos...); err != nil {
		return err
	}
	return printf(cmd, "wrote %d images to %s\n%s", len(files), out, do.caption(data.Info(), dos))
}

// refuseNearMatch keeps a forgotten flag from starting a long training. It fails if the store lacks the model
// but has the same one with other settings, or, when --model was not given, any model of the same data set.
func refuseNearMatch(cmd *cobra.Command, c models.Config) error {
	const mostListed = 5
	near, err := models.NearMatches(cmd.Context(), c)
	if cmd.Flags().Changed("model") {
		near = slices.DeleteFunc(near, func(n models.Near) bool { return n.Model != c.Model })
	}
	if err != nil || len(near) == 0 {
		return err
	}
	var lines []string
	for _, n := range near[:min(len(near), mostListed)] {
		lines = append(lines, "  "+n.String())
	}
	return fmt.Errorf("the store has no %s of %s with these settings, but it has:\n%s\n"+
		"Give the flags of one of those. Or, to train this one, first run cfrlab train with the same flags",
		c.Model, c.Data.Info().Name, strings.Join(lines, "\n"))
}
