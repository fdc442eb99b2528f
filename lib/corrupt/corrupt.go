// Package corrupt implements the 19 image corruptions of Hendrycks and Dietterich (2019), for images of any size.
//
// It has the constants and the quirks of the Python package imagecorruptions, on which published results rest.
// Each corruption is a function of an image and a severity from 1 to 5, with a table that has one entry for each
// severity. Its result is clipped to 0..255 and rounded down.
//
// Read corrupt.go first, for [Kind] and [Kind.Apply]. noise.go has the simplest corruptions.
package corrupt

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/internal/seed"
	"cfrlab/lib/picture"
)

// Severities is the number of severities, which count from 1.
const Severities = 5

// version is part of the keys of stored results. Raise it when the output changes at a size that a data set can have.
const version = "2"

// Kind is one corruption.
type Kind struct {
	Name   string
	custom bool // made by New
	grey   bool // see [Kind.Grey]
	// overlay says that it lays something coloured over the image.
	overlay bool
	// prepare, if set, runs before apply, and gets whatever may fail.
	prepare func(ctx context.Context, w *work) error
	apply   func(w *work, m *picture.Image, severity int) *picture.Image
}

// All lists the 19 corruptions, in the order of imagecorruptions.
func All() []Kind {
	return []Kind{
		{Name: GaussianNoise, apply: gaussianNoise},
		{Name: "shot_noise", apply: shotNoise},
		{Name: "impulse_noise", apply: impulseNoise},
		{Name: "defocus_blur", apply: defocusBlur},
		{Name: "glass_blur", apply: glassBlur},
		{Name: "motion_blur", apply: motionBlur},
		{Name: "zoom_blur", apply: zoomBlur},
		{Name: "snow", apply: snow},
		{Name: "frost", prepare: chooseFrost, apply: frost, overlay: true},
		{Name: "fog", apply: fog},
		{Name: "brightness", apply: brightness},
		{Name: "contrast", apply: contrast},
		{Name: "elastic_transform", apply: elasticTransform},
		{Name: "pixelate", apply: pixelate},
		{Name: "jpeg_compression", apply: jpegCompression},
		{Name: "speckle_noise", apply: speckleNoise},
		{Name: "gaussian_blur", apply: gaussianBlur},
		{Name: "spatter", apply: spatter, overlay: true},
		{Name: "saturate", apply: saturate},
	}
}

// Attack is the adversarial perturbation that changes a model's counterfactual most.
// It needs a model, so only a study can apply it.
var Attack = Kind{Name: "attack"}

// AttackLevels is the root mean square of the attack's perturbation at each severity, in levels of 255.
var AttackLevels = [Severities]float64{0.5, 1, 2, 4, 8}

// IsAttack reports whether k is [Attack].
func (k Kind) IsAttack() bool { return k.Name == Attack.Name && k.apply == nil }

// kindsInPapers counts from the start of [All].
const kindsInPapers = 16

// Papers lists the 16 corruptions of the papers' grid.
func Papers() []Kind { return All()[:kindsInPapers] }

// Names returns the name of each kind.
func Names(kinds []Kind) []string {
	list := make([]string, len(kinds))
	for i, kind := range kinds {
		list[i] = kind.Name
	}
	return list
}

// Named returns the named corruptions, each once. "all" stands for the 19, "noise" for the four noises, and "attack"
// for [Attack]. With no name, it returns [Papers].
func Named(wanted ...string) ([]Kind, error) {
	if len(wanted) == 0 {
		return Papers(), nil
	}
	choices := append([]string{"all", "noise", Attack.Name}, Names(All())...)
	var kinds []Kind
	for _, name := range wanted {
		i, err := names.Find("corruption", name, choices)
		if err != nil {
			return nil, err
		}
		for _, kind := range kindsFor(choices[i]) {
			if !slices.Contains(Names(kinds), kind.Name) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds, nil
}

// kindsFor returns the corruptions that the name of a group, or of one corruption, stands for.
func kindsFor(choice string) []Kind {
	switch choice {
	case "all":
		return All()
	case "noise":
		return slices.DeleteFunc(All(), func(k Kind) bool { return !strings.HasSuffix(k.Name, "_noise") })
	case Attack.Name:
		return []Kind{Attack}
	}
	return slices.DeleteFunc(All(), func(k Kind) bool { return k.Name != choice })
}

// New defines a corruption of your own. apply changes a copy of the image in
// place, and must take its random numbers from rng.
func New(name string, apply func(m *picture.Image, severity int, rng *rand.Rand)) Kind {
	return Kind{Name: name, custom: true, apply: func(w *work, m *picture.Image, severity int) *picture.Image {
		out := clone(m)
		apply(out, severity, w.Rand)
		return out
	}}
}

// Key identifies a built-in corruption. It is empty for one from [New], whose name says nothing of what it does.
// A study recognises such a corruption by its outputs.
func (k Kind) Key() string {
	switch {
	case k.custom:
		return ""
	case k.grey:
		return k.Name + " " + version + " grey"
	}
	return k.Name + " " + version
}

// CheckSeverities returns the given severities in order, each once, or all five if none is given.
func CheckSeverities(severities ...int) ([]int, error) {
	if len(severities) == 0 {
		return []int{1, 2, 3, 4, 5}, nil
	}
	for _, severity := range severities {
		if severity < 1 || severity > Severities {
			return nil, fmt.Errorf("there is no severity %d: they run from 1 to %d", severity, Severities)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(severities))), nil
}

// Apply returns a corrupted copy of m, whose alpha is kept as it is. The random
// draws follow from the seed and the image's name alone. The first use of frost
// installs its photographs. It may add colour to a grey image, unless k is from [Kind.Grey].
func (k Kind) Apply(
	ctx context.Context, m *picture.Image, severity int, seedValue int64, name string,
) (*picture.Image, error) {
	if _, err := CheckSeverities(severity); err != nil {
		return nil, err
	}
	if k.IsAttack() {
		return nil, errors.New("an attack needs a model to aim at: use it in a study")
	}
	if k.apply == nil || m.W < 1 || m.H < 1 || len(m.Pix) != 3*m.W*m.H {
		return nil, fmt.Errorf("cannot corrupt %s: it needs a Kind from this package, and 3·W·H samples", name)
	}
	w := newWork(seed.Source(seedValue, "corrupt", k.Name, severity, name))
	defer w.release()
	if k.prepare != nil {
		if err := k.prepare(ctx, w); err != nil {
			return nil, err
		}
	}
	out := k.apply(w, m, severity)
	if k.grey {
		k.makeGrey(out, m)
	}
	out.Alpha = slices.Clone(m.Alpha)
	out.Name = m.Name
	return out, nil
}

// Images applies the named corruption to each image. The random draws for an image follow from its pixels.
// A grey image stays grey.
func Images(ctx context.Context, images []*picture.Image, name string, severity int) ([]*picture.Image, error) {
	all := All()
	i, err := names.Find("corruption", name, Names(all))
	if err != nil {
		return nil, err
	}
	return all[i].Images(ctx, images, severity)
}
