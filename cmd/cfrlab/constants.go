package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"cfrlab/datasets/graphs"
	"cfrlab/lib/ers"
	"cfrlab/lib/margin"
	"cfrlab/lib/table"
)

// constantFlags give the margin command its Lipschitz constants.
type constantFlags struct {
	margin.Constants
	a, gamma1, gamma2, mask float64
	delta                   float64
}

// ofConstants lists those flags.
var ofConstants = []string{"k", "a", "gamma1", "gamma2", "mask", "b", "c", "sigma", "dims", "delta"}

func (f *constantFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Float64Var(&f.K, "k", 0, "Lipschitz constant from η to the image; or give --a")
	flags.Float64Var(&f.a, "a", 0, "Lipschitz constant of the decoder, which with --graph and the next three makes k")
	flags.Float64Var(&f.gamma1, "gamma1", 1, "Lipschitz constant of π₁")
	flags.Float64Var(&f.gamma2, "gamma2", 1, "Lipschitz constant of π₂")
	flags.Float64Var(&f.mask, "mask", 1, "Lipschitz constant of the mask layer")
	flags.Float64Var(&f.B, "b", 0, "Lipschitz constant of the encoder's mean")
	flags.Float64Var(&f.C, "c", 0,
		"Lipschitz constant of its standard deviation; 0 is a fixed σ, and gives the global margin")
	flags.Float64Var(&f.S, "sigma", 0, "‖σ(x)‖₂")
	flags.IntVar(&f.Dims, "dims", 0, "dimensions of the latent")
	flags.Float64Var(&f.delta, "delta", 0, "also bound the probability under a perturbation of this norm")
}

// certified is the answer from constants.
type certified struct {
	margin.Certificate
	K           float64  `json:"k"`
	Global      bool     `json:"global"`
	Probability *float64 `json:"probability,omitempty"`
}

func (c certified) table() table.Table {
	header := []string{"k", "m1", "m2", "margin"}
	values := []float64{c.K, c.M1, c.M2, c.Margin}
	if c.Probability != nil {
		header = append(header, "probability at least")
		values = append(values, *c.Probability)
	}
	var row []string
	for _, value := range values {
		row = append(row, fmt.Sprintf("%.7g", value))
	}
	return table.Table{Header: header, Rows: [][]string{row}}
}

func (f *marginFlags) fromConstants() (err error) {
	const maxDelta = 1e100
	for _, needed := range []string{"r", "b", "sigma", "dims"} {
		if !f.changed(needed) {
			return fmt.Errorf("give --%s: a margin needs --r, --k, --b, --sigma and --dims, or else a --model", needed)
		}
	}
	constants := f.constants
	if constants.K, err = f.k(); err != nil {
		return err
	}
	demand := margin.Demand{R: f.asked.R, Eps: f.asked.Eps}
	answer := certified{K: constants.K, Global: constants.C == 0}
	if answer.Certificate, err = constants.Certify(demand); err != nil {
		return err
	}
	if f.changed("delta") {
		if !(constants.delta >= 0 && constants.delta < maxDelta) {
			return fmt.Errorf("--delta is %v: it must be a norm, 0 or above", constants.delta)
		}
		answer.Probability = new(constants.Probability(demand.R, constants.delta))
	}
	return show(f.cmd, f.asJSON, answer, answer.table())
}

// k is the flag's, or else the product of its parts.
func (f *marginFlags) k() (float64, error) {
	c := f.constants
	hasParts := slices.ContainsFunc([]string{"a", "gamma1", "gamma2", "mask", "graph", "do"}, f.changed)
	switch {
	case f.changed("k") && !hasParts:
		return c.K, nil
	case f.changed("k") || !f.changed("a"):
		return 0, errors.New("give either --k, or --a with any of --graph, --do, --gamma1, --gamma2 and --mask")
	case min(c.a, c.gamma1, c.gamma2, c.mask) < 0:
		return 0, errors.New("a Lipschitz constant cannot be below 0")
	}
	gain, err := f.graphGain()
	return margin.Extended(c.a, c.gamma1, c.gamma2, gain, c.mask), err
}

// graphGain is λ₁ of the graph, its gain under --do, or 1 if there is no graph.
func (f *marginFlags) graphGain() (float64, error) {
	switch {
	case f.graph == "" && f.changed("do"):
		return 0, errors.New("--do needs a --graph")
	case f.graph == "":
		return 1, nil
	}
	g, err := graphs.Open(f.graph)
	if err != nil {
		return 0, err
	}
	scores, err := ers.FirstOrder(g)
	if err != nil {
		return 0, err
	}
	if !f.changed("do") {
		return scores.Lambda1, nil
	}
	joint, err := scores.Joint(f.do.variables()...)
	return joint.Gain, err
}
