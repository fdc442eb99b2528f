package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/datasets"
	"cfrlab/datasets/folder"
	"cfrlab/datasets/graphs"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// dataFlags choose a data set.
type dataFlags struct {
	name, truth string
	noise       float64
	folder      folder.Options
	cmd         *cobra.Command
	// labelsOnly says that the command reads no image, so that a table alone will do.
	labelsOnly bool
	// recordedGraphs has the graphs that --from supplies, by the values that stand for them in --graph and --truth.
	recordedGraphs map[string]*dag.Graph
}

// addOptions adds the flags that shape a set, and not those that name it.
func (f *dataFlags) addOptions(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.IntVar(&f.folder.Side, "size", 0,
		"longer side that a folder's images are resized to (default their own, up to 128)")
	flags.BoolVar(&f.folder.SkipMissing, "skip-missing", false,
		"leave out, and list, the rows of a folder's labels that lack an image or a label")
	flags.StringVar(&f.folder.Subject, "subject", "",
		"column that names the person or object in each image, or none (default the one named subject)")
	flags.Float64Var(&f.noise, "noise", 1,
		"scale of the effects' own noise; 0 is a set as published, and the default of the paper profile")
}

func (f *dataFlags) add(cmd *cobra.Command) {
	usage := "data set: " + strings.Join(datasets.Names(), ", ") +
		", or a folder of CelebA, Morpho-MNIST, images with a labels.csv, or a subfolder for each class"
	if f.labelsOnly {
		usage += "; or a table of labels with no images"
	}
	cmd.Flags().StringVar(&f.name, "dataset", "pendulum", usage)
	cmd.Flags().StringVar(&f.truth, "truth", "", "graph that a scene is rendered from")
	f.addOptions(cmd)
}

func (f *dataFlags) changed(flag string) bool { return f.cmd.Flags().Changed(flag) }

func (f *dataFlags) isScene() bool { return strings.EqualFold(f.name, "scene") }

func (f *dataFlags) openGraph(value string) (*dag.Graph, error) {
	if g, recorded := f.recordedGraphs[value]; recorded {
		return g, nil
	}
	return graphs.Open(value)
}

// open takes the graphs that will be tried, which choose the variables of a folder.
func (f *dataFlags) open(tried ...*dag.Graph) (_ dataset.Set, err error) {
	options := datasets.Options{Folder: f.folder}
	options.Folder.Graphs = tried
	if f.changed("subject") && f.folder.Subject == "" {
		options.Folder.Subject = folder.NoSubject
	}
	if datasets.Builtin(f.name) && f.changed("subject") {
		return nil, fmt.Errorf("%s has no table: only a folder takes --subject", f.name)
	}
	if datasets.Builtin(f.name) || f.changed("noise") {
		options.Noise = &f.noise
	}
	if f.truth != "" {
		if options.Truth, err = f.openGraph(f.truth); err != nil {
			return nil, err
		}
	}
	load := datasets.Load
	if f.labelsOnly {
		load = datasets.LoadLabels
	}
	set, err := load(f.cmd.Context(), f.name, options)
	if err != nil {
		return nil, err
	}
	markInputs(f.cmd, f.truth)
	f.cmd.SetContext(dataset.WithInputs(f.cmd.Context(), set))
	return set, nil
}

// openUnder is open for the graph that a flag names, if it names one. A scene with no truth is rendered from it.
func (f dataFlags) openUnder(graph string, tried ...*dag.Graph) (set dataset.Set, g *dag.Graph, err error) {
	if f.isScene() && f.truth == "" {
		f.truth = graph
		graph = ""
	}
	if graph != "" {
		if g, err = f.openGraph(graph); err != nil {
			return nil, nil, err
		}
		markInputs(f.cmd, graph)
		tried = append(tried, g)
	}
	set, err = f.open(tried...)
	return set, g, err
}
