package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/datasets/graphs"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/models"
	"cfrlab/lib/table"
)

const graphHelp = "A graph is a file (native, dagitty, DOT, GML, GraphML, Tetrad, BIF, or a CSV edge list or matrix),\nor one of pendulum, celeba-smile and celeba-beard."

// graphFlags say how graphs are read and printed.
type graphFlags struct{ transpose, asJSON bool }

func (f *graphFlags) addTranspose(cmd *cobra.Command) {
	cmd.Long = graphHelp
	cmd.Flags().BoolVar(&f.transpose, "transpose", false, "take a matrix's columns as the causes; in other formats, reverse every edge")
}

func (f *graphFlags) add(cmd *cobra.Command) {
	f.addTranspose(cmd)
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print JSON")
}

func (f *graphFlags) open(name string) (*dag.Graph, error) {
	if f.transpose {
		return graphs.Open(name, dag.Transpose)
	}
	return graphs.Open(name)
}

// ersQuestions are what ers can be asked beyond the ranking.
type ersQuestions struct {
	exact       bool
	do          []string
	best, top   int
	edge        string
	uncertainty float64
}

type ersAnswers struct {
	*ers.Scores
	Joint     *ers.Joint     `json:"joint,omitempty"`
	Best      []ers.Choice   `json:"best,omitempty"`
	Heaviest  *ers.Heaviest  `json:"heaviest,omitempty"`
	Stability *ers.Stability `json:"stability,omitempty"`
}

func ersCommand() *cobra.Command {
	var read graphFlags
	var train trainFlags
	var q ersQuestions
	var weights string
	cmd := &cobra.Command{
		Use: "ers GRAPH", Short: "Score a graph's edges and rank its interventions", Args: arguments(1),
		Example: "  cfrlab ers celeba-smile --best 2 --paths 'smile -> mouth_open' --uncertainty 0.2\n  cfrlab ers mine.dot --weights fitted --dataset pendulum --json",
		RunE: func(cmd *cobra.Command, args []string) error {
			g, err := read.open(args[0])
			if err == nil && weights != "typed" {
				g, err = reweigh(cmd, g, weights, train)
			}
			if err != nil {
				return err
			}
			a, tables, err := q.answer(cmd, g, train.seed)
			if err != nil {
				return err
			}
			if !read.asJSON {
				tables = append([]table.Table{a.Table(), a.EdgeTable()}, tables...)
			}
			return show(cmd, read.asJSON, a, tables...)
		},
	}
	read.add(cmd)
	cmd.Flags().BoolVar(&q.exact, "exact", false, "compute the exact values above 2,000 variables too")
	cmd.Flags().StringSliceVar(&q.do, "do", nil, "also score an intervention on these variables at once")
	cmd.Flags().IntVar(&q.best, "best", 0, "also find the most robust set of this many variables")
	cmd.Flags().StringVar(&q.edge, "paths", "", "also list the heaviest paths through an edge, given as 'a -> b'")
	cmd.Flags().IntVar(&q.top, "top", 10, "how many paths to list")
	cmd.Flags().Float64Var(&q.uncertainty, "uncertainty", 0, "also rank again with weights this uncertain: 0.2 is ± 20%")
	cmd.Flags().StringVar(&weights, "weights", "typed", "typed, fitted (to the labels of --dataset) or learned (by --model)")
	train.add(cmd, "model")
	return cmd
}

func reweigh(cmd *cobra.Command, g *dag.Graph, source string, train trainFlags) (*dag.Graph, error) {
	config, err := train.config(g)
	switch {
	case source != "fitted" && source != "learned":
		return nil, fmt.Errorf("--weights is typed, fitted or learned, not %q", source)
	case err != nil:
		return nil, err
	case source == "fitted":
		return hypothesis.Fit(config.Data, g)
	}
	config.Graph = g
	m, err := models.Train(cmd.Context(), config)
	if err != nil {
		return nil, err
	}
	return m.Learned(cmd.Context())
}

func (q ersQuestions) answer(cmd *cobra.Command, g *dag.Graph, seed int64) (a ersAnswers, tables []table.Table, err error) {
	ctx := cmd.Context()
	if a.Scores, err = ers.Score(ctx, g); err == nil && q.exact && a.Lambda2 == nil {
		err = a.AddExact(ctx)
	}
	if err != nil {
		return a, nil, err
	}
	if len(q.do) > 0 {
		joint, err := a.Scores.Joint(q.do...)
		if err != nil {
			return a, nil, err
		}
		a.Joint, tables = &joint, append(tables, joint.Table())
	}
	if cmd.Flags().Changed("best") {
		if a.Best, err = a.Scores.Best(ctx, q.best); err != nil {
			return a, nil, err
		}
		tables = append(tables, ers.BestTable(a.Best))
	}
	if q.edge != "" {
		from, to, found := strings.Cut(q.edge, "->")
		if !found {
			return a, nil, fmt.Errorf("--paths takes an edge in quotes, such as 'a -> b', not %q", q.edge)
		}
		heaviest, err := a.Scores.Heaviest(strings.TrimSpace(from), strings.TrimSpace(to), q.top)
		if err != nil {
			return a, nil, err
		}
		a.Heaviest, tables = &heaviest, append(tables, heaviest.Table())
	}
	if cmd.Flags().Changed("uncertainty") {
		stability, err := a.Scores.Stability(ctx, ers.Uncertainty{Relative: q.uncertainty, Seed: seed})
		if err != nil {
			return a, nil, err
		}
		a.Stability, tables = &stability, append(tables, stability.Table())
	}
	return a, tables, nil
}
