package hypothesis

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"cfrlab/lib/ers"
	"cfrlab/lib/table"
)

// Comparison is several hypotheses side by side. Names, scores, weights and ranks are in the hypotheses' order.
type Comparison struct {
	Names  []string      `json:"hypotheses"`
	Scores []*ers.Scores `json:"scores"`
	// Edges lists the edges that are not the same in all.
	Edges      []Difference `json:"edges"`
	Ranks      []Movement   `json:"ranks"`
	Equivalent Pairs        `json:"equivalent"`
}

// Difference is an edge with its weight in each hypothesis, or nil where it is absent.
type Difference struct {
	From    string     `json:"from"`
	To      string     `json:"to"`
	Weights []*float64 `json:"weights"`
}

// Movement is a variable's rank and score in each hypothesis.
type Movement struct {
	Name  string    `json:"name"`
	Ranks []int     `json:"ranks"`
	ERS   []float64 `json:"ers"`
}

// Compare scores one or more hypotheses, and finds the edges that differ and the ranks that move.
func Compare(ctx context.Context, hypotheses ...Hypothesis) (*Comparison, error) {
	aligned, err := Align(nil, hypotheses)
	if err != nil {
		return nil, err
	}
	c := &Comparison{Equivalent: Equivalences(aligned)}
	for _, h := range aligned {
		scores, err := ers.Score(ctx, h.Graph)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", h.Name, err)
		}
		c.Names = append(c.Names, h.Name)
		c.Scores = append(c.Scores, scores)
	}
	c.Edges = differences(c.Scores)
	c.Ranks = movements(c.Scores)
	return c, nil
}

// differences lists the edges that some graph lacks, or gives another weight.
func differences(graphs []*ers.Scores) []Difference {
	edges := []Difference{}
	position := map[edgeEnds]int{}
	for k, scores := range graphs {
		for _, e := range scores.Edges {
			ends := edgeEnds{from: e.From, to: e.To}
			if _, known := position[ends]; !known {
				position[ends] = len(edges)
				edges = append(edges, Difference{From: e.From, To: e.To, Weights: make([]*float64, len(graphs))})
			}
			edges[position[ends]].Weights[k] = &e.Weight
		}
	}
	return slices.DeleteFunc(edges, Difference.sameInAll)
}

func (d Difference) sameInAll() bool {
	for _, weight := range d.Weights {
		if weight == nil || *weight != *d.Weights[0] {
			return false
		}
	}
	return true
}

// movements lists the variables by their rank in the first graph.
func movements(graphs []*ers.Scores) []Movement {
	var all []Movement
	position := map[string]int{}
	for i, v := range graphs[0].Variables {
		position[v.Name] = i
		all = append(all, Movement{Name: v.Name})
	}
	for _, scores := range graphs {
		for _, v := range scores.Variables {
			m := &all[position[v.Name]]
			m.Ranks = append(m.Ranks, v.Rank)
			m.ERS = append(m.ERS, v.ERS)
		}
	}
	return all
}

// EdgeTable lists the edges that differ.
func (c *Comparison) EdgeTable() table.Table {
	t := table.Table{
		Title:  "Edges that differ, by weight",
		Header: append([]string{"edge"}, c.Names...),
		Notes:  c.Equivalent.Notes(),
	}
	for _, d := range c.Edges {
		row := []string{table.Arrow(d.From, d.To)}
		for _, weight := range d.Weights {
			if weight == nil {
				row = append(row, "absent")
			} else {
				row = append(row, strconv.FormatFloat(*weight, 'g', 4, 64))
			}
		}
		t.Rows = append(t.Rows, row)
	}
	switch {
	case len(c.Names) == 1:
		t.Notes = []string{"None: there is only one hypothesis. Add another to compare them."}
	case len(c.Edges) == 0:
		t.Notes = []string{"None: the graphs are the same."}
	}
	return t
}

// RankTable lists each variable's rank, and how it moves from the first hypothesis.
func (c *Comparison) RankTable() table.Table {
	t := table.Table{
		Title:  "Rank by ERS",
		Header: append([]string{"do(variable)"}, c.Names...),
		Notes:  []string{fmt.Sprintf("Up and down are from %q. Rank 1 is the most robust.", c.Names[0])},
	}
	for _, m := range c.Ranks {
		row := []string{m.Name}
		for k, rank := range m.Ranks {
			cell := fmt.Sprintf("%d (%s)", rank, ers.Number(m.ERS[k]))
			if moved := m.Ranks[0] - rank; moved > 0 {
				cell += fmt.Sprint(" up ", moved)
			} else if moved < 0 {
				cell += fmt.Sprint(" down ", -moved)
			}
			row = append(row, cell)
		}
		t.Rows = append(t.Rows, row)
	}
	for k, s := range c.Scores {
		if s.Note != "" {
			t.Notes = append(t.Notes, c.Names[k]+": "+s.Note)
		}
	}
	return t
}
