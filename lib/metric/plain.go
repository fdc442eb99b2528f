package metric

import "gonum.org/v1/gonum/stat"

// Between measures one set of features against another. Rows at the same position are a pair.
func (m Metric) Between(a, b [][]float64) (float64, error) {
	reference, err := m.Against(b)
	if err != nil {
		return 0, err
	}
	measured, err := reference.Measure(a)
	return measured.Distance, err
}

// Mean is the arithmetic mean.
func Mean(values []float64) float64 { return stat.Mean(values, nil) }

// Deviation is the standard deviation of a sample, with n − 1 in the denominator.
func Deviation(values []float64) float64 { return stat.StdDev(values, nil) }

// Correlation is Pearson's, of two lists of one length.
func Correlation(a, b []float64) float64 { return stat.Correlation(a, b, nil) }
