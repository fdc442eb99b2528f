package models

import (
	"context"
	"errors"
	"fmt"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/internal/parallel"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// Generator is any model that cfrlab can measure: it turns images and interventions into images. A trained
// [Model] is one, and [FromFunc] makes one of a Go function. Studies and quality cards need nothing more.
// [Latents], [Differentiable] and [Certifiable] are optional.
type Generator interface {
	// Info describes the model.
	Info() Info
	// Generate draws the counterfactuals of the first n images of a batch under each intervention in turn, and
	// hands them to use. An empty intervention asks for the reconstruction. It may be called concurrently.
	//
	// The batch is [rows, H, W, 3], as bytes or as floats from 0 to 1. What use gets has the same dimensions,
	// and either type. Both may be on the device, and use must not keep its tensor.
	Generate(ctx context.Context, batch *tensors.Tensor, n int, dos []dataset.Do, use Use) error
}

// Use receives the counterfactuals of a batch under intervention number k.
type Use func(k int, drawn *tensors.Tensor) error

// Info describes a [Generator]. Only Name is required.
type Info struct {
	// Name is what results call the model.
	Name string
	// Key must change whenever the model's answers do, because stored results are found by it. If it is empty,
	// the model is identified by its answers on a few of the images of each measurement.
	Key string
	// Settings lists how the model differs from the default one of its name, such as "steps 500".
	Settings string
	// Builtin says that it is one of cfrlab's own models, trained on the data that it is now used on.
	Builtin bool

	// Graph is the causal graph that the model follows, if that is known.
	Graph *dag.Graph
	// NoGraph says that the model has no edges, as a twin. NoDo says that it can only reconstruct.
	NoGraph, NoDo bool

	// W and H are the size of the images that it takes, or 0 for any size.
	W, H int
	// Side is that of the square that it resizes images to inside, if it does. Shrinking removes noise.
	Side int

	// DataKey and Seed say what the model was trained on, if Key covers that.
	DataKey string
	Seed    int64
	// Smooth is the deviation of the input noise that it was trained on: see [Config.Smooth].
	Smooth float64
	// TrainedOn names the corruptions that it saw in training. They are no test of it, and results mark them.
	TrainedOn []string
	// StepLimit is the value of CFRLAB_STEP_LIMIT if that cut the training short.
	StepLimit int
	// OneRound says that the model answers all requests in one go, and so cannot be given its own outputs.
	OneRound bool
}

// Latents is a [Generator] that shows its latents.
type Latents interface {
	// Latents returns the z of each image, under one intervention for all or one each: a number for each
	// variable of the data set, in normalised units, and then any others.
	Latents(ctx context.Context, images []*picture.Image, dos ...dataset.Do) ([][]float64, error)
}

// Counterfactual returns what any model draws for the images: under one intervention for all, or one each.
// With none it reconstructs.
func Counterfactual(
	ctx context.Context, g Generator, images []*picture.Image, dos ...dataset.Do,
) ([]*picture.Image, error) {
	if m, ok := g.(*Model); ok { // it can give each image of a batch an intervention of its own
		return m.Counterfactual(ctx, images, dos...)
	}
	if err := checkCounts(len(images), len(dos)); err != nil || len(images) == 0 {
		return nil, err
	}
	w, h := g.Info().sizeFor(images[0])
	if len(dos) <= 1 {
		return engine.Apply(ctx, images, w, h, func(batch *tensors.Tensor, _, n int) ([]*picture.Image, error) {
			drawn, err := Pictures(ctx, g, batch, n, dos...)
			if err != nil {
				return nil, err
			}
			return drawn[0], nil
		})
	}
	return parallel.Map(ctx, len(images), func(i int) (*picture.Image, error) {
		batch := engine.Pack(images[i:i+1], 1, w, h)
		defer engine.Free(batch)
		drawn, err := Pictures(ctx, g, batch, 1, dos[i])
		if err != nil {
			return nil, err
		}
		return drawn[0][0], nil
	})
}

// Generate is [Generator.Generate] for a batch whose first images have the given names.
// A [Model] takes from each name the draws that its binary and categorical children follow.
func Generate(
	ctx context.Context, g Generator, batch *tensors.Tensor, names []string, dos []dataset.Do, use Use,
) error {
	if m, ok := g.(*Model); ok {
		return m.generate(ctx, batch, names, dos, use)
	}
	return g.Generate(ctx, batch, len(names), dos, use)
}

func namesOfImages(images []*picture.Image) (names []string) {
	for _, image := range images {
		names = append(names, image.Name)
	}
	return names
}

// Pictures is [Generator.Generate] with the results on the host: n images for each intervention.
// With no intervention it reconstructs.
func Pictures(
	ctx context.Context, g Generator, batch *tensors.Tensor, n int, dos ...dataset.Do,
) ([][]*picture.Image, error) {
	return namedPictures(ctx, g, batch, make([]string, n), dos)
}

func namedPictures(
	ctx context.Context, g Generator, batch *tensors.Tensor, names []string, dos []dataset.Do,
) ([][]*picture.Image, error) {
	if len(dos) == 0 {
		dos = []dataset.Do{nil}
	}
	all := make([][]*picture.Image, len(dos))
	err := Generate(ctx, g, batch, names, dos, func(k int, drawn *tensors.Tensor) (err error) {
		all[k], err = engine.Unpack(drawn, len(names))
		return err
	})
	return all, err
}

func (info Info) sizeFor(image *picture.Image) (w, h int) {
	if info.W == 0 {
		return image.W, image.H
	}
	return info.W, info.H
}

func checkCounts(images, dos int) error {
	if dos > 1 && dos != images {
		return fmt.Errorf("%d interventions do not fit %d images", dos, images)
	}
	return nil
}

// FromFunc makes a model of a function that returns the counterfactual of one image, at the same size. The
// values in do are in normalised units, and an empty do asks for the reconstruction. The function may change
// the image that it is given, and may be called concurrently.
func FromFunc(name string, draw func(image *picture.Image, do dataset.Do) *picture.Image) Generator {
	return funcModel{name: name, draw: draw}
}

type funcModel struct {
	name string
	draw func(image *picture.Image, do dataset.Do) *picture.Image
}

func (f funcModel) Info() Info { return Info{Name: f.name} }

func (f funcModel) Generate(ctx context.Context, batch *tensors.Tensor, n int, dos []dataset.Do, use Use) error {
	rows, h, w := batch.Shape().Dim(0), batch.Shape().Dim(1), batch.Shape().Dim(2)
	for k, do := range dos {
		images, err := engine.Unpack(batch, n)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		for i, image := range images {
			images[i] = f.draw(image, do)
			if drawn := images[i]; drawn == nil || drawn.W != w || drawn.H != h || len(drawn.Pix) != 3*w*h {
				return fmt.Errorf("under %v, %s did not return an image of %d×%d, like its input", do, f.name, w, h)
			}
		}
		drawn := engine.Pack(images, rows, w, h)
		err = use(k, drawn)
		engine.Free(drawn)
		if err != nil {
			return err
		}
	}
	return nil
}
