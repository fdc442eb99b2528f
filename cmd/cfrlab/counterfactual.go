package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

// doFlags say what to set.
type doFlags struct {
	settings []string
	sweep    string
	raw      bool
}

func counterfactualCommand() *cobra.Command {
	var flags trainFlags
	var do doFlags
	cmd := &cobra.Command{
		Use: "counterfactual IN OUT", Short: "Draw the counterfactuals of a file or folder to OUT/<stem>.png", Args: arguments(2),
		Example: "  cfrlab counterfactual images out --do angle=0.5 --do light=0\n  cfrlab counterfactual one.png out --raw --sweep light=60:140:9",
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := flags.config()
			if err == nil {
				config, err = config.Resolve()
			}
			if err != nil {
				return err
			}
			dos, err := do.interventions(config)
			if err != nil {
				return err
			}
			files, err := picture.ListFor(args[0], args[1])
			if err != nil {
				return err
			}
			if err := models.CheckOutputs(cmd.Context(), config.Data, files, args[1]); err != nil {
				return err
			}
			if err := checkLabelsUnaffected(files, args[1]); err != nil {
				return err
			}
			m, err := models.Train(cmd.Context(), config)
			if err != nil {
				return err
			}
			if err := models.CounterfactualFiles(cmd.Context(), m, config.Data, files, args[1], dos...); err != nil {
				return err
			}
			return printf(cmd, "wrote %d images to %s\n", len(files), args[1])
		},
	}
	flags.add(cmd, "model")
	flags.addGraph(cmd)
	addForceFlag(cmd)
	cmd.Flags().StringSliceVar(&do.settings, "do", nil, "set a variable, as name=c; none reconstructs")
	cmd.Flags().StringVar(&do.sweep, "sweep", "", "move a variable, as name=from:to:count, and write each image's results side by side")
	cmd.Flags().BoolVar(&do.raw, "raw", false, "take values in the labels' own units, not normalised ones")
	return cmd
}

func (f doFlags) variables() (names []string) {
	for _, setting := range f.settings {
		name, _, _ := strings.Cut(setting, "=")
		names = append(names, name)
	}
	return names
}

func (f doFlags) interventions(config models.Config) (dos []dataset.Do, err error) {
	base := dataset.Do{}
	for _, setting := range f.settings {
		name, text, _ := strings.Cut(setting, "=")
		c, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return nil, fmt.Errorf("--do %s is not name=c, such as angle=0.5", setting)
		}
		if _, twice := base[name]; twice {
			return nil, fmt.Errorf("--do sets %s twice", name)
		}
		base[name] = c
	}
	if dos = []dataset.Do{base}; f.sweep != "" {
		name, text, _ := strings.Cut(f.sweep, "=")
		var from, to float64
		var count int
		if _, err := fmt.Sscanf(text+"\n", "%g:%g:%d\n", &from, &to, &count); err != nil || count < 2 || count > 100 {
			return nil, fmt.Errorf("--sweep %s is not name=from:to:count with a count of 2 to 100, such as angle=-1:1:9", f.sweep)
		}
		if _, twice := base[name]; twice {
			return nil, fmt.Errorf("--do and --sweep both set %s", name)
		}
		dos = dataset.Sweep(base, name, from, to, count)
	}
	for k := range dos {
		if f.raw {
			dos[k], err = dataset.FromRaw(config.Data, dos[k])
		}
		if err == nil {
			err = config.Check(dos[k])
		}
		if err != nil {
			return nil, err
		}
	}
	return dos, nil
}
