package ers

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"cfrlab/internal/advice"

	"cfrlab/internal/names"
	"cfrlab/lib/table"
)

// Number writes a score to four decimals, or with an exponent if it is very large or small.
func Number(x float64) string {
	const (
		large         = 1e6
		roundsToZero  = 5e-5
		roundingError = 1e-12 // anything smaller is shown as 0
	)
	size := math.Abs(x)
	if size >= large || (roundingError < size && size < roundsToZero) {
		return strconv.FormatFloat(x, 'e', 3, 64)
	}
	rounded := math.Round(x*1e4) / 1e4
	if rounded == 0 {
		return "0.0000" // and never -0.0000
	}
	return strconv.FormatFloat(rounded, 'f', 4, 64)
}

const theorem1Note = "Theorem 1 is the paper's guarantee that ERS is a good estimate. Its condition holds if a cut " +
	"is small beside the gap between λ₁ and λ₂, the two largest singular values. If it fails, ERS may still be right."

// Table lists the variables by rank, with [Scores.Findings] as its notes.
func (s *Scores) Table() table.Table {
	t := table.Table{
		Title:  "λ₁ = " + Number(s.Lambda1),
		Header: []string{"rank", "do(variable)", "ERS"},
		Notes:  s.Findings(),
	}
	if s.Lambda2 != nil {
		t.Title += ", λ₂ = " + Number(*s.Lambda2)
		t.Header = append(t.Header, "λ₁ after", "its rank", "gain", "its rank", "Theorem 1")
		t.Notes = append(t.Notes, theorem1Note)
	}
	for _, v := range s.Variables {
		row := []string{strconv.Itoa(v.Rank), v.Name, Number(v.ERS)}
		if v.Exact != nil {
			row = append(row, Number(v.Lambda1After), strconv.Itoa(v.Lambda1Rank))
			row = append(row, Number(v.Gain), strconv.Itoa(v.GainRank))
			row = append(row, v.theorem1Text())
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (e *Exact) theorem1Text() string {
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
		findings = append(findings, "The exact values are not computed: above 2,000 variables, ask for them "+
			advice.Setting("(--exact).", "with Scores.AddExact."))
	} else {
		findings = append(findings,
			s.agreement("the exact λ₁ after", func(v Variable) int { return v.Lambda1Rank }),
			s.agreement("the true gain", func(v Variable) int { return v.GainRank }))
	}
	if s.Multiplicity > 1 && len(s.Edges) > 0 {
		findings = append(findings, fmt.Sprintf(
			"λ₁ is repeated %d times, so the scores are averaged over its singular vectors.", s.Multiplicity))
	}
	if slices.ContainsFunc(s.Edges, func(e Edge) bool { return e.Weight < 0 }) {
		findings = append(findings,
			"Some weights are negative, so scores can be: cutting an edge with a negative score raises λ₁.")
	}
	if s.Note != "" {
		findings = append(findings, s.Note)
	}
	return findings
}

// agreement compares the ranking by ERS with the ranking by an exact value, which what names.
func (s *Scores) agreement(what string, rank func(Variable) int) string {
	var moved, bestByERS, bestByExact []string
	for _, v := range s.Variables {
		if rank(v) != v.Rank {
			moved = append(moved, v.Name)
		}
		if v.Rank == 1 {
			bestByERS = append(bestByERS, v.Name)
		}
		if rank(v) == 1 {
			bestByExact = append(bestByExact, v.Name)
		}
	}
	switch {
	case moved == nil:
		return fmt.Sprintf("ERS and %s give the same ranking.", what)
	case len(bestByExact) == len(s.Variables):
		return fmt.Sprintf("ERS and %s disagree: that is the same for every variable.", what)
	case slices.Equal(bestByERS, bestByExact):
		return fmt.Sprintf("ERS and %s agree on the best, but disagree on the rank of %s.", what, names.List(moved))
	}
	return fmt.Sprintf("ERS and %s disagree on the best: %s by ERS, but %s exactly.",
		what, names.List(bestByERS), names.List(bestByExact))
}
