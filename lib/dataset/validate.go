package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"cfrlab/internal/names"
	"cfrlab/internal/parallel"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// Validate refuses a malformed set, and returns one that is safe to train on and to store results for.
//
// A set with no Key gets one from its content, for which every image is read once. A graph that lists the
// variables in another order is put in the set's. A [Simulator] stays one. A set that needs neither change
// is returned as it is, with no image read, so Validate may be called again on its own result.
func Validate(ctx context.Context, set Set) (Set, error) {
	if set == nil {
		return nil, errors.New("there is no data set")
	}
	info := set.Info()
	valid, err := validate(ctx, set, info)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(info.Name, "the data set"), err)
	}
	return valid, nil
}

func validate(ctx context.Context, set Set, info Info) (Set, error) {
	if err := checkInfo(info); err != nil {
		return nil, err
	}
	if err := checkItems(set, info); err != nil {
		return nil, err
	}
	var err error
	if !slices.Equal(info.Graph.Names(), info.Names()) {
		if info.Graph, err = info.Graph.Over(info.Names()); err != nil {
			return nil, fmt.Errorf("its graph is not over its variables: %w", err)
		}
		set = withInfo(set, info)
	}
	if info.Key == "" {
		if info.ImagesKey, err = hashImages(ctx, set, info); err != nil {
			return nil, err
		}
		info.Key = ContentKey(withInfo(set, info))
		set = withInfo(set, info)
	}
	return set, nil
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func checkInfo(info Info) error {
	switch {
	case info.NoImages:
		return errors.New("it is a table of labels with no images, which can only test a graph or fit its weights")
	case info.W < 1 || info.H < 1 || float64(info.W)*float64(info.H) > picture.MaxPixels:
		return fmt.Errorf("its size is %d×%d: Info.W and Info.H must give from 1 pixel to the limit of %d megapixels",
			info.W, info.H, picture.MaxPixels/1_000_000)
	case len(info.Variables) == 0:
		return errors.New("it has no variables: list them in Info.Variables")
	case info.Graph == nil:
		return fmt.Errorf("it has no graph: set Info.Graph to one over %s", names.List(info.Names()))
	case info.Free < 0:
		return fmt.Errorf("its number of free latents is %d: Info.Free cannot be negative", info.Free)
	}
	seen := make(map[string]bool, len(info.Variables))
	for _, v := range info.Variables {
		if err := v.checkWords(); err != nil {
			return fmt.Errorf("the variable %s: %w", v.Name, err)
		}
		switch {
		case v.Name == "":
			return errors.New("one of its variables has no name")
		case seen[v.Name]:
			return fmt.Errorf("two of its variables are named %s", v.Name)
		case v.Scale == 0 || !isFinite(v.Scale):
			return fmt.Errorf("the scale of %s is %v: labels are divided by it, so give one above 0", v.Name, v.Scale)
		case !isFinite(v.Centre):
			return fmt.Errorf("the centre of %s is %v: it must be a finite number", v.Name, v.Centre)
		}
		seen[v.Name] = true
	}
	return nil
}

func checkItems(set Set, info Info) error {
	n := set.Len()
	if n < 1 {
		return errors.New("it has no images")
	}
	numberOf := make(map[string]int, n)
	for i := range n {
		item := set.Item(i)
		if other, taken := numberOf[item.Name]; taken {
			return fmt.Errorf("images %d and %d are both named %q: each needs its own Item.Name, "+
				"from which its split and its random draws follow", other, i, item.Name)
		}
		numberOf[item.Name] = i
		if len(item.Labels) != len(info.Variables) {
			return fmt.Errorf("image %d (%s) has %d labels for %d variables",
				i, item.Name, len(item.Labels), len(info.Variables))
		}
		for v, label := range item.Labels {
			if !isFinite(label) {
				return fmt.Errorf("the %s of image %d (%s) is %v: a label must be a finite number",
					info.Variables[v].Name, i, item.Name, label)
			}
			if err := info.Variables[v].checkValue(label); err != nil {
				return fmt.Errorf("image %d (%s): %w", i, item.Name, err)
			}
		}
	}
	return nil
}

// hashImages returns a digest of every image of a set, and checks the size and the greyness of each.
func hashImages(ctx context.Context, set Set, info Info) (string, error) {
	task := progress.Start(ctx, "reading the images of a set with no key", 0, set.Len())
	sums, err := parallel.Map(ctx, set.Len(), func(i int) ([]byte, error) {
		image, err := set.Image(i)
		switch {
		case err != nil:
			return nil, err
		case image == nil:
			return nil, fmt.Errorf("image %d is nil", i)
		case image.W != info.W || image.H != info.H:
			return nil, fmt.Errorf("image %d is %d×%d, but Info gives the size %d×%d: resize it with Image.Fit",
				i, image.W, image.H, info.W, info.H)
		case info.Grey && !image.IsGrey():
			return nil, fmt.Errorf("image %d is in colour, but Info.Grey says that all are grey", i)
		}
		sum := sha256.New()
		sum.Write(image.Pix)
		sum.Write(image.Alpha)
		task.Step()
		return sum.Sum(nil), nil
	})
	if err != nil {
		return "", err
	}
	total := sha256.New()
	for _, sum := range sums {
		total.Write(sum)
	}
	if simulator, ok := set.(Simulator); ok {
		writeMechanisms(total, simulator, info)
	}
	return fmt.Sprintf("pixels %x", total.Sum(nil)), nil
}

// writeMechanisms writes some true counterfactual labels. They tell apart two simulators that draw the same images.
func writeMechanisms(w io.Writer, set Simulator, info Info) {
	const (
		probes = 16  // images
		c      = 0.5 // in normalised units
	)
	// The lines are sorted, and hold sorted labels, so that the order of the variables does not matter.
	var lines []string
	for i := range min(probes, set.Len()) {
		for v, variable := range info.Variables {
			raw := variable.Raw(c)
			if variable.IsCategory() {
				raw = float64(i % len(variable.Words))
			}
			labels := set.Counterfactual(i, map[int]float64{v: raw})
			lines = append(lines, fmt.Sprint(i, names.Fold(variable.Name), slices.Sorted(slices.Values(labels))))
		}
	}
	slices.Sort(lines)
	_, _ = fmt.Fprintln(w, lines)
}

// withInfo returns set under another description.
func withInfo(set Set, info Info) Set {
	if simulator, ok := set.(Simulator); ok {
		return &describedSimulator{Simulator: simulator, info: info}
	}
	return &describedSet{Set: set, info: info}
}

type describedSet struct {
	Set
	info Info
}

func (d *describedSet) Info() Info { return d.info }

type describedSimulator struct {
	Simulator
	info Info
}

func (d *describedSimulator) Info() Info { return d.info }
