package hypothesis

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"cfrlab/lib/dataset"
)

const (
	// maxRows bounds the labels that are used. More would slow a test, and expose its approximations.
	maxRows = 5000
	// maxMagnitude bounds a column's sum of absolute values, so that its squares stay finite.
	maxMagnitude = 1e100
	// heavyTails is the excess kurtosis above which a variable is replaced by its normal scores.
	heavyTails = 1.5
	// maxUniqueShare is the largest share of a discrete variable's rows whose value no other row has.
	maxUniqueShare = 0.15
)

// trainingLabels returns the normalised training labels, one column for each variable.
func trainingLabels(set dataset.Set, minRows int) ([][]float64, error) {
	info := set.Info()
	rows := dataset.Labels(set, dataset.Select(set, dataset.Train, maxRows))
	if len(rows) < minRows {
		return nil, fmt.Errorf("%s has %d training labels, and at least %d are needed", info.Name, len(rows), minRows)
	}
	columns := make([][]float64, len(info.Variables))
	for v, variable := range info.Variables {
		columns[v] = dataset.Column(rows, v)
		if finite := floats.Norm(columns[v], 1) < maxMagnitude; !finite {
			return nil, fmt.Errorf("a label of %s is not a finite number", variable.Name)
		}
	}
	return columns, nil
}

// column is one variable's labels, prepared for tests of independence.
type column struct {
	// values is an increasing function of the labels, with mean 0 and variance 1.
	values []float64
	// levels lists the rows that have each distinct value, from the lowest value up.
	levels [][]int
}

func newColumn(labels []float64) column {
	c := column{levels: groupByValue(allRows(len(labels)), labels)}
	c.values = standardised(labels)
	if stat.ExKurtosis(c.values, nil) > heavyTails {
		c.values = standardised(c.normalScores())
	}
	return c
}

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

// discrete reports whether most rows share their value with another row, as in a code or a count.
func (c column) discrete() bool {
	unique := 0
	for _, rows := range c.levels {
		if len(rows) == 1 {
			unique++
		}
	}
	return float64(unique) <= maxUniqueShare*float64(len(c.values))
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

// valuesAt returns the values of some rows.
func valuesAt(rows []int, values []float64) []float64 {
	chosen := make([]float64, len(rows))
	for k, row := range rows {
		chosen[k] = values[row]
	}
	return chosen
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
