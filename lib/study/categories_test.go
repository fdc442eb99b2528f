package study_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

// posed is the toy set with a category in place of its last variable.
type posed struct {
	toy.Set
	subjects int // or 0 for none
	grey     bool
	free     int
}

func (p posed) Info() dataset.Info {
	info := p.Set.Info()
	info.Name, info.Key = "posed", "posed"
	info.Variables[2] = dataset.Category("pose", "left", "right", "up")
	info.Graph = testkit.Must(dag.Parse("a -> b\npose"))
	info.Grey = p.grey
	info.Free = p.free
	return info
}

func (p posed) Item(i int) dataset.Item {
	item := p.Set.Item(i)
	item.Labels[2] = float64(i / 3 % 3)
	if p.subjects > 0 {
		item.Subject = fmt.Sprint(item.Test, i%p.subjects)
	}
	return item
}

// poser amplifies as [amplifier] does, with a gain of 1, plus 1 for each position of the pose, plus 4 if a is above 0.
var poser = models.FromFunc("poser", func(m *picture.Image, do dataset.Do) *picture.Image {
	gain := 1 + uint8(do["pose"])
	if do["a"] > 0 {
		gain += 4
	}
	m.Pix[0] = m.Pix[1] + gain*(m.Pix[0]-m.Pix[1])
	return m
})

func posedStudy(t *testing.T, data posed, own ...models.Generator) study.Config {
	c := smallStudy(t, own...)
	c.Train.Data = data
	c.Images = 20
	c.Features = testkit.Must(features.New("gap", 10, 9, func(m *picture.Image) []float64 {
		return []float64{float64(m.Pix[0] - m.Pix[1])}
	}))
	return c
}

func TestACategoryIsSetToEachOfItsValues(t *testing.T) {
	testkit.EmptyStore(t)
	c := posedStudy(t, posed{}, poser)
	c.C = []float64{0, 0.5}
	c.Joint = [][]string{{"pose", "a"}}
	s := testkit.Must(study.Run(t.Context(), c))

	var got []string
	for _, r := range s.Rows {
		got = append(got, fmt.Sprint(r.Intervention, " ", r.C, " ", r.Value, ": ", math.Sqrt(r.Distance)))
	}
	want := []string{
		"a 0 : 1", "a 0.5 : 5", "b 0 : 1", "b 0.5 : 1", "pose 0 left: 1", "pose 0 right: 2", "pose 0 up: 3",
		"a+pose 0 left: 1", "a+pose 0 right: 2", "a+pose 0 up: 3",
		"a+pose 0.5 left: 5", "a+pose 0.5 right: 6", "a+pose 0.5 up: 7", "none 0 : 1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the gains are %q", got)
	}
	pooled, _ := s.Spread(results.Filter{Intervention: "pose", C: new(0.5)})
	testkit.Near(t, "the pooled distance", pooled, (1+4+9)/3.0, 1e-9)
	testkit.Holds(t, s.Table().String(), "do(pose = left)", "do(a = 0.5, pose = up)", "do(pose), mean of 3")

	cell := study.Cell{
		Model: poser, Data: posed{}, Do: dataset.Do{"pose": 2}, Corruption: "contrast", Severity: 1,
		Images: c.Images, Features: c.Features,
	}
	testkit.Holds(t, testkit.Must(study.Distance(t.Context(), cell)).String(), "do(pose = up)")
}

// manyValues has only categories, of 7 values each.
type manyValues struct{ toy.Set }

func (m manyValues) Info() dataset.Info {
	info := m.Set.Info()
	for v, name := range info.Names() {
		info.Variables[v] = dataset.Category(name, "1", "2", "3", "4", "5", "6", "7")
	}
	return info
}

func (m manyValues) Item(i int) dataset.Item {
	item := m.Set.Item(i)
	item.Labels = []float64{float64(i % 7), float64(i / 2 % 7), float64(i / 7 % 7)}
	return item
}

func TestWhatCategoriesCannotDoIsRefused(t *testing.T) {
	c := study.Config{Train: models.Config{Data: manyValues{}}, Own: []models.Generator{poser}}
	c.Joint = [][]string{{"a", "b"}}
	testkit.OK(t, c.Check())
	c.Joint = [][]string{{"a", "b", "c"}}
	testkit.Fails(t, c.Check(), "do(a+b+c)", "limit of 256")
	c.Joint = nil
	c.C = []float64{0.5}
	testkit.Fails(t, c.Check(), "all categories")
}

// The three runs share a store and a data key, so each also shows that it is not given another's cells.
func TestSubjectsAndGreyImagesReachTheGrid(t *testing.T) {
	testkit.EmptyStore(t)
	uneven := corrupt.New("uneven", func(m *picture.Image, _ int, rng *rand.Rand) { m.Pix[0] += uint8(rng.IntN(9)) })
	run := func(data posed) *results.Study {
		c := posedStudy(t, data, poser)
		c.Corruptions = append(testkit.Must(corrupt.Named("gaussian_noise")), uneven)
		return testkit.Must(study.Run(t.Context(), c))
	}
	plain, people, grey := run(posed{}), run(posed{subjects: 4}), run(posed{grey: true})

	for k, r := range people.Rows {
		want := results.Interval(people.Bootstrap(), r.Distance, r.Influence)
		if r.Distance != plain.Rows[k].Distance || r.High == plain.Rows[k].High || r.High.Value != want[1] {
			t.Errorf("with subjects %+v, and without %+v", r, plain.Rows[k])
		}
		// The feature is the gap between two channels.
		if r.Distance == 0 || grey.Rows[k].Distance != 0 {
			t.Errorf("%s gives colour of %v, and on grey images %v", r.Corruption, r.Distance, grey.Rows[k].Distance)
		}
	}
	testkit.Holds(t, people.UncertaintyTable().String(), "95% over 4 test subjects")
	testkit.Holds(t, people.Describe(), "N = 20 of 4 subjects")
}

func TestTheDefaultFeaturesFollowTheData(t *testing.T) {
	for want, train := range map[string]models.Config{
		"tuned":           {Data: posed{}},
		"resnet18-early":  {Data: posed{free: 4}, Profile: models.Quick},
		"inception-tuned": {Data: posed{free: 4}, Profile: models.Paper},
	} {
		p := testkit.Must(study.Config{Train: train, Own: []models.Generator{poser}}.Plan(t.Context()))
		if p.Extractor.Name != want {
			t.Errorf("got %s, want %s", p.Extractor.Name, want)
		}
	}
}

func TestMarginsAndDistancesCarryTheMarksOfTheCard(t *testing.T) {
	testkit.EmptyStore(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "20")
	untrained := testkit.Must(models.Train(t.Context(), models.Config{Data: toy.Set{}, Steps: 1, Rate: 1e-9}))
	mark, marked := testkit.Must(study.Quality(t.Context(), untrained)).VariableMark("b")
	if !marked {
		t.Fatal("an untrained model is not marked")
	}
	want := "do(B = 0.5) (b: " + string(mark) + ")"
	do := dataset.Do{"B": 0.5}
	r := testkit.Must(study.Margins(t.Context(), untrained, study.MarginConfig{Images: 2, Dos: []dataset.Do{do}}))
	testkit.Holds(t, r.Table().String(), want)
	cell := study.Cell{Model: untrained, Do: do, Corruption: "fog", Severity: 1}
	testkit.Holds(t, testkit.Must(study.Distance(t.Context(), cell)).String(), want)
}
