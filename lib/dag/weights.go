package dag

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"cfrlab/internal/advice"
)

// weightKeys are the names that tables and dictionaries give to an edge's weight.
var weightKeys = []string{"weight", "beta", "coefficient", "coef", "value"}

// numpyScalar matches np.float64(0.5), which is how networkx writes a number of NumPy 2.
var numpyScalar = regexp.MustCompile(`(?i)^np\.(?:float|int)\d+\((.*)\)$`)

func parseWeight(text string) (float64, error) {
	text = strings.TrimSpace(text)
	weight, err := strconv.ParseFloat(strings.Replace(text, "−", "-", 1), 64)
	if err == nil {
		return weight, nil
	}
	if scalar := numpyScalar.FindStringSubmatch(text); scalar != nil {
		if weight, err := strconv.ParseFloat(scalar[1], 64); err == nil {
			return weight, nil
		}
	}
	return 0, fmt.Errorf("the weight %.40q is not a number: write one such as 0.6, with a decimal point", text)
}

func checkWeight(from, to string, weight float64) error {
	if math.IsNaN(weight) || math.IsInf(weight, 0) {
		return fmt.Errorf("the edge %s -> %s weighs %v: a weight must be a finite number", from, to, weight)
	}
	return nil
}

// labelUse is what the user said of the numbers in edge labels.
type labelUse int

const (
	labelsUnstated labelUse = iota
	labelsAreWeights
	labelsAreIgnored
)

// edgeLabels chooses between an edge's weight and the number in its label. Such a number may be a
// weight, as in LiNGAM's drawings, or a lag, a p-value or a count, so it is never taken unasked.
type edgeLabels struct {
	use       labelUse
	edges     int  // how many were weighed
	numbered  int  // how many of them have a number for a label, and no weight
	notAllOne bool // whether one of those numbers is not 1, the weight of an edge that has none
}

// weigh returns the weight of an edge from the texts of its weight and its label. Either may be empty.
func (l *edgeLabels) weigh(weight, label string) (float64, error) {
	l.edges++
	label = strings.TrimSpace(label)
	if l.use == labelsAreWeights && label != "" {
		return parseWeight(label)
	}
	if weight != "" {
		return parseWeight(weight)
	}
	if l.use == labelsUnstated && label != "" {
		if number, err := parseWeight(label); err == nil {
			l.numbered++
			l.notAllOne = l.notAllOne || number != 1
		}
	}
	return 1, nil
}

var errNumberedLabels = errors.New("every edge has a number for a label and none has a weight, " +
	"so the numbers may or may not be weights. To take them as weights, pass " +
	advice.Setting("--edge-labels weights (dag.LabelsAsWeights)", "dag.LabelsAsWeights") +
	". To give every edge the weight 1, pass " +
	advice.Setting("--edge-labels ignore (dag.IgnoreLabels). "+
		"cfrlab graph convert takes this flag, and writes a file that needs none", "dag.IgnoreLabels"))

// checkLabels refuses a graph whose weights may all be in its labels, and notes labels that were passed over.
func (b *builder) checkLabels() error {
	switch {
	case !b.labels.notAllOne:
		return nil
	case b.labels.numbered == b.labels.edges:
		return errNumberedLabels
	}
	b.note("The numbers in edge labels are not taken as weights: pass " +
		advice.Setting("--edge-labels weights", "dag.LabelsAsWeights") + " for that.")
	return nil
}
