package hypothesis

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// heavyTails is the excess kurtosis above which a variable is replaced by its normal scores.
	heavyTails = 1.5
	// maxUniqueShare is the largest share of a discrete variable's rows whose value no other row has.
	maxUniqueShare = 0.15
	// maxMainTerms is the number of a category's most common values that get products and splines of their own.
	maxMainTerms = 6
)

// column is one variable's labels, prepared for tests of independence.
type column struct {
	// values is an increasing function of the labels, with mean 0 and variance 1.
	// Those of a category only tell its levels apart.
	values []float64
	// levels lists the rows that have each distinct value, from the lowest value up.
	levels [][]int
	// terms stand for the variable in a regression: a number's values, or an indicator of each level of a category.
	// They have mean 0 and variance 1.
	terms [][]float64
	// discrete says that most rows share their value with another row, as in a code or a count.
	discrete bool
	category bool

	// averaged says that each row is the mean of a subject. Such a column has no levels, and its values are 0.
	averaged bool
	// precisions has a factor for each row of each averaged term, which gives the rows equal variances.
	precisions [][]float64
}

func newColumn(labels []float64) column {
	c := column{levels: groupByValue(allRows(len(labels)), labels)}
	c.values = standardised(labels)
	if stat.ExKurtosis(c.values, nil) > heavyTails {
		c.values = standardised(c.normalScores())
	}
	c.terms = [][]float64{c.values}
	c.discrete = float64(c.uniqueRows()) <= maxUniqueShare*float64(len(labels))
	return c
}

func newCategoryColumn(labels []float64) column {
	c := column{levels: categoryLevels(labels), discrete: true, category: true}
	positions := make([]float64, len(labels))
	for position, rows := range c.levels {
		for _, row := range rows {
			positions[row] = float64(position)
		}
	}
	c.values = standardised(positions)
	for _, indicator := range indicators(c.levels, len(labels)) {
		c.terms = append(c.terms, standardised(indicator))
	}
	return c
}

// mainTerms returns the first few terms of a variable, which for a category are its most common values.
func mainTerms(terms [][]float64) [][]float64 { return terms[:min(len(terms), maxMainTerms)] }

// canCurve reports whether the variable is a number with more than two values. A function of any other
// variable is linear in its terms.
func (c column) canCurve() bool { return !c.category && len(c.levels) > 2 }

// normalScores maps each value's mean rank to the same quantile of the normal distribution.
// That keeps every independence, and stops a few outliers from deciding a regression.
func (c column) normalScores() []float64 {
	scores := make([]float64, len(c.values))
	below := 0
	for _, rows := range c.levels {
		quantile := (float64(below) + float64(len(rows))/2) / float64(len(scores))
		score := distuv.UnitNormal.Quantile(quantile)
		for _, row := range rows {
			scores[row] = score
		}
		below += len(rows)
	}
	return scores
}

// uniqueRows counts the rows whose value no other row has.
func (c column) uniqueRows() int {
	unique := 0
	for _, rows := range c.levels {
		if len(rows) == 1 {
			unique++
		}
	}
	return unique
}

// minorityRows counts the rows that do not have the most common value.
func (c column) minorityRows() int {
	mostCommon := 0
	for _, rows := range c.levels {
		mostCommon = max(mostCommon, len(rows))
	}
	return len(c.values) - mostCommon
}

func allRows(n int) []int {
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

// sortByValue sorts rows in place. Rows of equal value are put in the order of their numbers.
func sortByValue(rows []int, values []float64) {
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(cmp.Compare(values[a], values[b]), a-b) })
}

// groupByValue splits rows into groups of equal value, from the lowest value up.
func groupByValue(rows []int, values []float64) [][]int {
	rows = slices.Clone(rows)
	sortByValue(rows, values)
	var groups [][]int
	start := 0
	for end := 1; end <= len(rows); end++ {
		if end == len(rows) || values[rows[end]] != values[rows[start]] {
			groups = append(groups, rows[start:end])
			start = end
		}
	}
	return groups
}

// pick returns the numbered elements.
func pick[T any](all []T, numbers []int) []T {
	picked := make([]T, len(numbers))
	for k, number := range numbers {
		picked[k] = all[number]
	}
	return picked
}

// standardised returns a copy with mean 0 and variance 1, or a constant one if the values are constant.
func standardised(values []float64) []float64 {
	mean, deviation := stat.MeanStdDev(values, nil)
	values = slices.Clone(values)
	floats.AddConst(-mean, values)
	if deviation > 0 {
		floats.Scale(1/deviation, values)
	}
	return values
}

// product multiplies two columns row by row.
func product(a, b []float64) []float64 { return floats.MulTo(make([]float64, len(a)), a, b) }
