package hypothesis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"cfrlab/internal/seed"
)

// Images of one subject are not independent, so their rows cannot all be shuffled together. This file tests an
// independence twice instead, and the two tests share the level:
//
//   - Within subjects, rows are compared only with other rows of their subject.
//   - Between subjects, each subject is one row: its own value, or the mean over its rows.

const (
	// minRepeatedRows is the least number of rows that must share a subject for a test within subjects.
	minRepeatedRows = 30
	// minSubjects is the least number of subjects that can be compared with each other.
	minSubjects = 10
	// freedomProbes is the number of random draws that estimate how much a regression takes from subjects' means.
	freedomProbes = 16
)

// subjectLabels is a sample in which some rows share a subject, prepared for both tests.
type subjectLabels struct {
	subjects [][]int
	// constant marks the variables that never vary within a subject.
	constant []bool

	// pooled has every row, and bySubject has the first row of each subject.
	pooled, bySubject []column
	// repeated has the rows of the subjects that have several. repeatedSubjects numbers those rows anew.
	repeated         []column
	repeatedSubjects [][]int
}

func newSubjectLabels(s sample) *subjectLabels {
	l := &subjectLabels{subjects: s.subjects, pooled: s.columns(allRows(s.rows()))}
	var firstRows, repeatedRows []int
	for _, rows := range s.subjects {
		firstRows = append(firstRows, rows[0])
		if len(rows) == 1 {
			continue
		}
		var renumbered []int
		for _, row := range rows {
			renumbered = append(renumbered, len(repeatedRows))
			repeatedRows = append(repeatedRows, row)
		}
		l.repeatedSubjects = append(l.repeatedSubjects, renumbered)
	}
	l.bySubject = s.columns(firstRows)
	if len(repeatedRows) >= minRepeatedRows {
		l.repeated = s.columns(repeatedRows)
	}
	for v, labels := range s.labels {
		varies := func(rows []int) bool { return len(groupByValue(rows, labels)) > 1 }
		l.constant = append(l.constant, !slices.ContainsFunc(s.subjects, varies))
		if l.constant[v] { // a measurement does not become a code by being repeated
			l.pooled[v].discrete = l.bySubject[v].discrete
		}
	}
	return l
}

// given is the [conditionalTest] for labels with subjects.
func (l *subjectLabels) given(child int, parents []int) func(other int) outcome {
	between := l.betweenSubjects(child, parents)
	if l.constant[child] || l.repeated == nil {
		return between
	}
	within := newTester(l.repeated[child], pick(l.repeated, parents), l.repeatedSubjects)
	return func(other int) outcome {
		if l.constant[other] {
			return between(other)
		}
		return combine(within.test(l.repeated[other]), between(other))
	}
}

// combine joins two tests of one independence by Bonferroni's correction.
func combine(within, between outcome) outcome {
	ran := func(o outcome) bool { return o.untestable == "" || o.untestable == poorlyFit }
	switch {
	case !ran(between):
		return within
	case !ran(within):
		return between
	}
	result := outcome{strength: within.strength}
	result.p = min(1, 2*within.p, 2*between.p)
	if between.p < within.p && result.p < suspectP { // otherwise its strength is mostly the noise of a few subjects
		result.strength = between.strength
	}
	if result.p >= suspectP && (within.untestable != "" || between.untestable != "") {
		return outcome{p: 1, untestable: poorlyFit}
	}
	return result
}

// betweenSubjects returns the test that has one row for each subject. The parents that are constant within subjects
// are its condition. If there are others, the effect of all parents is first taken from every row.
func (l *subjectLabels) betweenSubjects(child int, parents []int) func(other int) outcome {
	if len(l.subjects) < minSubjects {
		return func(int) outcome { return outcome{p: 1, untestable: tooFewSubjects} }
	}
	constantParents := slices.DeleteFunc(slices.Clone(parents), func(v int) bool { return !l.constant[v] })
	var rowFit *tester
	if len(constantParents) < len(parents) {
		rowFit = newTester(l.pooled[child], pick(l.pooled, parents), nil)
	}
	subjectColumn := func(v int) column {
		switch {
		case rowFit != nil:
			return l.averaged(rowFit.noises(l.pooled[v]))
		case l.constant[v]:
			return l.bySubject[v]
		}
		return l.averaged(l.pooled[v].terms)
	}
	t := newTester(subjectColumn(child), pick(l.bySubject, constantParents), nil)
	if rowFit != nil {
		t.freedom -= l.freedomUsed(rowFit.regression)
	}
	return func(other int) outcome {
		if t.freedom < minFreedom {
			return outcome{p: 1, untestable: tooFewSubjects}
		}
		return t.test(subjectColumn(other))
	}
}

