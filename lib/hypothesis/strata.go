package hypothesis

import (
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	// maxCellsPerRow stops the split into cells before most rows are alone in theirs.
	maxCellsPerRow = 2.0 / 3
	// maxExactStratum is the size of the largest stratum whose rows have equal parents.
	// It only bounds the work, which grows with the size.
	maxExactStratum = 48
	// maxCloseStratum is the size of the largest stratum whose rows merely have close parents.
	maxCloseStratum = 12
)

// strata groups the rows by the values of a variable's parents.
type strata struct {
	// cells are the groups of rows that agree on the matched parents, which are all discrete.
	// Each is in the order of [strata.sortByCloseness].
	cells [][]int
	// unmatched are the other parents: the continuous ones, and any that would make the cells too small.
	unmatched []column
	// groups are the strata: small parts of a cell, whose rows are close in the unmatched parents.
	groups [][]int

	// subjects is the number of subjects whose rows are kept apart, or 0.
	// subjectOf then has the subject of each stratum of a [centred] column.
	subjects  int
	subjectOf []int
}

// newStrata groups n rows. If the rows of some subjects are given, no stratum has two subjects.
func newStrata(parents []column, n int, subjects [][]int) *strata {
	s := &strata{cells: [][]int{allRows(n)}, subjects: len(subjects)}
	if subjects != nil {
		s.cells = nil
		for _, rows := range subjects {
			s.cells = append(s.cells, slices.Clone(rows)) // a cell is sorted in place
		}
	}
	parents = slices.Clone(parents)
	slices.SortStableFunc(parents, func(a, b column) int { return len(a.levels) - len(b.levels) })
	for _, parent := range parents {
		if !parent.discrete {
			s.unmatched = append(s.unmatched, parent)
			continue
		}
		var finer [][]int
		for _, cell := range s.cells {
			finer = append(finer, groupByValue(cell, parent.values)...)
		}
		if float64(len(finer)) <= maxCellsPerRow*float64(n) {
			s.cells = finer
		} else {
			s.unmatched = append(s.unmatched, parent)
		}
	}
	maxSize := maxCloseStratum
	if s.exact() {
		maxSize = maxExactStratum
	}
	for _, cell := range s.cells {
		s.sortByCloseness(cell)
		s.groups = append(s.groups, halveUntil(cell, maxSize)...)
	}
	if subjects != nil {
		s.findSubjects(subjects, n)
	}
	return s
}

func (s *strata) findSubjects(subjects [][]int, n int) {
	subjectOfRow := make([]int, n)
	for subject, rows := range subjects {
		for _, row := range rows {
			subjectOfRow[row] = subject
		}
	}
	for _, rows := range s.groups {
		if len(rows) > 1 {
			s.subjectOf = append(s.subjectOf, subjectOfRow[rows[0]])
		}
	}
}

// exact reports whether all rows of a stratum have the very same parents.
func (s *strata) exact() bool { return len(s.unmatched) == 0 }

// sortByCloseness puts rows in the order of the leaves of a k-d tree on the unmatched parents.
func (s *strata) sortByCloseness(rows []int) {
	if s.exact() || len(rows) <= maxCloseStratum {
		return
	}
	widest := s.unmatched[0].values
	if len(s.unmatched) == 1 {
		sortByValue(rows, widest)
		return
	}
	largestVariance := 0.0
	for _, parent := range s.unmatched {
		if variance := stat.Variance(pick(parent.values, rows), nil); variance > largestVariance {
			widest = parent.values
			largestVariance = variance
		}
	}
	sortByValue(rows, widest)
	s.sortByCloseness(rows[:len(rows)/2])
	s.sortByCloseness(rows[len(rows)/2:])
}

// halveUntil cuts rows in halves until no part is longer than maxSize.
func halveUntil(rows []int, maxSize int) [][]int {
	if len(rows) <= maxSize {
		return [][]int{rows}
	}
	middle := len(rows) / 2
	return append(halveUntil(rows[:middle], maxSize), halveUntil(rows[middle:], maxSize)...)
}

// centred is a column arranged by stratum, less each stratum's mean.
type centred struct {
	values    []float64
	byStratum [][]float64 // slices of values
	squares   []float64   // each stratum's sum of squares
}

// centre leaves out the strata of one row, which carry no information.
func (s *strata) centre(values []float64) centred {
	c := centred{values: make([]float64, 0, len(values))}
	for _, rows := range s.groups {
		if len(rows) == 1 {
			continue
		}
		mean := 0.0
		for _, row := range rows {
			mean += values[row] / float64(len(rows))
		}
		start := len(c.values)
		squares := 0.0
		for _, row := range rows {
			deviation := values[row] - mean
			c.values = append(c.values, deviation)
			squares += deviation * deviation
		}
		c.byStratum = append(c.byStratum, c.values[start:])
		c.squares = append(c.squares, squares)
	}
	return c
}

// bessel is m/(m − 1), which makes up for the variance that centring takes from a stratum of m rows.
func bessel(stratum []float64) float64 { return float64(len(stratum)) / float64(len(stratum)-1) }
