package hypothesis

import (
	"fmt"
	"math"
	"slices"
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
//
// The values of a category are points that all lie 2 apart, as a binary variable's -1 and 1 do.
// An edge from or into a category has no sign, and its weight is
//
//	√(variance of the cause's part in the fitted effect / variance of the cause)
//
// For two numbers, that is the size of the slope.
func Fit(set dataset.Set, g *dag.Graph) (*dag.Graph, error) {
	info := set.Info()
	g, err := g.Over(info.Names())
	if err != nil {
		return nil, fmt.Errorf("the graph does not fit %s: %w", info.Name, err)
	}
	s, err := newSample(set, g.Len()+2)
	if err != nil {
		return nil, err
	}
	variables := make([]embedding, g.Len())
	for v, variable := range info.Variables {
		variables[v] = embed(variable, s.labels[v])
	}
	names := g.Names()
	weights := map[edgeEnds]float64{}
	var explained []string
	unsigned := false
	for v, name := range names {
		parents := parentsOf(g, v)
		if len(parents) == 0 {
			continue
		}
		parentWeights, share := fitVariable(variables[v], pick(variables, parents))
		if parentWeights == nil {
			return nil, fmt.Errorf("a parent of %s is constant or a linear function of the others, "+
				"so their weights cannot be told apart", name)
		}
		for k, parent := range parents {
			weights[edgeEnds{from: names[parent], to: name}] = parentWeights[k]
			unsigned = unsigned || variables[v].category || variables[parent].category
		}
		explained = append(explained, fmt.Sprintf("%.0f%% of %s", 100*share, name))
	}
	fitted, err := g.Reweighted(func(e dag.Edge) float64 { return weights[edgeEnds{from: e.From, to: e.To}] })
	if err != nil {
		return nil, err
	}
	if explained != nil {
		fitted.Note = fmt.Sprintf("The weights are a linear fit to the labels of %s, which explains %s.",
			info.Name, strings.Join(explained, ", "))
	}
	if unsigned {
		fitted.Note += " An edge from or into a category has a size, and no sign."
	}
	return fitted, nil
}

// embedding gives each row of a variable a point, whose coordinates have mean 0.
type embedding struct {
	// coordinates has one column for a number, and one for each value of a category.
	coordinates [][]float64
	category    bool
}

func embed(v dataset.Variable, labels []float64) embedding {
	e := embedding{coordinates: [][]float64{slices.Clone(labels)}, category: v.IsCategory()}
	if e.category {
		e.coordinates = indicators(categoryLevels(labels), len(labels))
		for _, indicator := range e.coordinates {
			floats.Scale(math.Sqrt2, indicator) // two values differ in two indicators, and so lie 2 apart
		}
	}
	for _, values := range e.coordinates {
		floats.AddConst(-stat.Mean(values, nil), values)
	}
	return e
}

func (e embedding) sumOfSquares() (sum float64) {
	for _, values := range e.coordinates {
		sum += floats.Dot(values, values)
	}
	return sum
}

// fitVariable returns the weight of each parent, and the share of the child's variance that they explain.
// The weights are nil if the parents are collinear.
func fitVariable(child embedding, parents []embedding) (weights []float64, explained float64) {
	var predictors [][][]float64 // by parent
	for _, parent := range parents {
		predictors = append(predictors, withoutRedundant(parent.coordinates))
	}
	fit := newLeastSquares(slices.Concat(predictors...))
	if fit == nil {
		return nil, 0
	}
	weights = make([]float64, len(parents))
	for _, values := range child.coordinates {
		slopes, fitted := fit.solve(values)
		explained += floats.Dot(fitted, fitted)
		for k, parent := range parents {
			own := slopes[:len(predictors[k])]
			slopes = slopes[len(own):]
			if !child.category && !parent.category {
				weights[k] = own[0]
				continue
			}
			part := make([]float64, len(values))
			for i, predictor := range predictors[k] {
				floats.AddScaled(part, own[i], predictor)
			}
			weights[k] = math.Hypot(weights[k], math.Sqrt(floats.Dot(part, part)/parent.sumOfSquares()))
		}
	}
	if total := child.sumOfSquares(); total > 0 {
		explained /= total
	}
	return weights, explained
}

// withoutRedundant leaves out the last of a category's indicators, which the others determine.
func withoutRedundant(columns [][]float64) [][]float64 { return columns[:max(1, len(columns)-1)] }

// leastSquares regresses centred values on centred predictors.
type leastSquares struct {
	predictors *mat.Dense
	svd        mat.SVD
}

// newLeastSquares returns nil if the predictors are collinear.
func newLeastSquares(predictors [][]float64) *leastSquares {
	l := &leastSquares{predictors: mat.NewDense(len(predictors[0]), len(predictors), nil)}
	for k, predictor := range predictors {
		l.predictors.SetCol(k, predictor)
	}
	if !l.svd.Factorize(l.predictors, mat.SVDThin) || l.svd.Rank(rankTolerance) < len(predictors) {
		return nil
	}
	return l
}

func (l *leastSquares) solve(values []float64) (slopes, fitted []float64) {
	_, count := l.predictors.Dims()
	var solution, prediction mat.VecDense
	l.svd.SolveVecTo(&solution, mat.NewVecDense(len(values), values), count)
	prediction.MulVec(l.predictors, &solution)
	return solution.RawVector().Data, prediction.RawVector().Data
}
