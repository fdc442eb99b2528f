package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/picture"
	"cfrlab/lib/table"
)

// Examples is some test images of one cell, with what the model makes of them.
type Examples struct {
	Clean, Corrupted []*picture.Image
	// FromClean and FromCorrupted are their counterfactuals.
	FromClean, FromCorrupted []*picture.Image
	// Latents is z under the intervention, of the corrupted images.
	Latents [][]float64
	// Measured is the paired distance between the two counterfactuals of each image.
	Measured []float64
}

// Worst is the images of a cell whose counterfactuals are predicted to drift most, the worst first.
type Worst struct {
	Title string
	Names []string
	Examples
	Predicted []float64

	cell   Cell
	images []int
}

// worstImages is the number of images in a [Worst].
const worstImages = 6

// Worst returns the first model's worst images under an intervention. Of the cells of the named corruptions, or of
// all, it takes the one with the largest distance. It decodes those few corrupted images, in order to show them.
func (e *Explanation) Worst(ctx context.Context, intervention string, corruptions ...string) (*Worst, error) {
	cells, err := e.find(intervention, corruptions)
	if err != nil {
		return nil, err
	}
	c := slices.MaxFunc(cells, func(a, b Cell) int { return cmp.Compare(a.Paired, b.Paired) })
	order := make([]int, len(c.Images))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(c.Images[j], c.Images[i]) })

	one := c.from.Cases[c.ofCase]
	do := table.Marked(one.String(), e.study().InterventionMarks(c.Model, c.Intervention)...)
	corruption := e.markTrainedOn(fmt.Sprint(c.Corruption, " ", c.Severity), c.Corruption)
	w := &Worst{
		Title: fmt.Sprintf("Worst images of %s: %s, %s", e.Label(), do, corruption),
		cell:  c, images: order[:min(worstImages, len(order))],
	}
	for _, i := range w.images {
		w.Names = append(w.Names, e.TestImages[i])
		w.Predicted = append(w.Predicted, float64(c.Images[i]))
	}
	w.Examples, err = c.from.Examine(ctx, one.Do, c.Corruption, c.Severity, w.images)
	return w, err
}

// Table says how each image's latents moved under the intervention, with its predicted and its measured distance.
func (w *Worst) Table() table.Table {
	r := w.cell.from
	variables := len(r.Variables)
	hasFree := len(w.Latents[0]) > variables
	t := table.Table{
		Title:  "How their latents moved",
		Header: []string{"image", "predicted", "measured"},
		Notes:  []string{"Each latent goes from the clean image's to the corrupted one's, under the intervention."},
	}
	for _, v := range r.Variables {
		t.Header = append(t.Header, v.Name)
	}
	if hasFree {
		t.Header = append(t.Header, "free latents, by")
	}
	for n, i := range w.images {
		from, to := r.Clean[w.cell.ofCase][i], w.Latents[n]
		row := []string{w.Names[n], table.Number(w.Predicted[n]), table.Number(w.Measured[n])}
		for k := range r.Variables {
			row = append(row, r.describeMove(k, from[k], to[k]))
		}
		if hasFree {
			row = append(row, table.Number(floats.Distance(from[variables:], to[variables:], 2)))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// describeMove is "0.31 → -0.42", or one value if the variable stayed.
func (r *Readings) describeMove(k int, from, to float64) string {
	text := func(value float64) string {
		if r.isDiscrete(k) {
			return r.Variables[k].Text(value)
		}
		return fmt.Sprintf("%.2f", value)
	}
	if from == to {
		return text(from)
	}
	return table.Arrow(text(from), text(to))
}
