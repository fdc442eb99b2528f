package hypothesis

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/dataset"
)

const (
	// maxRows bounds the labels that are used. More would slow a test, and expose its approximations.
	maxRows = 5000
	// maxMagnitude bounds a column's sum of absolute values, so that its squares stay finite.
	maxMagnitude = 1e100
)

// sample is the training labels of a set.
type sample struct {
	variables []dataset.Variable
	// labels has the normalised labels of each variable, by row.
	labels [][]float64
	// subjects lists the rows of each subject. A row with no subject is a subject of its own.
	subjects [][]int
}

func newSample(set dataset.Set, minRows int) (sample, error) {
	info := set.Info()
	items := dataset.Select(set, dataset.Train, maxRows)
	if len(items) < minRows {
		return sample{}, fmt.Errorf("%s has %d training labels, and at least %d are needed",
			info.Name, len(items), minRows)
	}
	rows := dataset.Labels(set, items)
	s := sample{variables: info.Variables, subjects: dataset.BySubject(set, items)}
	for v, variable := range info.Variables {
		labels := dataset.Column(rows, v)
		if finite := floats.Norm(labels, 1) < maxMagnitude; !finite {
			return sample{}, fmt.Errorf("a label of %s is not a finite number", variable.Name)
		}
		s.labels = append(s.labels, labels)
	}
	return s, nil
}

func (s sample) rows() int { return len(s.labels[0]) }

// hasSubjects reports whether any two rows share a subject.
func (s sample) hasSubjects() bool { return len(s.subjects) < s.rows() }

// columns prepares every variable for tests on the given rows.
func (s sample) columns(rows []int) []column {
	columns := make([]column, len(s.labels))
	for v, variable := range s.variables {
		labels := pick(s.labels[v], rows)
		if variable.IsCategory() {
			columns[v] = newCategoryColumn(labels)
		} else {
			columns[v] = newColumn(labels)
		}
	}
	return columns
}

// categoryLevels lists the rows that have each value of a category, the most common value first.
// Ties go to the value that comes first in the rows, so nothing depends on the order of the category's words.
func categoryLevels(labels []float64) [][]int {
	levels := groupByValue(allRows(len(labels)), labels)
	slices.SortFunc(levels, func(a, b []int) int { return cmp.Or(len(b)-len(a), a[0]-b[0]) })
	return levels
}

// indicators returns a column of n rows for each level: 1 in its rows, and 0 in the others.
func indicators(levels [][]int, n int) [][]float64 {
	all := make([][]float64, len(levels))
	for level, rows := range levels {
		all[level] = make([]float64, n)
		for _, row := range rows {
			all[level][row] = 1
		}
	}
	return all
}
