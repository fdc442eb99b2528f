package features

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"cfrlab/internal/advice"

	"cfrlab/lib/inception"
	"cfrlab/lib/metric"
	"cfrlab/lib/table"
)

// unknownExtractor is what a comparison calls features from files that do not name their extractor.
const unknownExtractor = "npy"

// Comparison is the distances between two sets, with what they were measured on.
type Comparison struct {
	// Distance is the Fréchet distance. The other results are nil unless they were asked for.
	Distance float64  `json:"distance"`
	KID      *float64 `json:"kid,omitempty"`
	Paired   *float64 `json:"paired,omitempty"`
	*metric.Overlap

	Features   string `json:"features"`          // the extractor's name, or "npy" if it is not known
	Weights    string `json:"weights,omitempty"` // see [WeightsOf]
	N          int    `json:"n"`                 // the smaller of Sizes
	Sizes      [2]int `json:"sizes"`             // 0 for statistics that do not record their number of images
	Dimensions int    `json:"dimensions"`
	// Notes say what the results can and cannot be compared with, a line each.
	Notes []string `json:"notes,omitempty"`
}

// newComparison describes two inputs whose features are alike. It measures nothing.
func newComparison(a, b *input) Comparison {
	known := a.origin
	if known.identity == "" && b.origin.name != "" {
		known = b.origin
	}
	c := Comparison{
		Features:   cmp.Or(known.name, unknownExtractor),
		Weights:    known.weights,
		N:          min(a.count, b.count),
		Sizes:      [2]int{a.count, b.count},
		Dimensions: a.dimensions,
	}
	if known.identity == "" {
		return c
	}
	if !known.givesPublishedFID() {
		c.Notes = append(c.Notes, "This figure does not compare with published FIDs, which use "+
			advice.Setting("--features inception --weights ", "Inception with the Weights ")+inception.PyTorchFID+".")
	}
	for _, in := range []*input{a, b} {
		switch {
		case in.origin.identity == "":
			c.Notes = append(c.Notes, in.path+" does not record its weights: "+
				"the figure holds only if it was made with the same extractor and weights.")
		case in.images == nil && strings.HasPrefix(in.origin.identity, ownPrefix):
			c.Notes = append(c.Notes, in.path+" is from an extractor of your own: only its name and key were checked.")
		}
	}
	return c
}

// String is the comparison as cfrlab fid prints it.
func (c Comparison) String() string {
	lines := []string{fmt.Sprintf("Fréchet distance %.10g (%s features, d = %d, N = %s and %s)",
		c.Distance, c.Features, c.Dimensions, formatSize(c.Sizes[0]), formatSize(c.Sizes[1]))}
	if c.KID != nil {
		const caveat = "KID is an unbiased estimate, so it can be negative when the sets are alike"
		lines = append(lines, fmt.Sprintf("kernel distance %.10g (%s)", *c.KID, caveat))
	}
	if c.Paired != nil {
		lines = append(lines, fmt.Sprintf("paired distance %.10g", *c.Paired))
	}
	if c.Overlap != nil {
		lines = append(lines, fmt.Sprintf(
			"precision %.4f, recall %.4f, density %.4f, coverage %.4f (k = %d; the first set is the real one)",
			c.Precision, c.Recall, c.Density, c.Coverage, c.Neighbours))
	}
	if c.Weights != "" {
		lines = append(lines, "weights: "+c.Weights)
	}
	lines = append(lines, c.Notes...)
	for i, line := range lines {
		lines[i] = table.Printable(line)
	}
	return strings.Join(lines, "\n")
}

func formatSize(n int) string {
	if n == 0 {
		return "unknown"
	}
	return strconv.Itoa(n)
}
