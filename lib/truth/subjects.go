package truth

import (
	"math"
	"slices"

	"cfrlab/internal/lists"
	"cfrlab/internal/names"
	"cfrlab/internal/seed"
	"cfrlab/lib/dataset"
)

// subjectIndex finds the photographs of a set by their subject and labels. It knows none that has no subject.
type subjectIndex struct {
	set       dataset.Set
	variables []dataset.Variable
	subjects  []string         // in the order in which they first appear
	imagesOf  map[string][]int // by subject
	labels    [][]float64      // normalised, by the number of the image
}

func newSubjectIndex(set dataset.Set) subjectIndex {
	x := subjectIndex{set: set, variables: set.Info().Variables, imagesOf: map[string][]int{}}
	for i := range set.Len() {
		subject := set.Item(i).Subject
		if subject == "" {
			continue
		}
		if x.imagesOf[subject] == nil {
			x.subjects = append(x.subjects, subject)
		}
		x.imagesOf[subject] = append(x.imagesOf[subject], i)
	}
	if len(x.subjects) > 0 {
		x.labels = dataset.Labels(set, upTo(set.Len()))
	}
	return x
}

// matching lists the photographs of a subject that have the target's labels.
func (x subjectIndex) matching(subject string, target []float64) (found []int) {
	for _, i := range x.imagesOf[subject] {
		if labelDistance(x.variables, x.labels[i], target) <= sameLabel {
			found = append(found, i)
		}
	}
	return found
}

// nearest returns the one of some photographs whose labels are nearest to those of image i.
func (x subjectIndex) nearest(photographs []int, i int) (photograph int, found bool) {
	if len(photographs) == 0 {
		return 0, false
	}
	order, _ := byDistance(x.variables, lists.Pick(x.labels, photographs), x.labels[i])
	return photographs[order[0]], true
}

// counterfactual returns the photograph of the source's subject that has the target's labels.
// Of several, it is the one that differs least from the source.
func (x subjectIndex) counterfactual(source int, target []float64) (photograph int, found bool) {
	matching := x.matching(x.set.Item(source).Subject, target)
	if slices.Contains(matching, source) {
		return source, true
	}
	return x.nearest(matching, source)
}

// nearestOther returns a third photograph of the subject, whose labels are nearest to the true counterfactual's.
func (x subjectIndex) nearestOther(counterfactual, source int) (photograph int, found bool) {
	others := slices.Clone(x.imagesOf[x.set.Item(source).Subject])
	others = slices.DeleteFunc(others, func(i int) bool { return i == counterfactual || i == source })
	return x.nearest(others, counterfactual)
}

// Changes chooses for each of the numbered images a new value of a variable, at random among those under which
// its true counterfactual is a photograph. It returns the images that have one, and their interventions.
func Changes(set dataset.Set, sources []int, variable string) (changed []int, dos []dataset.Do, err error) {
	info := set.Info()
	v, err := names.Find("variable", variable, info.Names())
	if err != nil {
		return nil, nil, err
	}
	if err := checkSources(set, sources, 0); err != nil {
		return nil, nil, err
	}
	index := newSubjectIndex(set)
	name := info.Variables[v].Name
	for k, target := range dataset.Labels(set, sources) {
		item := set.Item(sources[k])
		own := target[v]
		intervene(target, info.Graph, map[int]float64{v: math.NaN()})
		unchanged := func(i int) bool { return math.Abs(index.labels[i][v]-own) <= sameLabel }
		options := slices.DeleteFunc(index.matching(item.Subject, target), unchanged)
		if len(options) == 0 {
			continue
		}
		chosen := options[seed.Rand(0, "change", name, item.Name).IntN(len(options))]
		changed = append(changed, sources[k])
		dos = append(dos, dataset.Do{name: index.labels[chosen][v]})
	}
	return changed, dos, nil
}
