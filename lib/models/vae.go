package models

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

// vaeVersion must change with anything below, because stored models are found by it.
const vaeVersion = "vae 1"

var quick = neural.Schedule{Steps: 4000, Batch: 32, Rate: 0.004}

// The weights of the loss terms, chosen on Pendulum's validation split.
const (
	pixelWeight     = 100
	klWeight        = 0.01
	labelWeight     = 10
	mechanismWeight = 1
	footprintWeight = 0.01

	// varianceScale is the authors' λ: training samples η with λ times the encoder's variance.
	varianceScale = 0.001
)

const layerScope = "causal"

// vae is SCM-VAE or CausalVAE in the quick profile, with one latent number a variable.
type vae struct {
	layer   causal.Layer
	patches neural.Patches
	masked  bool // CausalVAE
}

func newVAE(info dataset.Info, name string) Network {
	v := vae{
		layer:   causal.Layer{Graph: info.Graph, Block: 1, Equation: causal.Additive},
		patches: neural.PatchesFor(info.W, info.H),
	}
	if name == "causalvae" {
		v.masked, v.layer.Equation = true, causal.Masked
	}
	return v
}

func (v vae) posterior(s *model.Scope, images *graph.Node) (mean, logVariance *graph.Node) {
	s = s.At("encoder")
	n := v.layer.Graph.Len()
	hidden := v.patches.Read(s, images, 16, 128, 128)
	mean = neural.Output(s.At("mean"), hidden, n)
	if v.masked { // CausalVAE's variance is fixed
		return mean, graph.ZerosLike(mean)
	}
	return mean, neural.Output(s.At("variance"), hidden, n)
}

func (v vae) Encode(s *model.Scope, images *graph.Node) *graph.Node {
	mean, _ := v.posterior(s, images)
	return mean
}

func (v vae) Intervene(s *model.Scope, noise *graph.Node, do causal.Do) *graph.Node {
	return v.layer.Solve(s.At(layerScope), noise, do)
}

func (v vae) Predict(s *model.Scope, values *graph.Node) *graph.Node {
	return v.layer.Predict(s.At(layerScope), values)
}

func (v vae) Decode(s *model.Scope, z *graph.Node) *graph.Node {
	levels, _ := v.paint(s, z)
	return v.patches.Join(graph.ClipScalar(levels, 0, 1))
}

func (v vae) paint(s *model.Scope, z *graph.Node) (levels, footprint *graph.Node) {
	return v.patches.Paint(s.At("decoder"), graph.Split(z, 1, v.layer.Graph.Len()))
}

func (v vae) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	mean, logVariance := v.posterior(s, batch.Images)
	deviation := graph.MulScalar(graph.Exp(graph.MulScalar(logVariance, 0.5)), math.Sqrt(varianceScale))
	noise := graph.Add(mean, graph.Mul(deviation, batch.Draws))
	z := v.Intervene(s, noise, causal.Do{})
	levels, footprint := v.paint(s, z)

	labels := neural.SquaredError(z, batch.Labels)
	mechanisms := neural.SquaredError(v.Predict(s, batch.Labels), batch.Labels)
	if v.masked { // CausalVAE also aligns Pη, before the mask
		linear := v.layer
		linear.Equation = causal.Linear
		labels = graph.Add(labels, neural.SquaredError(linear.Solve(s.At(layerScope), noise, causal.Do{}), batch.Labels))
		mechanisms = graph.Add(mechanisms, neural.SquaredError(linear.Predict(s.At(layerScope), batch.Labels), batch.Labels))
	}
	kl := graph.ReduceAllMean(graph.Sub(graph.Add(graph.Square(mean), graph.Expm1(logVariance)), logVariance))
	return []neural.Term{
		{Name: "pixels", Value: graph.MulScalar(neural.ClippedError(levels, v.patches.Cut(batch.Images)), pixelWeight)},
		{Name: "labels", Value: graph.MulScalar(labels, labelWeight)},
		{Name: "mechanisms", Value: graph.MulScalar(mechanisms, mechanismWeight)},
		{Name: "KL", Value: graph.MulScalar(kl, klWeight/2)},
		{Name: "footprint", Value: graph.MulScalar(footprint, footprintWeight)},
	}
}
