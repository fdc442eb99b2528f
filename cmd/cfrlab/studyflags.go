package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/lib/corrupt"
	"cfrlab/lib/dag"
	"cfrlab/lib/features"
	"cfrlab/lib/frechet"
	"cfrlab/lib/metric"
	"cfrlab/lib/study"
)

// corruptionFlags choose the cells of the grid.
type corruptionFlags struct {
	kinds      []string
	severities []int
}

// add takes the default corruptions, if they are not the papers'.
func (f *corruptionFlags) add(cmd *cobra.Command, kinds ...string) {
	usage := "corruptions by name, or noise, or all; in a study, also attack"
	if kinds == nil {
		usage += " (default the papers' 16)"
	}
	cmd.Flags().StringSliceVar(&f.kinds, "kind", kinds, usage)
	cmd.Flags().IntSliceVar(&f.severities, "severity", nil, "severities from 1 to 5 (default all)")
}

func addExtractorFlags(cmd *cobra.Command, choice *features.Choice, name, usage string) {
	cmd.Flags().StringVar(&choice.Name, "features", name,
		"feature extractor: "+strings.Join(features.Names(), ", ")+usage)
	cmd.Flags().StringVar(&choice.Weights, "weights", "", "a pretrained extractor's weights: "+
		"a .safetensors or PyTorch file, a Hugging Face repository, or pytorch-fid (default its usual ones)")
}

// studyFlags choose what is measured.
type studyFlags struct {
	modelFlags
	variants, joint []string
	grid            corruptionFlags
	extractor       features.Choice
	metric          string
	seeds, images   int
	c               []float64
}

// add adds all the flags of a study.
func (f *studyFlags) add(cmd *cobra.Command) {
	f.modelFlags.add(cmd, "models, separated by commas")
	cmd.Flags().StringArrayVar(&f.variants, "variant", nil,
		"one more model to train, as NAME=FLAGS, such as held='--lipschitz default'; other flags are the study's")
	cmd.Flags().StringSliceVar(&f.joint, "joint", nil, "also set these variables at once, as a+b")
	f.addMeasure(cmd, 1)
}

// addMeasure adds the flags that say how models are measured, with the default seeds and corruptions.
func (f *studyFlags) addMeasure(cmd *cobra.Command, seeds int, kinds ...string) {
	f.grid.add(cmd, kinds...)
	addExtractorFlags(cmd, &f.extractor, "",
		" (default tuned; with free latents, resnet18-early; in the paper profile, inception-tuned)")
	flags := cmd.Flags()
	flags.StringVar(&f.metric, "metric", "frechet", "distance between features: frechet, kid or paired")
	flags.IntVar(&f.seeds, "seeds", seeds, "number of seeds, counting up from --seed")
	flags.IntVar(&f.images, "images", 0, "number of test images (default 500; in the paper profile, all)")
	flags.Float64SliceVar(&f.c, "c", nil,
		"values that each variable is set to, in normalised units (default 0; with a yes/no variable, 0.8); "+
			"a category takes each of its own")
}

// config opens the data set and the outside models. Call close afterwards.
func (f *studyFlags) config(tried ...*dag.Graph) (c study.Config, err error) {
	switch {
	case f.seeds < 1:
		return c, fmt.Errorf("--seeds must be at least 1, not %d", f.seeds)
	case f.changed("images") && f.images < 2:
		return c, frechet.TooFew(f.images)
	}
	c = study.Config{
		Seeds: f.seeds, Images: f.images, C: f.c, Severities: f.grid.severities,
		Extractor: f.extractor, Metric: metric.Metric(f.metric),
	}
	for _, set := range f.joint {
		c.Joint = append(c.Joint, strings.Split(set, "+"))
	}
	if c.Corruptions, err = corrupt.Named(f.grid.kinds...); err != nil {
		return c, err
	}
	markInputs(f.cmd, f.extractor.Weights)
	return c, f.addModels(&c, tried)
}

func (f *studyFlags) addModels(c *study.Config, tried []*dag.Graph) error {
	builtin, paths, err := f.split()
	if err != nil {
		return err
	}
	if f.outsideCount(paths) > 0 && len(builtin)+len(f.variants) == 0 {
		if err := f.refuseTrainingFlags(); err != nil {
			return err
		}
	}
	for _, text := range f.variants {
		variant, err := parseVariant(f.cmd, text)
		if err != nil {
			return err
		}
		c.Variants = append(c.Variants, variant)
	}
	if c.Train, err = f.base(tried...); err != nil {
		return err
	}
	c.Models = builtin
	if len(builtin) > 0 {
		c.Train.Model = builtin[0] // which a variant is of, unless it names another
	}
	c.Own, err = f.openOutside(c.Train, paths)
	return err
}
