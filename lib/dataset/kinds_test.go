package dataset_test

import (
	"fmt"
	"slices"
	"testing"

	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// bars is 60 images of 4×1 pixels. The category lights none, one or two of the first two, and on lights the last.
type bars struct{ *ownSet }

func newBars() bars {
	s := bars{&ownSet{info: dataset.Info{
		Name: "bars", W: 4, H: 1, Graph: testkit.Must(dag.Parse("width, on")), Grey: true, Validates: true,
		Variables: []dataset.Variable{
			dataset.Category("width", "narrow", "no bar", "wide"), {Name: "on", Scale: 1, Binary: true},
		},
	}}}
	for i := range 60 {
		labels := []float64{float64(i % 3), float64(i%2*2 - 1)}
		s.items = append(s.items, dataset.Item{Name: fmt.Sprint(i), Labels: labels})
		s.images = append(s.images, s.Render(i, labels))
	}
	return s
}

func (s bars) Render(_ int, labels []float64) *picture.Image {
	m := picture.New(4, 1)
	lit := map[float64]int{0: 1, 1: 0, 2: 2}[labels[0]]
	copy(m.Pix, picture.White(lit, 1).Pix)
	if labels[1] == 1 {
		copy(m.Pix[9:], picture.White(1, 1).Pix)
	}
	return m
}

func (s bars) Counterfactual(i int, _ map[int]float64) []float64 { return s.items[i].Labels }

func TestMalformedCategoriesAreRefused(t *testing.T) {
	for phrase, spoil := range map[string]func(s bars){
		"image 4 (4): width is a category": func(s bars) { s.items[4].Labels[0] = 3 },
		"0.5 is none of its values":        func(s bars) { s.items[4].Labels[0] = 0.5 },
		`the word "No  Bar" twice`:         func(s bars) { s.info.Variables[0].Words[2] = "No  Bar" },
		"words is empty":                   func(s bars) { s.info.Variables[0].Words[2] = " " },
		"three words or more":              func(s bars) { s.info.Variables[0].Words = []string{"a", "b"} },
		"the limit for a category is 64":   func(s bars) { s.info.Variables[0].Words = make([]string, 65) },
		"dataset.Category":                 func(s bars) { s.info.Variables[0].Centre = 1 },
		"binary, and has 1 words":          func(s bars) { s.info.Variables[1].Words = []string{"on"} },
		"image 7 is in colour":             func(s bars) { s.images[7].Pix[1] = 9 },
	} {
		s := newBars()
		spoil(s)
		_, err := dataset.Validate(t.Context(), s)
		testkit.Fails(t, err, phrase)
	}
}

func TestTheKeyCoversCategoriesAndSubjects(t *testing.T) {
	keyAfter := func(change func(s bars)) string {
		s := newBars()
		change(s)
		return dataset.ContentKey(s)
	}
	keys := []string{
		keyAfter(func(bars) {}),
		keyAfter(func(s bars) { s.info.Variables[0].Words = nil }),
		keyAfter(func(s bars) { s.info.Variables[0].Words = []string{"a", "b", "c", "d"} }),
		keyAfter(func(s bars) { s.items[0].Subject = "a" }),
		keyAfter(func(s bars) { s.items[1].Subject = "a" }),
	}
	if len(slices.Compact(slices.Sorted(slices.Values(keys)))) != len(keys) {
		t.Errorf("some are the same: %v", keys)
	}
	if keyAfter(func(s bars) { s.info.Variables[0].Words[0] = "thin" }) != keys[0] {
		t.Error("the spelling of a word changes the key")
	}
}

func TestACategoryMovesOnlyBetweenItsValues(t *testing.T) {
	s := newBars()
	// A simulator draws each image at every value: that changes 8 pixels in 9 pairs of widths, and 2 in 4 of on.
	got := testkit.Must(dataset.Importance(t.Context(), s))
	testkit.Near(t, "from rendered images", got[0]/got[1], (8.0/9)/(2.0/4), 1e-12)

	// The mean images of the widths differ in 1, 1 and 2 pixels, and those of a lamp in 1, 0 and 1.
	photographs := newBars()
	photographs.info.Variables[1] = dataset.Category("lamp", "off", "on", "broken")
	photographs.items = photographs.items[:54]
	for i, item := range photographs.items {
		item.Labels[1] = float64(i / 3 % 3)
		photographs.images[i] = photographs.Render(i, item.Labels)
	}
	got = testkit.Must(dataset.Importance(t.Context(), photographs.ownSet))
	testkit.Near(t, "from mean images", got[0]/got[1], 2, 1e-12)

	_, err := dataset.Draw(s, 0, dataset.Values{"width": 1.5})
	testkit.Fails(t, err, "narrow, no bar, wide")
	if do := testkit.Must(dataset.FromWords(s, map[string]string{"width": "No  Bar"})); do["width"] != 1 {
		t.Error(do)
	}
	s.items = s.items[:1]
	values := fmt.Sprint(dataset.RangesOf(s), s.info.DefaultValue(0), s.info.DefaultValue(1))
	if values != "[{0 2} {-1 1}] 0 0.8" {
		t.Error(values)
	}
}

func TestValidationTakesWholeSubjects(t *testing.T) {
	random := seed.Rand(1, "subjects")
	for subjects := 1; subjects <= 40; subjects++ {
		s := &ownSet{}
		for subject := range subjects {
			for k := range 2 + random.IntN(9) {
				s.items = append(s.items, dataset.Item{Name: fmt.Sprint(subject, "/", k), Subject: fmt.Sprint(subject)})
			}
		}
		training, validation := dataset.Select(s, dataset.Train, 0), dataset.Select(s, dataset.Validation, 0)
		trained, validated := len(dataset.BySubject(s, training)), len(dataset.BySubject(s, validation))
		want := min(subjects-1, max(1, (subjects+5)/10))
		if validated != want || trained+validated != subjects || len(training) < len(validation) {
			t.Errorf("of %d subjects, %d train and %d validate", subjects, trained, validated)
		}
	}
}
