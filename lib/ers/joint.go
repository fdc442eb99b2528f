package ers

import (
	"slices"
	"strings"

	"cfrlab/lib/table"
)

// Joint is an intervention on several variables at once. Its ERS is the sum of theirs.
// Its exact values are computed for the whole set, and have no ranks.
type Joint struct {
	Variables []string `json:"variables"`
	ERS       float64  `json:"ers"`
	*Exact
}

// Joint scores the intervention on all the named variables.
func (s *Scores) Joint(variables ...string) (Joint, error) {
	var set []int
	for _, name := range variables {
		i, err := s.Graph().Index(name)
		if err != nil {
			return Joint{}, err
		}
		set = append(set, i)
	}
	return s.joint(set)
}

func (s *Scores) joint(set []int) (Joint, error) {
	set = slices.Compact(slices.Sorted(slices.Values(set)))
	var j Joint
	for _, i := range set {
		j.Variables = append(j.Variables, s.Graph().Names()[i])
	}
	for _, v := range s.Variables {
		if _, found := slices.BinarySearch(set, v.index); found {
			j.ERS += v.ERS
		}
	}
	lambda2, err := s.spectrum.lambda2()
	if err != nil {
		return Joint{}, err
	}
	j.Exact, err = s.spectrum.exact(set, lambda2)
	return j, err
}

var jointHeader = []string{"intervention", "ERS", "λ₁ after", "gain", "Theorem 1"}

func (j Joint) row() []string {
	intervention := "do(" + strings.Join(j.Variables, ", ") + ")"
	return []string{intervention, Number(j.ERS), Number(j.Lambda1After), Number(j.Gain), j.theorem1Text()}
}

// Table shows the intervention.
func (j Joint) Table() table.Table {
	return table.Table{Header: jointHeader, Rows: [][]string{j.row()}}
}
