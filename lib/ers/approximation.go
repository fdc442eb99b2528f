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
	First   Correlation `json:"first"` // across all but the last two variables in topological order
}

// Correlation summarises Pearson's r over the graphs whose scores are not constant.
type Correlation struct {
	Mean   float64 `json:"mean"`
	SD     float64 `json:"sd"`
	Graphs int     `json:"graphs"`
}

// The rows and columns of the paper's tables. A density is the share of all possible edges that a graph has.
var (
	tableNodes           = []int{4, 6, 8, 10, 20}
	tableDensityPercents = []int{20, 40, 60, 80, 100}
)

const graphsPerCell = 300

// Approximations regenerates the two tables from 300 random graphs for each cell. Like the
// paper, it leaves out the cells with fewer edges than nodes.
func Approximations(ctx context.Context, seedValue int64) ([]Approximation, error) {
	var cells []Approximation
	for _, nodes := range tableNodes {
		for _, percent := range tableDensityPercents {
			possibleEdges := nodes * (nodes - 1) / 2
			edges := percent * possibleEdges / 100
			if edges < nodes {
				continue
			}
			all := make([]float64, graphsPerCell)
			first := make([]float64, graphsPerCell)
			err := parallel.For(ctx, graphsPerCell, func(i int) error {
				rng := seed.Rand(seedValue, "tables", nodes, percent, i)
				estimates, drops, err := estimatesAndDrops(rng, nodes, edges)
				if err != nil {
					return err
				}
				all[i] = stat.Correlation(estimates, drops, nil)
				first[i] = stat.Correlation(estimates[:nodes-2], drops[:nodes-2], nil)
				return nil
			})
			if err != nil {
				return nil, err
			}
			cell := Approximation{Nodes: nodes, Density: float64(percent) / 100}
			cell.All = summarise(all)
			cell.First = summarise(first)
			cells = append(cells, cell)
		}
	}
	return cells, nil
}

func summarise(correlations []float64) Correlation {
	correlations = slices.DeleteFunc(correlations, math.IsNaN)
	mean, deviation := stat.MeanStdDev(correlations, nil)
	return Correlation{Mean: mean, SD: deviation, Graphs: len(correlations)}
}

// estimatesAndDrops draws a graph, and returns each variable's ERS and the true drop λ₁ − λ̂₁ that it estimates.
func estimatesAndDrops(rng *rand.Rand, nodes, edges int) (estimates, drops []float64, err error) {
	g, err := randomGraph(rng, nodes, edges)
	if err != nil {
		return nil, nil, err
	}
	s, err := FirstOrder(g)
	if err != nil {
		return nil, nil, err
	}
	estimates = make([]float64, nodes)
	drops = make([]float64, nodes)
	for _, v := range s.Variables {
		after, err := s.spectrum.lambda1After([]int{v.index}, edgesOnly)
		if err != nil {
			return nil, nil, err
		}
		estimates[v.index] = v.ERS
		drops[v.index] = s.Lambda1 - after
	}
	return estimates, drops, nil
}

// randomGraph draws edges from earlier to later nodes, with weights uniform on 0 to 1.
// It draws again until no node is isolated.
func randomGraph(rng *rand.Rand, nodes, edges int) (*dag.Graph, error) {
	var names []string
	var possible []dag.Edge
	for v := range nodes {
		name := strconv.Itoa(v)
		for _, earlier := range names {
			possible = append(possible, dag.Edge{From: earlier, To: name})
		}
		names = append(names, name)
	}
	for {
		rng.Shuffle(len(possible), func(i, j int) { possible[i], possible[j] = possible[j], possible[i] })
		chosen := possible[:edges]
		inAnEdge := map[string]bool{}
		for k, e := range chosen {
			chosen[k].Weight = rng.Float64()
			inAnEdge[e.From] = true
			inAnEdge[e.To] = true
		}
		if len(inAnEdge) == nodes {
			return dag.New(names, chosen)
		}
	}
}

// ApproximationTables lays the cells out as the paper's Tables 1 and 2.
func ApproximationTables(cells []Approximation) (all, first table.Table) {
	all = approximationTable(cells, func(c Approximation) Correlation { return c.All })
	all.Title = "Table 1. Correlation of ERS with λ₁ − λ₁ after, across all interventions (mean ± sd over 300 graphs)"
	first = approximationTable(cells, func(c Approximation) Correlation { return c.First })
	first.Title = "Table 2. The same across all but the last two variables"
	first.Notes = []string{
		"With 4 nodes two points are left, which always correlate perfectly. The paper repeats Table 1's row there.",
	}
	return all, first
}

// approximationTable has a row for each number of nodes, and a column for each density.
func approximationTable(cells []Approximation, correlationOf func(Approximation) Correlation) table.Table {
	t := table.Table{Header: []string{"nodes"}}
	for _, percent := range tableDensityPercents {
		t.Header = append(t.Header, fmt.Sprint("density ", float64(percent)/100))
	}
	for _, nodes := range tableNodes {
		row := slices.Repeat([]string{"–"}, len(t.Header))
		row[0] = strconv.Itoa(nodes)
		t.Rows = append(t.Rows, row)
	}
	for _, c := range cells {
		row := slices.Index(tableNodes, c.Nodes)
		column := 1 + slices.Index(tableDensityPercents, int(math.Round(100*c.Density)))
		correlation := correlationOf(c)
		t.Rows[row][column] = fmt.Sprintf("%.3f ± %.3f", correlation.Mean, correlation.SD)
	}
	return t
}
