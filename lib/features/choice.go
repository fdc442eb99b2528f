package features

import (
	"context"
	"errors"
	"fmt"

	"cfrlab/internal/advice"

	"cfrlab/internal/dinov2"
	"cfrlab/internal/engine"
	"cfrlab/internal/names"
	"cfrlab/internal/pretrained"
	"cfrlab/internal/resnet"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/inception"
)

const (
	tunedName          = "tuned"
	inceptionName      = "inception"
	tunedInceptionName = "inception-tuned"
	int16InceptionName = "inception-int16"
	dinov2Name         = "dinov2"
	resnetName         = "resnet18"
	earlyResNetName    = "resnet18-early"
)

// Names lists the built-in extractors.
func Names() []string {
	return []string{
		tunedName, inceptionName, tunedInceptionName, int16InceptionName, dinov2Name, resnetName, earlyResNetName,
	}
}

// Choice names a built-in extractor.
type Choice struct {
	Name string // one of [Names]
	// Weights replaces a pretrained network's default weights. It is a .safetensors or PyTorch file,
	// a Hugging Face repository, or [inception.PyTorchFID].
	Weights string
}

// DefaultFor returns the extractor that a data set is measured on, unless another is chosen.
//
// That is "tuned" if the labels say all there is to say of an image. With free latents it is "resnet18-early":
// the tuned features see only the labels, so to them a mean face is as real as a photograph.
func DefaultFor(info dataset.Info) Choice {
	if info.Free > 0 {
		return Choice{Name: earlyResNetName}
	}
	return Choice{Name: tunedName}
}

// Pretrained returns an extractor that needs no data set, on its default weights and the default backend.
// For anything else, use [Choice.Open].
func Pretrained(ctx context.Context, name string) (Extractor, error) {
	var defaultBackend backend.Name
	return Choice{Name: name}.Open(ctx, nil, defaultBackend)
}

// Resolve checks the choice and corrects the letter case of its name. It loads nothing.
func (c Choice) Resolve() (Choice, error) {
	i, err := names.Find("feature extractor", c.Name, Names())
	if err != nil {
		return c, err
	}
	c.Name = Names()[i]
	if c.Name == tunedName && c.Weights != "" {
		return c, errors.New("weights are for Inception, DINOv2 and ResNet-18, and the tuned features have none: " +
			"choose inception, inception-tuned, dinov2, resnet18 or resnet18-early")
	}
	return c, nil
}

// NeedsData reports whether the extractor of a resolved choice is trained on a data set.
func (c Choice) NeedsData() bool { return c.Name == tunedName || c.Name == tunedInceptionName }

// Open returns the extractor. The tuned ones are trained on set, unless the store has them.
// For the others set may be nil. ResNet-18 works at the size of the set's images, or without a set at 224×224.
func (c Choice) Open(ctx context.Context, set dataset.Set, on backend.Name) (Extractor, error) {
	return c.open(ctx, set, opening{backend: on})
}

// Plan is [Choice.Open] for a dry run. It downloads and trains nothing: what is missing is added to the planner,
// and the extractor then has untrained weights.
func (c Choice) Plan(
	ctx context.Context, set dataset.Set, on backend.Name, planner *engine.Planner,
) (Extractor, error) {
	return c.open(ctx, set, opening{backend: on, planner: planner})
}

// opening says where an extractor runs, and whether it is only planned.
type opening struct {
	backend backend.Name
	planner *engine.Planner // nil unless this is a dry run
}

func (o opening) train(ctx context.Context, job engine.Job) (*engine.Trained, error) {
	job.Backend = o.backend
	if o.planner != nil {
		return o.planner.Plan(ctx, job)
	}
	return engine.Train(ctx, job)
}

func (c Choice) open(ctx context.Context, set dataset.Set, o opening) (Extractor, error) {
	c, err := c.Resolve()
	if err != nil {
		return nil, err
	}
	if c.NeedsData() && set == nil {
		return nil, fmt.Errorf("the %s features are trained on a data set, and none is given", c.Name)
	}
	switch c.Name {
	case inceptionName:
		return openInception(ctx, c.Weights, o)
	case tunedInceptionName:
		return tuneInception(ctx, c.Weights, set, o)
	case int16InceptionName:
		return openInt16Inception(ctx, c.Weights, o)
	case dinov2Name:
		return openDINOv2(ctx, c.Weights, o)
	case resnetName:
		return openResNet(ctx, c, resnet.Build, set, o)
	case earlyResNetName:
		e, err := openResNet(ctx, c, resnet.BuildEarly, set, o)
		return e, c.withAdvice(ctx, err)
	}
	return tune(ctx, set, o)
}

// FetchWeights downloads the choice's pretrained weights if need be, and trains nothing.
// It returns what [WeightsOf] will say of the extractor.
func (c Choice) FetchWeights(ctx context.Context) (string, error) {
	c, err := c.Resolve()
	if err != nil {
		return "", err
	}
	var source pretrained.Source
	switch c.Name {
	case tunedName:
		return "", nil
	case dinov2Name:
		source, err = dinov2.Catalog.Find(ctx, c.Weights)
	case resnetName, earlyResNetName:
		source, err = resnet.Catalog.Find(ctx, c.Weights)
	default:
		source, err = inception.Catalog.Find(ctx, c.Weights)
	}
	return source.String(), c.withAdvice(ctx, err)
}

// withAdvice says how to go on when the weights of the default features cannot be downloaded.
// The user may never have chosen them.
func (c Choice) withAdvice(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || c != (Choice{Name: earlyResNetName}) {
		return err
	}
	return fmt.Errorf("%w\nto work without a download, use %s, which sees only what the labels say",
		err, advice.Setting("--features tuned", `features.Choice{Name: "tuned"}`))
}
