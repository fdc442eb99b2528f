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

const graphHelp = "A graph is a file, or one of pendulum, celeba-smile and celeba-beard.\n" +
	"The formats read are " + dag.FormatsRead + "."

// graphFlags say how graphs are read and printed.
type graphFlags struct {
	transpose  bool
	edgeLabels string
	asJSON     bool
}

// addReading adds the flags that say how a graph is read: --transpose and --edge-labels.
func (f *graphFlags) addReading(cmd *cobra.Command) {
	cmd.Long = graphHelp
	cmd.Flags().BoolVar(&f.transpose, "transpose", false,
		"take a matrix's columns as the causes; in other formats, reverse every edge")
	cmd.Flags().StringVar(&f.edgeLabels, "edge-labels", "",
		"what to do with numbers in edge labels: weights (take them as the weights) or ignore")
}

// add adds those flags and --json.
func (f *graphFlags) add(cmd *cobra.Command) {
	f.addReading(cmd)
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print JSON")
}

// open reads a graph from a file, or returns the built-in graph of that name.
func (f *graphFlags) open(name string) (*dag.Graph, error) {
	var options []dag.Option
	if f.transpose {
		options = append(options, dag.Transpose)
	}
	switch f.edgeLabels {
	case "":
	case "weights":
		options = append(options, dag.LabelsAsWeights)
	case "ignore":
		options = append(options, dag.IgnoreLabels)
	default:
		return nil, fmt.Errorf("--edge-labels is weights or ignore, not %q", f.edgeLabels)
	}
	return graphs.Open(name, options...)
}

// ersFlags are the flags of cfrlab ers.
type ersFlags struct {
	read    graphFlags
	train   trainFlags
	weights string

	exact       bool
	do          []string
	best        int
	pathsEdge   string
	topPaths    int
	uncertainty float64
}

// ersResult is what cfrlab ers prints: the scores, and whatever else its flags ask for.
type ersResult struct {
	*ers.Scores
	Joint     *ers.Joint     `json:"joint,omitempty"`
	Best      []ers.Choice   `json:"best,omitempty"`
	Heaviest  *ers.Heaviest  `json:"heaviest,omitempty"`
	Stability *ers.Stability `json:"stability,omitempty"`
}

func ersCommand() *cobra.Command {
	var f ersFlags
	cmd := &cobra.Command{
		Use:   "ers GRAPH",
		Short: "Score a graph's edges and rank its interventions",
		Args:  arguments(1),
		Example: "  cfrlab ers celeba-smile --best 2 --paths 'smile -> mouth_open' --uncertainty 0.2\n" +
			"  cfrlab ers mine.dot --weights fitted --dataset pendulum --json",
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.read.add(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.exact, "exact", false, "compute the exact values above 2,000 variables too")
	flags.StringSliceVar(&f.do, "do", nil, "also score an intervention on these variables at once")
	flags.IntVar(&f.best, "best", 0, "also find the most robust set of this many variables")
	flags.StringVar(&f.pathsEdge, "paths", "", "also list the heaviest paths through an edge, given as 'a -> b'")
	flags.IntVar(&f.topPaths, "top", 10, "how many paths to list")
	flags.Float64Var(&f.uncertainty, "uncertainty", 0, "also rank again with weights this uncertain: 0.2 is ± 20%")
	flags.StringVar(&f.weights, "weights", "typed",
		"typed, fitted (to the labels of --dataset) or learned (by --model)")
	f.train.add(cmd, "model")
	return cmd
}

func (f *ersFlags) run(cmd *cobra.Command, graphName string) error {
	g, err := f.read.open(graphName)
	if err != nil {
		return err
	}
	g, err = f.withChosenWeights(cmd, g)
	if err != nil {
		return err
	}
	result, err := f.score(cmd, g)
	if err != nil {
		return err
	}
	if f.read.asJSON {
		return show(cmd, f.read.asJSON, result)
	}
	return show(cmd, f.read.asJSON, result, result.tables()...)
}

// withChosenWeights returns g with the weights that --weights asks for.
func (f *ersFlags) withChosenWeights(cmd *cobra.Command, g *dag.Graph) (*dag.Graph, error) {
	if f.weights == "typed" {
		return g, nil
	}
	if f.weights != "fitted" && f.weights != "learned" {
		return nil, fmt.Errorf("--weights is typed, fitted or learned, not %q", f.weights)
	}
	if f.weights == "fitted" {
		f.train.labelsOnly = true
		config, err := f.train.base(g)
		if err != nil {
			return nil, err
		}
		return hypothesis.Fit(config.Data, g)
	}
	config, err := f.train.training(g)
	if err != nil {
		return nil, err
	}
	config.Graph = g
	m, err := models.Train(cmd.Context(), config)
	if err != nil {
		return nil, err
	}
	return m.Learned(cmd.Context())
}

func (f *ersFlags) score(cmd *cobra.Command, g *dag.Graph) (*ersResult, error) {
	ctx := cmd.Context()
	scores, err := ers.Score(ctx, g)
	if err != nil {
		return nil, err
	}
	if f.exact && scores.Lambda2 == nil {
		if err := scores.AddExact(ctx); err != nil {
			return nil, err
		}
	}
	result := &ersResult{Scores: scores}
	if len(f.do) > 0 {
		joint, err := scores.Joint(f.do...)
		if err != nil {
			return nil, err
		}
		result.Joint = &joint
	}
	if cmd.Flags().Changed("best") {
		result.Best, err = scores.Best(ctx, f.best)
		if err != nil {
			return nil, err
		}
	}
	if f.pathsEdge != "" {
		from, to, found := strings.Cut(f.pathsEdge, "->")
		if !found {
			return nil, fmt.Errorf("--paths takes an edge in quotes, such as 'a -> b', not %q", f.pathsEdge)
		}
		heaviest, err := scores.Heaviest(strings.TrimSpace(from), strings.TrimSpace(to), f.topPaths)
		if err != nil {
			return nil, err
		}
		result.Heaviest = &heaviest
	}
	if cmd.Flags().Changed("uncertainty") {
		stability, err := scores.Stability(ctx, ers.Uncertainty{Relative: f.uncertainty, Seed: f.train.seed})
		if err != nil {
			return nil, err
		}
		result.Stability = &stability
	}
	return result, nil
}

func (r *ersResult) tables() []table.Table {
	tables := []table.Table{r.Table(), r.EdgeTable()}
	if r.Joint != nil {
		tables = append(tables, r.Joint.Table())
	}
	if r.Best != nil {
		tables = append(tables, ers.BestTable(r.Best))
	}
	if r.Heaviest != nil {
		tables = append(tables, r.Heaviest.Table())
	}
	if r.Stability != nil {
		tables = append(tables, r.Stability.Table())
	}
	return tables
}
