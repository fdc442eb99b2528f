package ers

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/parallel"
	"cfrlab/internal/seed"
	"cfrlab/lib/dag"
	"cfrlab/lib/table"
)

// Approximation is how well ERS tracks the true drop λ₁ − λ̂₁ on random graphs of
// one size and density: a cell of Tables 1 and 2 in the paper.
type Approximation struct {
	Nodes   int         `json:"nodes"`
	Density float64     `json:"density"`
	All     Correlation `json:"all"`   // across all interventions
	First   Correlation `json:"first"` // across all but the last two in topological order
}

// Correlation summarises Pearson's r over the graphs whose scores are not constant.
type Correlation struct {
	Mean   float64 `json:"mean"`
	SD     float64 `json:"sd"`
	Graphs int     `json:"graphs"`
}

var tableNodes, tablePercents = []int{4, 6, 8, 10, 20}, []int{20, 40, 60, 80, 100}

// Approximations regenerates the two tables from 300 graphs a cell. Like the
// paper, it leaves out the cells with fewer edges than nodes.
func Approximations(ctx context.Context, seedValue int64) ([]Approximation, error) {
	var cells []Approximation
	for _, nodes := range tableNodes {
		for _, percent := range tablePercents {
			edges := percent * nodes * (nodes - 1) / 200
			if edges < nodes {
				continue
			}
			all, first := make([]float64, 300), make([]float64, 300)
			err := parallel.For(ctx, len(all), func(i int) error {
				estimates, drops, err := estimatesAndDrops(seed.Rand(seedValue, "tables", nodes, percent, i), nodes, edges)
				if err == nil {
					all[i], first[i] = stat.Correlation(estimates, drops, nil), stat.Correlation(estimates[:nodes-2], drops[:nodes-2], nil)
				}
				return err
			})
			if err != nil {
				return nil, err
			}
			cells = append(cells, Approximation{nodes, float64(percent) / 100, summarise(all), summarise(first)})
		}
	}
	return cells, nil
}

func summarise(correlations []float64) Correlation {
	correlations = slices.DeleteFunc(correlations, math.IsNaN)
	mean, deviation := stat.MeanStdDev(correlations, nil)
	return Correlation{mean, deviation, len(correlations)}
}

func estimatesAndDrops(rng *rand.Rand, nodes, edges int) (estimates, drops []float64, err error) {
	g, err := randomGraph(rng, nodes, edges)
	if err != nil {
		return nil, nil, err
	}
	s, err := FirstOrder(g)
	if err != nil {
		return nil, nil, err
	}
	estimates, drops = make([]float64, nodes), make([]float64, nodes)
	for _, v := range s.Variables {
		after, err := s.spectrum.after([]int{v.index}, false)
		if err != nil {
			return nil, nil, err
		}
		estimates[v.index], drops[v.index] = v.ERS, s.Lambda1-after
	}
	return estimates, drops, nil
}

// randomGraph draws edges from the upper triangle, with weights uniform on 0..1, until no node is isolated.
func randomGraph(rng *rand.Rand, nodes, count int) (*dag.Graph, error) {
	var names []string
	var pairs []dag.Edge
	for v := range nodes {
		for _, from := range names {
			pairs = append(pairs, dag.Edge{From: from, To: strconv.Itoa(v)})
		}
		names = append(names, strconv.Itoa(v))
	}
	for {
		rng.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
		linked := map[string]bool{}
		for k, e := range pairs[:count] {
			pairs[k].Weight, linked[e.From], linked[e.To] = rng.Float64(), true, true
		}
		if len(linked) == nodes {
			return dag.New(names, pairs[:count])
		}
	}
}

// ApproximationTables lays the cells out as the paper does.
func ApproximationTables(cells []Approximation) (all, first table.Table) {
	layOut := func(title string, pick func(Approximation) Correlation) table.Table {
		t := table.Table{Title: title, Header: []string{"nodes"}}
		for _, percent := range tablePercents {
			t.Header = append(t.Header, fmt.Sprint("density ", float64(percent)/100))
		}
		for _, nodes := range tableNodes {
			t.Rows = append(t.Rows, append([]string{strconv.Itoa(nodes)}, slices.Repeat([]string{"–"}, len(tablePercents))...))
		}
		for _, c := range cells {
			row, column := slices.Index(tableNodes, c.Nodes), slices.Index(tablePercents, int(math.Round(100*c.Density)))
			t.Rows[row][1+column] = fmt.Sprintf("%.3f ± %.3f", pick(c).Mean, pick(c).SD)
		}
		return t
	}
	all = layOut("Table 1. Correlation of ERS with λ₁ − λ₁ after, across all interventions (mean ± sd over 300 graphs)", func(c Approximation) Correlation { return c.All })
	first = layOut("Table 2. The same across all but the last two variables", func(c Approximation) Correlation { return c.First })
	first.Notes = []string{"With 4 nodes two points are left, which always correlate perfectly. The paper repeats Table 1's row there."}
	return all, first
}
