package models

import (
	"fmt"
	"slices"
	"testing"

	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// signals is a grey set of 8×8 with subjects. The category colour lights one of the top three rows. Its child,
// stop, lights the fourth, with the chances in stopChance. The lower half shows the subject.
type signals struct{}

const imagesEach = 6

var stopChance = []float64{0.9, 0.5, 0.1}

func (signals) Info() dataset.Info {
	return dataset.Info{
		Name: "signals", Key: "signals", W: 8, H: 8, Grey: true, Free: 2,
		Graph: testkit.Must(dag.Parse("colour -> stop")),
		Variables: []dataset.Variable{
			dataset.Category("colour", "red", "amber", "green"), {Name: "stop", Scale: 1, Binary: true},
		},
	}
}

func (signals) Len() int { return 3000 }

func (signals) Item(i int) dataset.Item {
	stop := -1.0
	if seed.Rand(0, "signals", i).Float64() < stopChance[i%3] {
		stop = 1
	}
	subject := i / imagesEach
	return dataset.Item{
		Name: fmt.Sprint(i, ".png"), Subject: fmt.Sprint(subject), Test: subject%2 == 0,
		Labels: []float64{float64(i % 3), stop},
	}
}

func (s signals) Image(i int) (*picture.Image, error) {
	return drawSignal(s.Item(i).Labels, i/imagesEach), nil
}

func drawSignal(labels []float64, subject int) *picture.Image {
	levels := slices.Repeat([]uint8{40}, 8)
	levels[int(labels[0])] = 220
	levels[3] = uint8(130 + 90*labels[1])
	copy(levels[4:], slices.Repeat([]uint8{uint8(50 + subject%150)}, 4))
	m := picture.New(8, 8)
	for k := range m.Pix {
		m.Pix[k] = levels[k/(3*8)]
	}
	return m
}

func TestEveryModelTakesCategoriesAndStaysGrey(t *testing.T) {
	testkit.EmptyStore(t)
	ctx := t.Context()
	images := testkit.Must(dataset.Sample(ctx, signals{}, 4))
	for _, c := range everyModel() {
		c.Data = signals{}
		c.Steps = 2
		m := testkit.Must(Train(ctx, c))
		var do dataset.Do
		if c.Intervenes() {
			do = dataset.Do{"colour": 2}
		}
		for _, z := range testkit.Must(m.Latents(ctx, images, do)) {
			isValue := z[1] == -1 || z[1] == 1
			if len(z) != 4 || c.Intervenes() && z[0] != 2 || c.Causal() && !isValue {
				t.Errorf("%s, %s: under %v the latents are %v", c.Model, c.Profile, do, z)
			}
		}
		if drawn := testkit.Must(m.Counterfactual(ctx, images, do)); !drawn[0].IsGrey() {
			t.Errorf("%s, %s: it draws colours", c.Model, c.Profile)
		}
	}
}

func TestABinaryChildChangesAsOftenAsItShould(t *testing.T) {
	testkit.EmptyStore(t)
	ctx := t.Context()
	m := testkit.Must(Train(ctx, Config{Data: signals{}, Profile: Quick, Steps: 500}))
	stopsAtRed := func(i int) bool { return slices.Equal(signals{}.Item(i).Labels, []float64{0, 1}) }
	items := slices.DeleteFunc(dataset.Select(signals{}, dataset.Test, 0), func(i int) bool { return !stopsAtRed(i) })
	images := testkit.Must(dataset.Images(ctx, signals{}, items))
	stops := func(images []*picture.Image, colour string) []float64 {
		do := testkit.Must(dataset.FromWords(signals{}, map[string]string{"colour": colour}))
		return dataset.Column(testkit.Must(m.Latents(ctx, images, do)), 1)
	}
	// With two values, Gumbel-max keeps a yes with the new chance over the old.
	for k, colour := range []string{"red", "amber", "green"} {
		kept := len(slices.DeleteFunc(stops(images, colour), func(z float64) bool { return z != 1 }))
		testkit.Near(t, colour, float64(kept)/float64(len(images)), stopChance[k]/stopChance[0], 0.09)
	}
	corrupted := testkit.Must(corrupt.Images(ctx, images, "jpeg_compression", 1))
	if !slices.Equal(stops(images, "amber"), stops(corrupted, "amber")) {
		t.Error("corrupted copies do not share their images' draws")
	}

	learned := testkit.Must(m.Learned(ctx)).Edges()[0]
	testkit.Near(t, "the learned weight", learned.Weight, stopChance[0]-stopChance[2], 0.08)
	testkit.Fails(t, m.Covered(), "jumps between its values")
}

func TestSettingsThatACategoryRulesOut(t *testing.T) {
	_, err := Config{Data: signals{}, Lipschitz: &Lipschitz{}}.Resolve()
	testkit.Fails(t, err, "colour is a category", "Lipschitz")
	_, err = Config{Data: signals{}, Edges: Discovered}.Resolve()
	testkit.Fails(t, err, "colour is a category", "graph test")
}
