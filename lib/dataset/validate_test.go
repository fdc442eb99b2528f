package dataset_test

import (
	"math"
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// ownSet is a set as a user might write it: in memory, and with no key.
type ownSet struct {
	info   dataset.Info
	items  []dataset.Item
	images []*picture.Image
}

func (s *ownSet) Info() dataset.Info                  { return s.info }
func (s *ownSet) Len() int                            { return len(s.items) }
func (s *ownSet) Item(i int) dataset.Item             { return s.items[i] }
func (s *ownSet) Image(i int) (*picture.Image, error) { return s.images[i], nil }

func newOwnSet() *ownSet {
	return &ownSet{
		info: dataset.Info{
			Name: "mine", W: 2, H: 2, Graph: testkit.Must(dag.Parse("b -> a")),
			Variables: []dataset.Variable{{Name: "b", Scale: 1}, {Name: "a", Scale: 2}},
		},
		items:  []dataset.Item{{Name: "x", Labels: []float64{1, 2}}, {Name: "y", Labels: []float64{3, 4}}},
		images: []*picture.Image{picture.New(2, 2), picture.White(2, 2)},
	}
}

// ownSimulator has the mechanism a = slope × b.
type ownSimulator struct {
	*ownSet
	slope float64
}

func (s ownSimulator) Counterfactual(_ int, do map[int]float64) []float64 {
	return []float64{do[0], s.slope * do[0]}
}

func (s ownSimulator) Render(i int, _ []float64) *picture.Image { return s.images[i] }

func TestMalformedSetsAreRefusedWithTheCause(t *testing.T) {
	for phrase, spoil := range map[string]func(*ownSet){
		"has no graph":             func(s *ownSet) { s.info.Graph = nil },
		"not over its variables":   func(s *ownSet) { s.info.Graph = testkit.Must(dag.Parse("a -> z")) },
		"its size is 0×2":          func(s *ownSet) { s.info.W = 0 },
		"has no variables":         func(s *ownSet) { s.info.Variables = nil },
		"are named b":              func(s *ownSet) { s.info.Variables[1].Name = "b" },
		"the scale of a is 0":      func(s *ownSet) { s.info.Variables[1].Scale = 0 },
		"the centre of a is NaN":   func(s *ownSet) { s.info.Variables[1].Centre = math.NaN() },
		"has no images":            func(s *ownSet) { s.items = nil },
		"1 labels for 2 variables": func(s *ownSet) { s.items[1].Labels = []float64{1} },
		"a of image 1 (y) is NaN":  func(s *ownSet) { s.items[1].Labels[1] = math.NaN() },
		`both named "x"`:           func(s *ownSet) { s.items[1].Name = "x" },
		"image 1 is 3×2":           func(s *ownSet) { s.images[1] = picture.New(3, 2) },
		"image 1 is nil":           func(s *ownSet) { s.images[1] = nil },
	} {
		set := newOwnSet()
		spoil(set)
		_, err := dataset.Validate(t.Context(), set)
		testkit.Fails(t, err, "mine: ", phrase)
	}
}

func TestASetWithNoKeyGetsOneFromItsContent(t *testing.T) {
	key := func(set dataset.Set) string { return testkit.Must(dataset.Validate(t.Context(), set)).Info().Key }
	original := key(newOwnSet())
	if original == "" || key(newOwnSet()) != original {
		t.Fatalf("the key %q is empty, or differs between equal sets", original)
	}
	for what, change := range map[string]func(*ownSet){
		"a pixel":   func(s *ownSet) { s.images[1].Pix[5]-- },
		"a label":   func(s *ownSet) { s.items[0].Labels[0]++ },
		"the split": func(s *ownSet) { s.items[0].Test = true },
		"a scale":   func(s *ownSet) { s.info.Variables[0].Scale++ },
	} {
		set := newOwnSet()
		change(set)
		if key(set) == original {
			t.Errorf("the key ignores %s", what)
		}
	}
	simulator := testkit.Must(dataset.Validate(t.Context(), ownSimulator{ownSet: newOwnSet(), slope: 1}))
	if _, ok := simulator.(dataset.Simulator); !ok {
		t.Error("a simulator is one no longer")
	}
	if key(simulator) == key(ownSimulator{ownSet: newOwnSet(), slope: 2}) {
		t.Error("the key ignores the mechanisms")
	}
	if testkit.Must(dataset.Validate(t.Context(), simulator)) != simulator {
		t.Error("a second call changes the set")
	}
}

func TestValidateReadsNoImageOfAKeyedSet(t *testing.T) {
	set := toy.Set{OnImage: func(i int) { t.Errorf("image %d was read", i) }}
	if _, same := testkit.Must(dataset.Validate(t.Context(), set)).(toy.Set); !same {
		t.Error("the set was wrapped")
	}
}

func TestSortedVariablesHaveOneKey(t *testing.T) {
	swapped := newOwnSet()
	swapped.info.Variables = []dataset.Variable{{Name: "A", Scale: 2}, {Name: "b", Scale: 1}}
	for _, item := range swapped.items {
		slices.Reverse(item.Labels)
	}
	first, positions, err := dataset.SortVariables(testkit.Must(dataset.Validate(t.Context(), newOwnSet())))
	testkit.OK(t, err)
	second, _, err := dataset.SortVariables(testkit.Must(dataset.Validate(t.Context(), swapped)))
	testkit.OK(t, err)
	if first.Info().Key != second.Info().Key {
		t.Error("the key follows the order of the variables")
	}
	if labels := first.Item(1).Labels; !slices.Equal(labels, []float64{4, 3}) || !slices.Equal(positions, []int{1, 0}) {
		t.Errorf("labels %v, positions %v", labels, positions)
	}

	// A set that is derived from another may copy its Info, and give only a key of its own.
	derived := newOwnSet()
	derived.info.ImagesKey = first.Info().ImagesKey
	derived.info.Key = "blurred"
	kept, _, err := dataset.SortVariables(derived)
	if err != nil || kept.Info().Key != "blurred" {
		t.Errorf("a key of the set's own was replaced: %v", err)
	}
}
