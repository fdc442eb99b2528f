// Package datasets opens a data set by its name or its folder. Start with [Load].
// Each kind of set has a package of its own below this one.
package datasets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"cfrlab/datasets/celeba"
	"cfrlab/datasets/flow"
	"cfrlab/datasets/folder"
	"cfrlab/datasets/morphomnist"
	"cfrlab/datasets/pendulum"
	"cfrlab/datasets/portraits"
	"cfrlab/datasets/scene"
	"cfrlab/internal/names"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/progress"
)

// Names lists the built-in data sets.
func Names() []string { return []string{"pendulum", "flow", "scene", "portraits"} }

// Builtin reports whether name is one of [Names]. To read a folder of that name, write ./ before it.
func Builtin(name string) bool {
	_, err := names.Find("data set", name, Names())
	return err == nil
}

// Options changes how a set is rendered or read.
type Options struct {
	// Noise scales the effects' own noise. By default it is 1.
	Noise *float64
	// Truth is the graph that a scene is rendered from.
	Truth *dag.Graph
	// Folder says how a folder is read. Its Graphs also choose the variables of portraits.
	Folder folder.Options
}

// Open is [Load] without a context, so it reports nothing and cannot be interrupted. That suits a built-in set.
func Open(name string, options Options) (dataset.Set, error) {
	return Load(context.Background(), name, options)
}

// Load returns a built-in data set, or the one in a folder: CelebA, Morpho-MNIST, images with a table of labels,
// or a subfolder for each class. It reports how a folder was read, with [progress.Notice].
func Load(ctx context.Context, name string, options Options) (dataset.Set, error) {
	if Builtin(name) {
		return render(strings.ToLower(strings.TrimSpace(name)), options)
	}
	set, err := read(ctx, name, options)
	if err != nil {
		return nil, err
	}
	reportNotes(ctx, set)
	return set, nil
}

func reportNotes(ctx context.Context, set dataset.Set) {
	for _, note := range set.Info().Notes {
		progress.Notice(ctx, "%s: %s", set.Info().Name, note)
	}
}

func render(name string, options Options) (dataset.Set, error) {
	noise := 1.0
	if options.Noise != nil {
		noise = *options.Noise
	}
	switch {
	case options.Folder.Side != 0:
		return nil, fmt.Errorf("%s is rendered at one size: only a folder is resized", name)
	case name == "scene":
		return scene.New(options.Truth, noise)
	case options.Truth != nil:
		return nil, fmt.Errorf("%s has mechanisms of its own: only a scene is rendered from a graph", name)
	case name == "portraits":
		return portraits.New(noise, options.Folder.Graphs...)
	case name == "flow":
		return flow.New(noise)
	}
	return pendulum.New(noise)
}

func read(ctx context.Context, dir string, options Options) (dataset.Set, error) {
	stat, err := os.Stat(dir)
	switch {
	case err != nil && strings.HasPrefix(strings.ToLower(dir), "celeba"):
		return nil, fmt.Errorf("there is no folder %s, and cfrlab may not pass CelebA on: "+
			"get it from %s, and name its folder", dir, celeba.Source)
	case err != nil:
		return nil, fmt.Errorf("unknown data set %q: it is neither a folder nor one of %s", dir, names.List(Names()))
	case options.Noise != nil || options.Truth != nil:
		return nil, fmt.Errorf("%s is read as it is: only a rendered set takes a noise or a true graph", dir)
	case !stat.IsDir():
		return nil, fmt.Errorf("%s is a file, and %w: name the folder that holds the images and their table",
			dir, folder.ErrNoImages)
	case folder.Holds(dir):
		return folder.Open(ctx, dir, options.Folder)
	case celeba.Holds(dir):
		return celeba.Open(ctx, dir, options.Folder)
	case morphomnist.Holds(dir):
		return morphomnist.Open(dir, options.Folder)
	}
	set, err := folder.Open(ctx, dir, options.Folder)
	if errors.Is(err, folder.ErrNoLabels) {
		return nil, fmt.Errorf("%s holds no data set: it needs a labels.csv beside its images (or a metadata.csv "+
			"or metadata.jsonl), a subfolder of images for each class, CelebA's list_attr_celeba, "+
			"or Morpho-MNIST's IDX files", dir)
	}
	return set, err
}
