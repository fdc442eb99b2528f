package ers

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"cfrlab/internal/names"
	"cfrlab/lib/table"
)

// Number writes a score to four decimals, or with an exponent if it is very large or small.
func Number(x float64) string {
	if size := math.Abs(x); size >= 1e6 || size < 5e-5 && size > 1e-12 {
		return strconv.FormatFloat(x, 'e', 3, 64)
	}
	return strconv.FormatFloat(math.Round(x*1e4)/1e4+0, 'f', 4, 64)
}

// Table lists the variables by rank, and says what to make of them.
func (s *Scores) Table() table.Table {
	t := table.Table{Title: "λ₁ = " + Number(s.Lambda1), Header: []string{"rank", "do(variable)", "ERS"}, Notes: s.Findings()}
	if s.Lambda2 != nil {
		t.Title += ", λ₂ = " + Number(*s.Lambda2)
		t.Header = append(t.Header, "λ₁ after", "its rank", "gain", "its rank", "Theorem 1")
	}
	for _, v := range s.Variables {
		row := []string{strconv.Itoa(v.Rank), v.Name, Number(v.ERS)}
		if v.Exact != nil {
			row = append(row, Number(v.Lambda1After), strconv.Itoa(v.Lambda1Rank), Number(v.Gain), strconv.Itoa(v.GainRank), v.condition())
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (e *Exact) condition() string {
	if e.Theorem1 {
		return "holds"
	}
	return "fails"
}

// EdgeTable lists the edges.
func (s *Scores) EdgeTable() table.Table {
	t := table.Table{Header: []string{"cause", "effect", "weight", "ERS"}}
	for _, e := range s.Edges {
		t.Rows = append(t.Rows, []string{e.From, e.To, strconv.FormatFloat(e.Weight, 'g', 4, 64), Number(e.ERS)})
	}
	return t
}

// Findings says in sentences how far the ranking by ERS can be trusted.
func (s *Scores) Findings() []string {
	findings := []string{"Rank 1 is the most robust to noise: the highest ERS, or the lowest λ₁ after or gain."}
	if s.Lambda2 == nil {
		findings = append(findings, "The exact values are not computed: above 2,000 variables, ask for them (--exact).")
	} else {
		findings = append(findings,
			s.agreement("the exact λ₁ after", func(v Variable) int { return v.Lambda1Rank }),
			s.agreement("the true gain", func(v Variable) int { return v.GainRank }))
	}
	if s.Multiplicity > 1 && len(s.Edges) > 0 {
		findings = append(findings, fmt.Sprintf("λ₁ is repeated %d times, so the scores are averaged over its singular vectors.", s.Multiplicity))
	}
	if slices.ContainsFunc(s.Edges, func(e Edge) bool { return e.Weight < 0 }) {
		findings = append(findings, "Some weights are negative, so scores can be: cutting an edge with a negative score raises λ₁.")
	}
	if s.Note != "" {
		findings = append(findings, s.Note)
	}
	return findings
}

func (s *Scores) agreement(what string, rank func(Variable) int) string {
	var moved, byERS, byExact []string
	for _, v := range s.Variables {
		if rank(v) != v.Rank {
			moved = append(moved, v.Name)
		}
		if v.Rank == 1 {
			byERS = append(byERS, v.Name)
		}
		if rank(v) == 1 {
			byExact = append(byExact, v.Name)
		}
	}
	switch {
	case moved == nil:
		return fmt.Sprintf("ERS and %s give the same ranking.", what)
	case len(byExact) == len(s.Variables):
		return fmt.Sprintf("ERS and %s disagree: that is the same for every variable.", what)
	case slices.Equal(byERS, byExact):
		return fmt.Sprintf("ERS and %s agree on the best, but disagree on the rank of %s.", what, names.List(moved))
	}
	return fmt.Sprintf("ERS and %s disagree on the best: %s by ERS, but %s exactly.", what, names.List(byERS), names.List(byExact))
}