// averaged returns the column whose terms are the subjects' means of the given ones. It leaves out a term whose
// means are all equal, as they are when every subject has each value equally often.
func (l *subjectLabels) averaged(terms [][]float64) column {
	c := column{values: make([]float64, len(l.subjects)), averaged: true}
	for _, term := range terms {
		means := l.means(term)
		if stat.Variance(means, nil) < roundingError {
			continue
		}
		c.terms = append(c.terms, standardised(means))
		c.precisions = append(c.precisions, l.precisions(term, means))
	}
	return c
}

func (l *subjectLabels) means(values []float64) []float64 {
	means := make([]float64, len(l.subjects))
	for s, rows := range l.subjects {
		for _, row := range rows {
			means[s] += values[row] / float64(len(rows))
		}
	}
	return means
}

// precisions returns 1 over the standard deviation of each subject's mean, so that subjects with few rows and with
// many can be shuffled together. For a subject of m rows, the variance is between + within/m.
// A one-way analysis of variance estimates both parts.
func (l *subjectLabels) precisions(values, means []float64) []float64 {
	n := float64(len(values))
	subjects := float64(len(l.subjects))
	grandMean := stat.Mean(values, nil)
	var withinSquares, betweenSquares, squaredSizes float64
	for s, rows := range l.subjects {
		m := float64(len(rows))
		squaredSizes += m * m
		betweenSquares += m * (means[s] - grandMean) * (means[s] - grandMean)
		for _, row := range rows {
			withinSquares += (values[row] - means[s]) * (values[row] - means[s])
		}
	}
	within := withinSquares / (n - subjects)
	between := max(0, (betweenSquares-(subjects-1)*within)/(n-squaredSizes/n))
	precisions := make([]float64, len(l.subjects))
	for s, rows := range l.subjects {
		precisions[s] = 1 / math.Sqrt(between+within/float64(len(rows)))
	}
	return precisions
}

// weighted multiplies each subject's value by its precision. It first takes away the weighted mean of each
// stratum, since the plain mean carries the noise of the subjects with few rows.
func (s *strata) weighted(values, precisions []float64) []float64 {
	weighted := make([]float64, len(values))
	for _, rows := range s.groups {
		own := pick(precisions, rows)
		mean := stat.Mean(pick(values, rows), product(own, own))
		for _, row := range rows {
			weighted[row] = (values[row] - mean) * precisions[row]
		}
	}
	return weighted
}

// freedomUsed estimates how many of the subjects' degrees of freedom a regression over all rows uses up.
// It gives each subject a random value of ±1, and measures how much of those the residuals keep.
func (l *subjectLabels) freedomUsed(r *regression) int {
	random := seed.Rand(0, "subjects")
	values := make([]float64, len(l.pooled[0].values))
	kept := 0.0
	for range freedomProbes {
		for _, rows := range l.subjects {
			sign := float64(2*random.IntN(2) - 1)
			for _, row := range rows {
				values[row] = sign
			}
		}
		means := l.means(r.residual(values))
		kept += floats.Dot(means, means) / freedomProbes
	}
	return max(0, len(l.subjects)-int(math.Round(kept)))
}

// agreementZ is the z-score of Student's t-test on each subject's share of the covariance. Unlike shuffling,
// it stays right when a subject's rows resemble each other in runs, as the frames of a video do.
func (c covariance) agreementZ(s *strata) float64 {
	shares := make([]float64, s.subjects)
	for k, subject := range s.subjectOf {
		shares[subject] += floats.Dot(c.a.byStratum[k], c.b.byStratum[k])
	}
	mean, deviation := stat.MeanStdDev(shares, nil)
	if mean == 0 {
		return 0
	}
	t := math.Abs(mean) / stat.StdErr(deviation, float64(len(shares)))
	student := distuv.StudentsT{Sigma: 1, Nu: float64(len(shares) - 1)}
	return -distuv.UnitNormal.Quantile(student.CDF(-t))
}
