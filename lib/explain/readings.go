package explain

import (
	"context"
	"slices"

	"cfrlab/internal/parallel"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/metric"
	"cfrlab/lib/results"
)

// Latents holds z for each case of an intervention and each test image.
type Latents [][][]float64

// Readings is what an explanation takes from one model on one seed. study.Explain fills it in.
type Readings struct {
	Model string
	Seed  int64
	// Variables are those that the first latents stand for, and Graph is the model's graph over them.
	// A plain twin has neither.
	Variables []dataset.Variable
	Graph     *dag.Graph
	// Labels are those of some training images.
	Labels [][]float64

	// Cases ends with the reconstruction.
	Cases []results.Case
	Clean Latents
	// Features has those of the clean images' counterfactuals, for each case. The paired distance needs none.
	Features [][][]float64
	Metric   metric.Metric

	// SeesInput says that the input image also reaches the decoder around the latents.
	SeesInput bool
	// LeftOut says what the prediction cannot see of this model, in sentences.
	LeftOut []string
	// Examine runs the model on some test images of a cell. It serves [Explanation.Worst], and no prediction.
	Examine func(ctx context.Context, do dataset.Do, corruption string, severity int, images []int) (Examples, error)

	// Prepare sets these.
	discrete   []bool
	dimensions int
	anchors    [][]anchor // for each case
	serving    []int      // for each image, the position of its anchor
	references []*metric.Reference
	mechanisms []mechanism // fitted to the labels, on the model's graph
}

// Corrupted is what a model reads off the test images under one corruption at one severity.
type Corrupted struct {
	Corruption string
	Severity   int
	Latents    Latents
	// InputShift is how the corruption moves the features of each input, if the decoder sees the input.
	InputShift [][]float64
}

// Prepare measures what shows of each latent. features returns those of clean images, drawn at other latents.
func (r *Readings) Prepare(ctx context.Context, features func([]Probe) ([][]float64, error)) (err error) {
	r.discrete = nil
	for k, v := range r.Variables {
		unrounded := func(z []float64) bool { return !slices.Contains(v.Values(), z[k]) }
		r.discrete = append(r.discrete, !slices.ContainsFunc(r.factual(r.Clean), unrounded))
	}
	var images []int
	images, r.serving = r.chooseAnchors()
	r.anchors, err = parallel.Map(ctx, len(r.Cases), func(c int) ([]anchor, error) {
		return r.measureAnchors(c, images, features)
	})
	if err != nil {
		return err
	}
	r.dimensions = len(r.anchors[r.reconstruction()][0].curves[0].features[0])
	for _, rows := range r.Features {
		reference, err := r.Metric.Against(rows)
		if err != nil {
			return err
		}
		r.references = append(r.references, reference)
	}
	if r.Graph != nil {
		r.mechanisms, err = fitMechanisms(r.Graph, r.Variables, r.Labels)
	}
	return err
}

// reconstruction is the position of the case that sets nothing.
func (r *Readings) reconstruction() int { return len(r.Cases) - 1 }

// anchorOf returns the anchor that serves an image in case number c.
func (r *Readings) anchorOf(c, image int) *anchor { return &r.anchors[c][r.serving[image]] }

// factual returns the latents under no intervention.
func (r *Readings) factual(all Latents) [][]float64 { return all[r.reconstruction()] }

// isDiscrete reports whether latent k is a variable that the model rounds to one of its values.
func (r *Readings) isDiscrete(k int) bool { return k < len(r.discrete) && r.discrete[k] }

// sets reports whether an intervention sets latent k.
func (r *Readings) sets(do dataset.Do, k int) bool {
	if k >= len(r.Variables) {
		return false
	}
	_, set := do[r.Variables[k].Name]
	return set
}
