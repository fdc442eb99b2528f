package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/progress"
	"cfrlab/lib/report"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

func graphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graph",
		Short: "Convert graphs, compare them, and test them against data",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(convertCommand(), graphCompareCommand(), testCommand(), evidenceCommand(), tablesCommand())
	return cmd
}

// hypotheses reads graphs, each named as it was typed, and says what was assumed of them.
func (f *graphFlags) hypotheses(cmd *cobra.Command, names []string) (all []hypothesis.Hypothesis, err error) {
	for _, name := range names {
		g, err := f.open(name)
		if err != nil {
			return nil, err
		}
		markInputs(cmd, name)
		all = append(all, hypothesis.Hypothesis{Name: name, Graph: g})
		if g.Note != "" {
			progress.Note(cmd.Context(), "%s: %s", name, g.Note)
		}
	}
	return all, nil
}

func graphsOf(hypotheses []hypothesis.Hypothesis) (all []*dag.Graph) {
	for _, h := range hypotheses {
		all = append(all, h.Graph)
	}
	return all
}

func convertCommand() *cobra.Command {
	var read graphFlags
	var matrix bool
	cmd := &cobra.Command{
		Use:   "convert GRAPH OUT",
		Short: "Write a graph as OUT.dag, .dagitty, .dot or .csv",
		Args:  arguments(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			format, err := dag.FormatOf(args[1])
			if matrix && format != dag.EdgeList {
				err = fmt.Errorf("--matrix writes a .csv file, not %s", args[1])
			} else if matrix {
				format = dag.Matrix
			}
			if err != nil {
				return err
			}
			g, err := read.open(args[0])
			if err != nil {
				return err
			}
			markInputs(cmd, args[0])
			if err := g.SaveAs(cmd.Context(), args[1], format); err != nil {
				return err
			}
			return printf(cmd, "wrote %d variables and %d edges to %s as %s. %s\n",
				g.Len(), len(g.Edges()), args[1], format, g.Note)
		},
	}
	read.addReading(cmd)
	addForceFlag(cmd)
	cmd.Flags().BoolVar(&matrix, "matrix", false, "write CSV as a matrix whose rows are causes, not as an edge list")
	return cmd
}

func graphCompareCommand() *cobra.Command {
	var read graphFlags
	cmd := &cobra.Command{
		Use:   "compare GRAPH GRAPH...",
		Short: "Show which edges differ, and which ranks move",
		Args:  atLeast(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			hypotheses, err := read.hypotheses(cmd, args)
			if err != nil {
				return err
			}
			c, err := hypothesis.Compare(cmd.Context(), hypotheses...)
			if err != nil {
				return err
			}
			return show(cmd, read.asJSON, c, c.EdgeTable(), c.RankTable())
		},
	}
	read.add(cmd)
	return cmd
}

func testCommand() *cobra.Command {
	var read graphFlags
	data := dataFlags{labelsOnly: true}
	cmd := &cobra.Command{
		Use:   "test GRAPH...",
		Short: "Test the independences that each graph implies against a data set's labels",
		Args:  atLeast(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			hypotheses, err := read.hypotheses(cmd, args)
			if err != nil {
				return err
			}
			set, err := data.open(graphsOf(hypotheses)...)
			if err != nil {
				return err
			}
			tests, err := hypothesis.Test(cmd.Context(), set, hypotheses...)
			if err != nil {
				return err
			}
			return show(cmd, read.asJSON, tests, tests.Table())
		},
	}
	read.add(cmd)
	data.add(cmd)
	return cmd
}

func evidenceCommand() *cobra.Command {
	var read graphFlags
	var flags studyFlags
	var out string
	cmd := &cobra.Command{
		Use:   "evidence GRAPH...",
		Short: "Train a model under each graph, and set its scores beside what is measured",
		Args:  atLeast(1),
		Example: "  cfrlab graph evidence pendulum mine.dag --out evidence\n" +
			"  cfrlab graph evidence a.dag b.dag --dataset scene --truth a.dag",
		RunE: func(cmd *cobra.Command, args []string) error {
			hypotheses, err := read.hypotheses(cmd, args)
			if err != nil {
				return err
			}
			defer flags.close()
			config, err := flags.config(graphsOf(hypotheses)...)
			if err != nil {
				return err
			}
			e, err := gatherEvidence(cmd.Context(), config, hypotheses, out)
			if err != nil {
				return err
			}
			return show(cmd, read.asJSON, e, e.Table(), e.AgreementTable())
		},
	}
	read.add(cmd)
	flags.trainFlags.add(cmd, "model")
	flags.addExtrapolate(cmd)
	flags.addMeasure(cmd, 3, "noise")
	addForceFlag(cmd)
	cmd.Flags().StringVar(&out, "out", "", "folder for evidence.csv, evidence.json and evidence.html")
	return cmd
}

// gatherEvidence measures the hypotheses, and saves the evidence in the folder out if one is named.
func gatherEvidence(
	ctx context.Context, c study.Config, hypotheses []hypothesis.Hypothesis, out string,
) (*results.Evidence, error) {
	if out == "" {
		return study.Evidence(ctx, c, hypotheses...)
	}
	setting, err := c.Setting(ctx)
	if err != nil {
		return nil, err
	}
	outputs, err := report.PrepareEvidence(ctx, setting, hypotheses, out)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return nil, err
	}
	e, err := study.Evidence(ctx, c, hypotheses...)
	if err != nil {
		return nil, err
	}
	files, err := report.EvidenceFiles(ctx, e, out)
	if err != nil {
		return nil, err
	}
	return e, outputs.Write(files...)
}

func tablesCommand() *cobra.Command {
	var seed int64
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "tables",
		Short: "Regenerate the paper's Tables 1 and 2: how well ERS tracks the exact value",
		Args:  arguments(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			cells, err := ers.Approximations(cmd.Context(), seed)
			if err != nil {
				return err
			}
			all, first := ers.ApproximationTables(cells)
			return show(cmd, asJSON, cells, all, first)
		},
	}
	cmd.Flags().Int64Var(&seed, "seed", 0, "seed of the random graphs")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
