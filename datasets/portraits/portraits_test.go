package portraits_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"cfrlab/datasets"
	"cfrlab/datasets/folder"
	"cfrlab/datasets/graphs"
	"cfrlab/datasets/portraits"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// The numbers of the variables in the whole set.
const (
	gender = iota
	age
	smile
	mouthOpen
	eyesOpen
	bald
	beard
	hair
)

const grey = 3

// stated returns the probability of each value of variable v, as docs/portraits.md gives it.
func stated(v int, labels []float64) []float64 {
	sign := func(u int) float64 { return 2*labels[u] - 1 }
	if v == hair && labels[age] == 1 {
		return []float64{0.40, 0.32, 0.24, 0.04}
	}
	if v == hair {
		return []float64{0.15, 0.12, 0.09, 0.64}
	}
	logOdds := map[int]float64{
		mouthOpen: -0.2 - 0.6*sign(gender) + 1.6*sign(smile),
		eyesOpen:  0.9 - 0.5*sign(gender) - 1.3*sign(smile) + 0.7*sign(mouthOpen),
		bald:      -2 + 1.5*sign(gender) - sign(age),
		beard:     -2 + 2.4*sign(gender) - 0.8*sign(age),
	}
	yes := 1 / (1 + math.Exp(-logOdds[v]))
	return []float64{1 - yes, yes}
}

// checkCount allows four standard deviations of a binomial count, and one more for its being whole.
func checkCount(t *testing.T, what string, count, n int, p float64) {
	t.Helper()
	testkit.Near(t, what, float64(count), float64(n)*p, 1+4*math.Sqrt(float64(n)*p*(1-p)))
}

func under(graph string) *portraits.Set {
	return testkit.Must(portraits.New(portraits.DefaultNoise, testkit.Must(dag.Parse(graph))))
}

func TestFrequenciesAreTheStatedProbabilities(t *testing.T) {
	set := portraits.Default()
	for v, name := range set.Info().Names() {
		// The first four variables hold all parents. Grouping by the others too shows that they do not matter.
		groups := map[string][][]float64{}
		for i := range set.Len() {
			labels := set.Item(i).Labels
			earlier := fmt.Sprint(labels[:min(v, eyesOpen)])
			groups[earlier] = append(groups[earlier], labels)
		}
		for earlier, group := range groups {
			counts := map[float64]int{}
			for _, labels := range group {
				counts[labels[v]]++
			}
			for value, p := range stated(v, group[0]) {
				checkCount(t, fmt.Sprint(name, "=", value, " given ", earlier), counts[float64(value)], len(group), p)
			}
		}
	}
}

func TestDoSetsItsVariableAndMovesOnlyDescendants(t *testing.T) {
	descendants := map[int][]int{
		gender: {mouthOpen, eyesOpen, bald, beard}, age: {bald, beard, hair},
		smile: {mouthOpen, eyesOpen}, mouthOpen: {eyesOpen},
	}
	set := portraits.Default()
	for v, variable := range set.Info().Variables {
		var moved []int
		for i := range 300 {
			factual := set.Item(i).Labels
			for value := range variable.Words {
				labels := set.Counterfactual(i, map[int]float64{v: float64(value)})
				if labels[v] != float64(value) || labels[v] == factual[v] && !slices.Equal(labels, factual) {
					t.Fatalf("do(%s = %d) takes %v to %v", variable.Name, value, factual, labels)
				}
				for u := range labels {
					if u != v && labels[u] != factual[u] {
						moved = append(moved, u)
					}
				}
			}
		}
		slices.Sort(moved)
		if moved = slices.Compact(moved); !slices.Equal(moved, descendants[v]) {
			t.Errorf("do(%s) moves the variables %v", variable.Name, moved)
		}
	}
}

