package dag

// endpointCoding is a way to hold a graph in a matrix, in which the cells [i,j] and [j,i] say what is
// drawn at the two ends of the edge between i and j. Such a matrix has no weights. It cannot be mistaken
// for the weights of a DAG, where one of the two cells is always 0.
type endpointCoding struct {
	codes map[float64]endpoint
	// distinctive are the codes of which a matrix must have one. A matrix of 0 and 1 alone is not a coding.
	distinctive []float64
	// endAtRow says that cell [i,j] is the end at i. Otherwise it is the end at j.
	endAtRow bool
	note     string
}

var endpointCodings = []endpointCoding{
	{
		codes:       map[float64]endpoint{-1: tail, 1: arrowhead, 2: circle},
		distinctive: []float64{-1, 2},
		endAtRow:    true,
		note:        "The matrix is read as causal-learn's: -1 at [i,j] with 1 at [j,i] is i -> j.",
	},
	{
		codes:       map[float64]endpoint{1: circle, 2: arrowhead, 3: tail},
		distinctive: []float64{3},
		note:        "The matrix is read as a PAG of pcalg: 2 at [i,j] with 3 at [j,i] is i -> j.",
	},
}

// findEndpointCoding returns the coding that explains every cell, if there is one.
func (m matrix) findEndpointCoding() (endpointCoding, bool) {
	const mostCodes = 3
	used := map[float64]bool{}
	for i, row := range m.rows {
		for j := range m.columns {
			value := m.number(row, j)
			if value == 0 {
				continue
			}
			used[value] = true
			if i == j || m.number(m.rows[j], i) == 0 || len(used) > mostCodes {
				return endpointCoding{}, false
			}
		}
	}
	for _, coding := range endpointCodings {
		if coding.explains(used) {
			return coding, true
		}
	}
	return endpointCoding{}, false
}

func (c endpointCoding) explains(used map[float64]bool) bool {
	for value := range used {
		if _, known := c.codes[value]; !known {
			return false
		}
	}
	for _, value := range c.distinctive {
		if used[value] {
			return true
		}
	}
	return false
}

func (m matrix) readEndpoints(b *builder, coding endpointCoding) error {
	b.note(coding.note)
	for i, row := range m.rows {
		for j := i + 1; j < len(m.columns); j++ {
			if m.number(row, j) == 0 {
				continue
			}
			atI := coding.codes[m.number(row, j)]
			atJ := coding.codes[m.number(m.rows[j], i)]
			if !coding.endAtRow {
				atI, atJ = atJ, atI
			}
			if err := b.join([]string{m.columns[i]}, markOf(atI, atJ), []string{m.columns[j]}, 1); err != nil {
				return err
			}
		}
	}
	return nil
}
