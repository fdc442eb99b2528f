package hypothesis

import (
	"fmt"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// rankTolerance is the share of the largest singular value below which a singular value counts as 0.
const rankTolerance = 1e-9

// edgeEnds identifies an edge.
type edgeEnds struct{ from, to string }

// Fit returns g with the weights that fit the training labels: each variable is
// regressed on its parents by least squares, in normalised units.
func Fit(set dataset.Set, g *dag.Graph) (*dag.Graph, error) {
	info := set.Info()
	g, err := g.Over(info.Names())
	if err != nil {
		return nil, fmt.Errorf("the graph does not fit %s: %w", info.Name, err)
	}
	labels, err := trainingLabels(set, g.Len()+2)
	if err != nil {
		return nil, err
	}
	for _, values := range labels {
		floats.AddConst(-stat.Mean(values, nil), values)
	}
	names := g.Names()
	weights := map[edgeEnds]float64{}
	var explained []string
	for v, name := range names {
		parents := g.Parents(v)
		if len(parents) == 0 {
			continue
		}
		predictors := mat.NewDense(len(labels[v]), len(parents), nil)
		for k, link := range parents {
			predictors.SetCol(k, labels[link.Parent])
		}
		slopes, prediction := leastSquares(predictors, labels[v])
		if slopes == nil {
			return nil, fmt.Errorf("a parent of %s is constant or a linear function of the others, "+
				"so their weights cannot be told apart", name)
		}
		for k, link := range parents {
			weights[edgeEnds{from: names[link.Parent], to: name}] = slopes[k]
		}
		explained = append(explained, fmt.Sprintf("%.0f%% of %s", 100*explainedShare(labels[v], prediction), name))
	}
	fitted, err := g.Reweighted(func(e dag.Edge) float64 { return weights[edgeEnds{from: e.From, to: e.To}] })
	if err != nil {
		return nil, err
	}
	if explained != nil {
		fitted.Note = fmt.Sprintf("The weights are a linear fit to the labels of %s, which explains %s.",
			info.Name, strings.Join(explained, ", "))
	}
	return fitted, nil
}

// leastSquares regresses centred values on centred predictors. It returns nil if the predictors are collinear.
func leastSquares(predictors *mat.Dense, values []float64) (slopes, fitted []float64) {
	_, count := predictors.Dims()
	var svd mat.SVD
	if !svd.Factorize(predictors, mat.SVDThin) || svd.Rank(rankTolerance) < count {
		return nil, nil
	}
	var solution, prediction mat.VecDense
	svd.SolveVecTo(&solution, mat.NewVecDense(len(values), values), count)
	prediction.MulVec(predictors, &solution)
	return solution.RawVector().Data, prediction.RawVector().Data
}

// explainedShare is the share of the variance of centred values that a fit explains.
func explainedShare(values, fitted []float64) float64 {
	total := floats.Dot(values, values)
	if total == 0 {
		return 0
	}
	return floats.Dot(fitted, fitted) / total
}