// Noise that was drawn afresh would turn black hair brown, and shave some beards.
func TestAgeingOnlyAddsGreyHairAndBeards(t *testing.T) {
	set := portraits.Default()
	coloured, turned := 0, 0
	for i := range set.Len() {
		young := set.Counterfactual(i, map[int]float64{age: 1})
		old := set.Counterfactual(i, map[int]float64{age: 0})
		if old[hair] != young[hair] && old[hair] != grey || old[beard] < young[beard] {
			t.Fatalf("ageing takes %v to %v", young, old)
		}
		if young[hair] != grey {
			coloured++
		}
		if young[hair] != old[hair] {
			turned++
		}
	}
	checkCount(t, "hair that turns grey", turned, coloured, 1-0.36/0.96)
}

func TestAValueIsTakenAsTheNearestOne(t *testing.T) {
	set := portraits.Default()
	for c, want := range map[float64]float64{0.8: 1, 0.1: 1, 2: 1, -0.1: 0, -0.8: 0, -3: 0} {
		labels := testkit.Must(dataset.TrueLabels(set, 0, dataset.Do{"smile": c}))
		if !slices.Equal(labels, set.Counterfactual(0, map[int]float64{smile: want})) {
			t.Errorf("do(smile = %v) gives %v", c, labels)
		}
	}
	between := set.Render(0, []float64{0.9, 0.2, -5, math.NaN(), math.Inf(1), 0, 1, 2.2})
	if !bytes.Equal(between.Pix, set.Render(0, []float64{1, 0, 0, 0, 1, 0, 1, 2}).Pix) {
		t.Error("labels between values are not drawn as the nearest ones")
	}
}

func TestWithoutNoiseAnEffectHasItsLikeliestValue(t *testing.T) {
	set := testkit.Must(portraits.New(0))
	for i := range 200 {
		labels := set.Item(i).Labels
		for v := mouthOpen; v <= hair; v++ {
			if p := stated(v, labels); p[int(labels[v])] != slices.Max(p) {
				t.Fatalf("variable %d of %v", v, labels)
			}
		}
		if !slices.Equal(labels[:mouthOpen], portraits.Default().Item(i).Labels[:mouthOpen]) {
			t.Fatalf("the noise changed the causes of image %d", i)
		}
	}
}

// changedRows lists the row of each pixel that differs visibly.
func changedRows(a, b *picture.Image) (rows []int) {
	const visible = 16
	for pixel := range a.W * a.H {
		for k := 3 * pixel; k < 3*pixel+3; k++ {
			if max(a.Pix[k], b.Pix[k])-min(a.Pix[k], b.Pix[k]) > visible {
				rows = append(rows, pixel/a.W)
				break
			}
		}
	}
	return rows
}

func TestEveryVariableShowsInItsOwnPartOfEveryFace(t *testing.T) {
	firstAndLastRow := map[int][2]int{smile: {38, 56}, mouthOpen: {38, 56}, eyesOpen: {25, 36}, beard: {29, 63}}
	set := portraits.Default()
	for i := 0; i < set.Len(); i += 61 {
		factual := testkit.Must(set.Image(i))
		for v, variable := range set.Info().Variables {
			labels := set.Item(i).Labels
			labels[v] = math.Mod(labels[v]+1, float64(len(variable.Words)))
			other := set.Render(i, labels)
			rows := changedRows(factual, other)
			if len(rows) < 20 {
				t.Fatalf("%s changes %d pixels of image %d", variable.Name, len(rows), i)
			}
			if part, local := firstAndLastRow[v]; local && (rows[0] < part[0] || rows[len(rows)-1] > part[1]) {
				t.Errorf("%s changes the rows %v of image %d", variable.Name, slices.Compact(rows), i)
			}
			if !bytes.Equal(factual.Pix[:3], other.Pix[:3]) {
				t.Errorf("%s changes the backdrop of image %d", variable.Name, i)
			}
		}
	}
}

