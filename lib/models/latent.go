package models

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/causal"
	"cfrlab/lib/neural"
)

const layerScope = "causal"

// varianceScale is the authors' λ: training samples with λ times the encoder's variance.
const varianceScale = 0.001

// latent is what all the built-in models share: the causal layer, and the losses that tie it to the labels.
type latent struct {
	layer      causal.Layer
	free       int          // numbers that no label covers
	supervised bool         // false for a plain twin
	masked     bool         // CausalVAE, which also aligns Pη
	slope      causal.Slope // of the layer's mechanism
}

func (l latent) block() int    { return l.layer.Block }
func (l latent) labelled() int { return l.layer.Graph.Len() * l.layer.Block }
func (l latent) width() int    { return l.labelled() + l.free }

func (l latent) Intervene(s *model.Scope, noise *graph.Node, do causal.Do) *graph.Node {
	return l.layer.Solve(s.At(layerScope), noise, do)
}

// Predict implements [Mechanisms], on the mean of each block.
func (l latent) Predict(s *model.Scope, values *graph.Node) *graph.Node {
	blocks := l.layer.Predict(s.At(layerScope), l.repeated(values))
	return graph.ReduceMean(graph.Reshape(blocks, -1, l.layer.Graph.Len(), l.layer.Block), 2)
}

// repeated fills each block with its label.
func (l latent) repeated(labels *graph.Node) *graph.Node {
	d := labels.Shape().Dimensions
	return graph.Reshape(graph.BroadcastToDims(graph.Reshape(labels, d[0], d[1], 1), d[0], d[1], l.layer.Block), d[0], -1)
}

// posterior is an encoder's belief about a latent.
type posterior struct{ mean, logVariance *graph.Node }

// sample draws before the causal layer, as the margin theorem needs. The authors' code adds its noise after it.
func (p posterior) sample(batch neural.Batch, deviation *graph.Node) *graph.Node {
	return graph.Add(p.mean, graph.Mul(deviation, batch.Normal(p.mean.Shape().Dim(1))))
}

// deviation is that of a share of the variance.
func (p posterior) deviation(share float64) *graph.Node {
	return graph.MulScalar(graph.Exp(graph.MulScalar(p.logVariance, 0.5)), math.Sqrt(share))
}

func (p posterior) columns(first, n int) posterior {
	return posterior{neural.Columns(p.mean, first, n), neural.Columns(p.logVariance, first, n)}
}

// bottleneck samples the free latents with all of their variance, and charges for what they carry. They then
// hold only what the labelled ones do not give for nothing; else they would keep drawing a variable that do has moved.
func (l latent) bottleneck(p posterior, share float64, w weights) (deviation *graph.Node, terms []neural.Term) {
	if l.free == 0 || w.free == 0 {
		return p.deviation(share), nil
	}
	free := p.columns(l.labelled(), l.free)
	cost := free.kl(w.free * float64(l.free))
	cost.Name = "free"
	return graph.Concatenate([]*graph.Node{p.columns(0, l.labelled()).deviation(share), free.deviation(1)}, 1), []neural.Term{cost}
}

// kl is the divergence from the standard normal, averaged over the latent's numbers.
func (p posterior) kl(weight float64) neural.Term {
	return term("KL", weight/2, graph.ReduceAllMean(graph.Sub(graph.Add(graph.Square(p.mean), graph.Expm1(p.logVariance)), p.logVariance)))
}

func term(name string, weight float64, value *graph.Node, trains ...string) neural.Term {
	return neural.Term{Name: name, Value: graph.MulScalar(value, weight), Trains: trains}
}

// misalignment is the squared distance of z from the labels.
func (l latent) misalignment(z, labels *graph.Node) *graph.Node {
	return neural.SquaredError(neural.Columns(z, 0, l.labelled()), l.repeated(labels))
}

// supervision returns the terms that use labels: z must match them, and the
// mechanisms must predict them. A weight of 0 leaves the second out.
func (l latent) supervision(s *model.Scope, noise, z, labels *graph.Node, w weights) []neural.Term {
	if !l.supervised {
		return nil
	}
	s = s.At(layerScope)
	misaligned, unexplained := l.misalignment(z, labels), l.misalignment(l.layer.Predict(s, l.repeated(labels)), labels)
	if l.masked {
		linear := l.layer
		linear.Mechanism = causal.Sum
		misaligned = graph.Add(misaligned, l.misalignment(linear.Solve(s, noise, causal.Do{}), labels))
		// The mask's fit weighs 1 at most: one η must align both z and Pη, so a mask that bends far spoils both.
		unexplained = graph.Add(graph.MulScalar(unexplained, min(1, 1/w.mechanisms)), l.misalignment(linear.Predict(s, l.repeated(labels)), labels))
	}
	terms := []neural.Term{term("labels", w.align, misaligned)}
	if w.mechanisms > 0 && len(l.layer.Graph.Edges()) > 0 {
		terms = append(terms, term("mechanisms", w.mechanisms, unexplained))
	}
	return terms
}
