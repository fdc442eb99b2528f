package ers_test

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
)

// The oracles work on the dense matrix, with a general inverse and SVD.

// randomMatrix is a connected DAG with its nodes shuffled, and weights uniform from lowest to 1.
func randomMatrix(rng *rand.Rand, n int, density, lowest float64) *mat.Dense {
	a := mat.NewDense(n, n, nil)
	order := rng.Perm(n)
	for i := range n {
		for j := i + 1; j < n; j++ {
			if j == i+1 || rng.Float64() < density {
				a.Set(order[i], order[j], lowest+(1-lowest)*rng.Float64())
			}
		}
	}
	return a
}

func graphOf(a *mat.Dense) *dag.Graph {
	var names []string
	var edges []dag.Edge
	for i := range a.RawMatrix().Rows {
		names = append(names, fmt.Sprint(i))
		for j, weight := range a.RawRowView(i) {
			if weight != 0 {
				edges = append(edges, dag.Edge{From: fmt.Sprint(i), To: fmt.Sprint(j), Weight: weight})
			}
		}
	}
	return testkit.Must(dag.New(names, edges))
}

func pathMatrix(a *mat.Dense) *mat.Dense {
	var p mat.Dense
	p.Apply(func(i, j int, v float64) float64 {
		if i == j {
			return 1
		}
		return -v
	}, a.T())
	testkit.Must(0, p.Inverse(&p))
	return &p
}

func withoutColumns(a *mat.Dense, columns ...int) *mat.Dense {
	cut := mat.DenseCopyOf(a)
	for _, j := range columns {
		cut.SetCol(j, make([]float64, a.RawMatrix().Rows))
	}
	return cut
}

func singularValues(p mat.Matrix) []float64 {
	var svd mat.SVD
	svd.Factorize(p, mat.SVDNone)
	return svd.Values(nil)
}

// enumerate is the paper's Algorithm 1: it visits every path with its share of λ₁.
func enumerate(a *mat.Dense, visit func(path []int, share float64)) {
	var svd mat.SVD
	var y, w mat.Dense
	svd.Factorize(pathMatrix(a), mat.SVDThin)
	svd.UTo(&y)
	svd.VTo(&w)
	var walk func(path []int, intensity float64)
	walk = func(path []int, intensity float64) {
		last := path[len(path)-1]
		visit(path, w.At(path[0], 0)*y.At(last, 0)*intensity)
		for next, weight := range a.RawRowView(last) {
			if weight != 0 {
				walk(append(path, next), intensity*weight)
			}
		}
	}
	for source := range a.RawMatrix().Rows {
		walk(append(make([]int, 0, a.RawMatrix().Rows), source), 1)
	}
}

func enumeratedScores(a *mat.Dense) *mat.Dense {
	n, _ := a.Dims()
	scores := make([]float64, n*n)
	enumerate(a, func(path []int, share float64) {
		for k, to := range path[1:] {
			scores[path[k]*n+to] += share
		}
	})
	return mat.NewDense(n, n, scores)
}
