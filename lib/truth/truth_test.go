package truth_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"cfrlab/datasets/folder"
	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
	"cfrlab/lib/truth"
)

// studio has 10 subjects, each photographed from 3 sides under 3 lamps. The first 4 subjects are held out.
// A subject is a random texture, which the side shifts. The lamp scales the levels, and causes the glare.
type studio struct{ anonymous bool }

const subjects, heldOut, sides, lamps, size = 10, 4, 3, 3, 16

func photograph(subject, side, lamp int) int { return (subject*sides+side)*lamps + lamp }

func describe(i int) (subject, side, lamp int) {
	return i / lamps / sides, i / lamps % sides, i % lamps
}

func (studio) Len() int { return subjects * sides * lamps }

func (studio) Info() dataset.Info {
	return dataset.Info{
		Name: "studio", Key: "studio", W: size, H: size, Free: 4, Validates: true,
		Graph: testkit.Must(dag.Parse("side\nlamp -> glare")),
		Variables: []dataset.Variable{
			dataset.Category("side", "left", "front", "right"),
			{Name: "lamp", Centre: 0.3, Scale: 0.7},
			{Name: "glare", Scale: 1},
		},
	}
}

func (s studio) Item(i int) dataset.Item {
	subject, side, lamp := describe(i)
	item := dataset.Item{
		Name: fmt.Sprint(i), Test: subject < heldOut,
		Labels: []float64{float64(side), float64(lamp), float64(lamp) + float64(subject)/100},
	}
	if !s.anonymous {
		item.Subject = fmt.Sprint("s", subject)
	}
	return item
}

func (studio) Image(i int) (*picture.Image, error) {
	subject, side, lamp := describe(i)
	m := picture.New(size, size)
	rng := seed.Rand(0, "texture", subject)
	for p := range size * size {
		shifted := (p + 5*side) % (size * size)
		level := uint8((20 + rng.IntN(60)) * (1 + lamp))
		copy(m.Pix[3*shifted:], []uint8{level, level, level})
	}
	return m, nil
}

func imagesOf(t *testing.T, items ...int) []*picture.Image {
	return testkit.Must(dataset.Images(t.Context(), studio{}, items))
}

func TestTheTrueCounterfactualIsAnotherPhotograph(t *testing.T) {
	sources := []int{photograph(0, 1, 0), photograph(1, 0, 0), photograph(2, 2, 1), photograph(3, 0, 0)}
	raw := func(do dataset.Do) dataset.Do { return testkit.Must(dataset.FromRaw(studio{}, do)) }
	dos := []dataset.Do{
		raw(dataset.Do{"lamp": 2}),   // the glare follows
		raw(dataset.Do{"lamp": 1.5}), // nobody was photographed so
		{"side": 0},
		{"glare": 2.03}, // only under another lamp, which must stay
	}
	cases := testkit.Must(truth.Find(t.Context(), studio{}, sources, dos...))
	if want := []int{sources[0], sources[2]}; !slices.Equal(cases.Sources, want) {
		t.Fatalf("the sources are %v, want %v", cases.Sources, want)
	}
	if truth.Difference(cases.Truths, imagesOf(t, photograph(0, 1, 2), photograph(2, 0, 1))...) != 0 {
		t.Error("the true counterfactuals are other photographs")
	}
	var training []int
	for subject := heldOut; subject < subjects; subject++ {
		training = append(training, photograph(subject, 1, 2))
	}
	if picture.MeanDifference(cases.Means[0], picture.Mean(imagesOf(t, training...))) != 0 {
		t.Error("the mean image is not that of the training subjects under the new values")
	}
	if _, err := truth.Find(t.Context(), studio{anonymous: true}, sources, dos[0]); !errors.Is(err, truth.ErrNone) {
		t.Errorf("without subjects the error is %v", err)
	}
}

func TestIdentityIgnoresTheLightAndNoticesAStranger(t *testing.T) {
	sources, dos, err := truth.Changes(studio{}, dataset.Select(studio{}, dataset.Test, 0), "LAMP")
	testkit.OK(t, err)
	cases := testkit.Must(truth.Find(t.Context(), studio{}, sources, dos...))
	if len(cases.Sources) != heldOut*sides*lamps {
		t.Fatalf("%d images have another lamp", len(cases.Sources))
	}
	var strangers []int
	for k, source := range sources {
		subject, side, lamp := describe(source)
		strangers = append(strangers, photograph(subject+1, side, lamp))
		if picture.MeanDifference(cases.Inputs[k], cases.Truths[k]) == 0 {
			t.Errorf("the lamp of image %d does not change", source)
		}
	}
	perfect := testkit.Must(cases.Score(t.Context(), cases.Truths))
	if perfect.Error.Model != 0 || perfect.Identity.Model != 1 || perfect.Identity.DoingNothing.Value != 1 {
		t.Errorf("the truth scores %+v", perfect)
	}
	blanks := slices.Repeat([]*picture.Image{picture.White(size, size)}, len(sources))
	for name, drawn := range map[string][]*picture.Image{"strangers": imagesOf(t, strangers...), "blanks": blanks} {
		if identity := testkit.Must(cases.Score(t.Context(), drawn)).Identity; identity.Model != 0 {
			t.Errorf("%s have the identity %v", name, identity.Model)
		}
	}
}

