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

// mostLabels bounds the rows that are used: more would only slow a test, and make it notice its own approximations.
const mostLabels = 5000

// columns returns the normalised training labels, a column a variable.
func columns(set dataset.Set, least int) ([][]float64, error) {
	rows := dataset.Labels(set, dataset.Select(set, dataset.Train, mostLabels))
	if len(rows) < least {
		return nil, fmt.Errorf("%s has %d training labels, and at least %d are needed", set.Info().Name, len(rows), least)
	}
	all := make([][]float64, len(set.Info().Variables))
	for v := range all {
		for _, row := range rows {
			all[v] = append(all[v], row[v])
		}
		if size := floats.Norm(all[v], 1); !(size < 1e100) {
			return nil, fmt.Errorf("a label of %s is not a finite number", set.Info().Variables[v].Name)
		}
	}
	return all, nil
}

// Fit returns g with the weights that fit the training labels: each variable is
// regressed on its parents by least squares, in normalised units.
func Fit(set dataset.Set, g *dag.Graph) (*dag.Graph, error) {
	info := set.Info()
	g, err := g.Over(info.Names())
	if err != nil {
		return nil, fmt.Errorf("the graph does not fit %s: %w", info.Name, err)
	}
	labels, err := columns(set, g.Len()+2)
	if err != nil {
		return nil, err
	}
	for _, column := range labels {
		floats.AddConst(-stat.Mean(column, nil), column)
	}
	weights := map[[2]string]float64{}
	var explained []string
	for v, name := range g.Names() {
		parents := g.Parents(v)
		if len(parents) == 0 {
			continue
		}
		x, y := mat.NewDense(len(labels[v]), len(parents), nil), mat.NewVecDense(len(labels[v]), labels[v])
		for k, link := range parents {
			x.SetCol(k, labels[link.Parent])
		}
		var svd mat.SVD
		if !svd.Factorize(x, mat.SVDThin) || svd.Rank(1e-9) < len(parents) {
			return nil, fmt.Errorf("a parent of %s is constant or a linear function of the others, so their weights cannot be told apart", name)
		}
		var slopes, fitted mat.VecDense
		svd.SolveVecTo(&slopes, y, len(parents))
		fitted.MulVec(x, &slopes)
		for k, link := range parents {
			weights[[2]string{g.Names()[link.Parent], name}] = slopes.AtVec(k)
		}
		explained = append(explained, fmt.Sprintf("%.0f%% of %s", 100*mat.Dot(&fitted, &fitted)/max(mat.Dot(y, y), 1e-300), name))
	}
	if g, err = g.Reweighted(func(e dag.Edge) float64 { return weights[[2]string{e.From, e.To}] }); err == nil && explained != nil {
		g.Note = fmt.Sprintf("The weights are a linear fit to the labels of %s, which explains %s.", info.Name, strings.Join(explained, ", "))
	}
	return g, err
}