func TestAPictureDependsOnlyOnItsPersonAndItsLabels(t *testing.T) {
	for _, set := range []*portraits.Set{portraits.Default(), under("smile -> eyes_open"), under("age -> beard")} {
		for first := 0; first < 20*portraits.PicturesEach; first += portraits.PicturesEach {
			photograph := testkit.Must(set.Image(first + 1))
			labels := set.Item(first + 1).Labels
			if !bytes.Equal(set.Render(first, labels).Pix, photograph.Pix) {
				t.Fatalf("%s: image %d under the next one's labels is not that image", set.Info().Key, first)
			}
			if n := len(changedRows(set.Render(first+portraits.PicturesEach, labels), photograph)); n < 500 {
				t.Errorf("two people differ in only %d pixels", n)
			}
		}
	}
}

func TestAVariableThatIsLeftOutStillFollowsItsCauses(t *testing.T) {
	const people = 150
	whole, withoutHair := portraits.Default(), under("gender, age, smile, mouth_open, eyes_open, bald, beard")
	for _, ageLabel := range []float64{0, 1} {
		labels := []float64{0, ageLabel, 0, 0, 1, 0, 0, grey}
		greyHeads := 0
		for person := range people {
			i := person * portraits.PicturesEach
			if bytes.Equal(withoutHair.Render(i, labels[:hair]).Pix, whole.Render(i, labels).Pix) {
				greyHeads++
			}
		}
		checkCount(t, fmt.Sprint("grey heads at age ", ageLabel), greyHeads, people, stated(hair, labels)[grey])
	}
}

func TestNobodyIsInTwoSplits(t *testing.T) {
	set := testkit.Must(dataset.Validate(t.Context(), portraits.Default()))
	splitOf := map[string]dataset.Split{}
	for split, people := range map[dataset.Split]int{dataset.Train: 560, dataset.Validation: 80, dataset.Test: 160} {
		items := dataset.Select(set, split, 0)
		if got := len(dataset.BySubject(set, items)); got != people || len(items) != 6*people {
			t.Errorf("%s has %d images of %d people", split, len(items), got)
		}
		for _, i := range items {
			subject := set.Item(i).Subject
			if other, seen := splitOf[subject]; seen && other != split {
				t.Fatalf("%s is in %s and in %s", subject, split, other)
			}
			splitOf[subject] = split
		}
	}
}

func TestCelebAsGraphsChooseVariablesButNameNoBenchmark(t *testing.T) {
	keys := map[string]bool{portraits.Default().Info().Key: true}
	for _, name := range []string{"celeba-smile", "celeba-beard"} {
		graph := testkit.Must(graphs.Builtin(name))
		options := datasets.Options{Folder: folder.Options{Graphs: []*dag.Graph{graph}}}
		info := testkit.Must(datasets.Open("portraits", options)).Info()
		if !info.Graph.SameStructure(graph) || info.Name != "portraits" || info.Benchmark != "" || keys[info.Key] {
			t.Errorf("under %s: %+v", name, info)
		}
		keys[info.Key] = true
	}
	if under("Hair -> age").Info().Key != under("age -> hair").Info().Key {
		t.Error("the key depends on the edges or the order of a graph")
	}
	_, err := portraits.New(1, testkit.Must(dag.Parse("age -> height")))
	testkit.Fails(t, err, "portraits", "height")
}

func TestAWeightIsTheProbabilityThatItsCauseMoves(t *testing.T) {
	logistic := func(a float64) float64 { return 1 / (1 + math.Exp(-a)) }
	want := map[string]float64{
		"age hair":  0.64 - 0.04,
		"age beard": (logistic(-0.4) - logistic(1.2) + logistic(-5.2) - logistic(-3.6)) / 2,
	}
	for _, e := range under("age, beard, hair").Info().Graph.Edges() {
		testkit.Near(t, e.To, e.Weight, want[e.From+" "+e.To], 0.005)
		delete(want, e.From+" "+e.To)
	}
	if len(want) > 0 {
		t.Errorf("the graph lacks %v", want)
	}
}

func BenchmarkImage(b *testing.B) {
	set := portraits.Default()
	for i := 0; b.Loop(); i++ {
		testkit.Must(set.Image(i % set.Len()))
	}
}