func TestOnTargetNeedsTheSubjectAndTheValue(t *testing.T) {
	sources := []int{photograph(0, 0, 1), photograph(1, 0, 1), photograph(2, 0, 1), photograph(3, 0, 1)}
	cases := testkit.Must(truth.Find(t.Context(), studio{}, sources, dataset.Do{"side": 2}))
	// The truth, the same under another lamp, the input, and a stranger.
	drawn := imagesOf(t, photograph(0, 2, 1), photograph(1, 2, 0), sources[2], photograph(7, 2, 1))
	want := truth.OnTarget{ByPixels: 0.5, BySimilarity: 0.5}
	if got := testkit.Must(cases.OnTarget(t.Context(), drawn)); got != want {
		t.Errorf("%+v are on target, want %+v", got, want)
	}
}

func TestRetrievalNeedsNoSubjects(t *testing.T) {
	sources := []int{photograph(0, 0, 0), photograph(1, 0, 0), photograph(2, 0, 0), photograph(3, 0, 0)}
	cases := testkit.Must(truth.Retrieval(t.Context(), studio{anonymous: true}, sources, dataset.Do{"lamp": 1}))
	// The last shows the subject of the first.
	drawn := imagesOf(t, photograph(0, 0, 1), photograph(1, 0, 1), photograph(2, 0, 1), photograph(0, 0, 1))
	if score := testkit.Must(cases.Score(t.Context(), drawn)); score.Identity.Model != 0.75 || score.Error.Images != 0 {
		t.Errorf("the score is %+v", score)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	find := func(sources []int, dos ...dataset.Do) error {
		_, err := truth.Find(t.Context(), studio{}, sources, dos...)
		return err
	}
	testkit.Fails(t, find(nil), "no source images")
	testkit.Fails(t, find([]int{90}), "no image 90")
	testkit.Fails(t, find([]int{0}, nil, nil), "2 interventions do not fit 1")
	testkit.Fails(t, find([]int{0}, dataset.Do{"hat": 1}), "hat")
	testkit.Fails(t, find([]int{0}, dataset.Do{"side": 0.5}), "left, front, right")
	cases := testkit.Must(truth.Find(t.Context(), studio{}, []int{0}))
	_, err := cases.Score(t.Context(), nil)
	testkit.Fails(t, err, "0 counterfactuals do not fit 1")
	_, err = cases.Score(t.Context(), []*picture.Image{picture.New(2, 2)})
	testkit.Fails(t, err, "16×16")
}

// The expected value is from NumPy and scipy.ndimage.gaussian_filter. The images are smaller than the wide blur.
func TestSimilarityAgainstSciPy(t *testing.T) {
	const w, h = 14, 11
	draw := func(slope int) *picture.Image {
		m := picture.New(w, h)
		for i := range m.Pix {
			x, y := i/3%w, i/3/w
			m.Pix[i] = uint8(7*x*x + slope*y + 5*x*y)
		}
		return m
	}
	testkit.Near(t, "similarity", truth.Similarity(draw(13), draw(29)), 0.12220566783842876, 1e-12)
}

// The expected values are from NumPy, SciPy and Pillow.
func TestUntouchedYaleFacesAgainstNumPy(t *testing.T) {
	set := testkit.Must(folder.Open(t.Context(), testkit.Reference(t, "yaleb"), folder.Options{}))
	var sources []int
	var dos []dataset.Do
	for _, light := range [][2]float64{{-70, 0}, {50, 0}, {0, 45}, {35, -20}} {
		do := testkit.Must(dataset.FromRaw(set, dataset.Do{"azimuth": light[0], "elevation": light[1]}))
		for _, i := range dataset.Select(set, dataset.Test, 0) {
			if labels := set.Item(i).Labels; math.Abs(labels[0]) <= 25 && math.Abs(labels[1]) <= 20 {
				sources = append(sources, i)
				dos = append(dos, do)
			}
		}
	}
	cases := testkit.Must(truth.Find(t.Context(), set, sources, dos...))
	score := testkit.Must(cases.Score(t.Context(), cases.Inputs))
	testkit.Near(t, "identity", score.Identity.Model, 0.87006579, 1e-6)
	testkit.Near(t, "error", score.Error.Model, 53.043, 0.01)
	testkit.Near(t, "the mean face's error", score.Error.MeanImage.Value, 20.762, 0.01)
}
