package models

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/neural"
)

// The scopes of a built-in model's parts.
const (
	encoderScope = "encoder"
	layerScope   = "causal"
	decoderScope = "decoder"
	criticScope  = "critic"
)

// varianceScale is the authors' λ: training samples with λ times the encoder's variance.
const varianceScale = 0.001

// latent is what all the built-in models share: the causal layer, and the losses that tie it to the labels.
type latent struct {
	layer      causal.Layer
	free       int          // numbers that no label covers
	supervised bool         // false for a plain twin
	masked     bool         // CausalVAE, which also aligns Pη with the labels
	slope      causal.Slope // of the layer's mechanism
}

// lossWeights are the weights of the loss terms on the latent. A term of weight 0 is left out.
type lossWeights struct {
	kl         float64 // the divergence of the posterior from the standard normal
	align      float64 // the distance of z from the labels
	mechanisms float64 // the error of predicting each label from its parents' labels
	free       float64 // the KL penalty on each free latent
}

// latent returns the latent of a resolved c on the graph g. An architecture completes it with [latent.sized].
func (c Config) latent(g *dag.Graph) latent {
	k := c.kind()
	l := latent{layer: causal.Layer{Graph: g}, free: *c.Free, supervised: c.Intervenes()}
	l.layer.Classes = c.classes(g)
	switch c.Edges {
	case Given:
		l.layer.Edges = causal.Given
	case Learned, Discovered:
		l.layer.Edges = causal.Learned
	}
	switch c.Layer {
	case General:
		l.layer.Mechanism = causal.Sum
		l.layer.Outer = causal.Piecewise
		l.layer.Inner = causal.Piecewise
	case Linear:
		l.layer.Mechanism = causal.Sum
	case Own:
		l.layer.Mechanism = k.mechanism
		l.layer.Outer = k.outer
		l.masked = k.masked
	}
	return l
}

// classes returns the [causal.Layer.Classes] of a resolved c on the graph g.
func (c Config) classes(g *dag.Graph) []int {
	if !c.Intervenes() || c.Network != nil {
		return nil
	}
	classes := make([]int, g.Len())
	rounding := c.architecture().rounding
	for i, v := range c.Data.Info().Variables {
		if v.IsCategory() || rounding == roundAll || rounding == roundChildren && len(g.Parents(i)) > 0 {
			classes[i] = len(v.Values())
		}
	}
	if slices.Max(classes) == 0 {
		return nil
	}
	return classes
}

// sized gives each variable a block of numbers. Unless the layer has a mechanism already, it gets a network
// of the given hidden widths.
func (l latent) sized(block int, widths ...int) latent {
	l.layer.Block = block
	switch {
	case l.layer.Mechanism != nil:
	case l.masked:
		l.layer.Mechanism = causal.Mask(widths...)
		l.slope = causal.MaskSlope
	default:
		l.layer.Mechanism = causal.Network(widths...)
		l.slope = causal.NetworkSlope
	}
	return l
}

// labelled is the number of latents that stand for variables, and width is the number of all.
func (l latent) labelled() int { return l.layer.Width() }
func (l latent) width() int    { return l.labelled() + l.free }

func (l latent) Intervene(s *model.Scope, noise *graph.Node, do causal.Do) *graph.Node {
	return l.layer.Solve(s.At(layerScope), noise, do)
}

// Predict implements [Mechanisms], on the mean of each block.
func (l latent) Predict(s *model.Scope, values *graph.Node) *graph.Node {
	blocks := l.layer.Blocks(l.layer.Predict(s.At(layerScope), l.layer.Fill(values)))
	for i, block := range blocks {
		if !l.layer.IsCategory(i) {
			blocks[i] = rowMean(block)
		}
	}
	return graph.Concatenate(blocks, 1)
}

// posterior is the Gaussian that an encoder gives for a latent.
type posterior struct{ mean, logVariance *graph.Node }

// sample draws before the causal layer, as the margin theorem needs. The authors' code adds its noise after it.
func (p posterior) sample(batch neural.Batch, deviation *graph.Node) *graph.Node {
	return graph.Add(p.mean, graph.Mul(deviation, batch.Normal(p.mean.Shape().Dim(1))))
}

// deviation is the square root of a share of the variance.
func (p posterior) deviation(share float64) *graph.Node {
	return graph.MulScalar(graph.Exp(graph.MulScalar(p.logVariance, 0.5)), math.Sqrt(share))
}

func (p posterior) columns(first, n int) posterior {
	return posterior{mean: neural.Columns(p.mean, first, n), logVariance: neural.Columns(p.logVariance, first, n)}
}

// kl is the divergence from the standard normal, ½(μ² + σ² − 1 − ln σ²), averaged over the latent's numbers.
func (p posterior) kl(weight float64) neural.Term {
	twice := graph.Sub(graph.Add(graph.Square(p.mean), graph.Expm1(p.logVariance)), p.logVariance)
	return term("KL", weight/2, graph.ReduceAllMean(twice))
}

// bottleneck returns the deviation to sample with, and a KL penalty that limits the information in the free
// latents. The variables are sampled with a share of their variance, and the free latents with all of theirs.
// Without this the free latents would encode the variables too, and do would change nothing in the picture.
func (l latent) bottleneck(p posterior, share float64, w lossWeights) (deviation *graph.Node, terms []neural.Term) {
	if l.free == 0 || w.free == 0 {
		return p.deviation(share), nil
	}
	free := p.columns(l.labelled(), l.free)
	penalty := free.kl(w.free * float64(l.free))
	penalty.Name = "free"
	deviations := []*graph.Node{p.columns(0, l.labelled()).deviation(share), free.deviation(1)}
	return graph.Concatenate(deviations, 1), []neural.Term{penalty}
}

// bottleneckVersion goes into the key of a model that uses [latent.bottleneck].
func (l latent) bottleneckVersion() []any {
	if l.free == 0 {
		return nil
	}
	return []any{"bottleneck 2"}
}

// term is a loss term with its weight applied. Only the optimisers of the listed scopes lower it, if any are listed.
func term(name string, weight float64, value *graph.Node, trains ...string) neural.Term {
	return neural.Term{Name: name, Value: graph.MulScalar(value, weight), Trains: trains}
}

// labelError is the squared distance of z from the labels.
func (l latent) labelError(z, labels *graph.Node) *graph.Node {
	return neural.SquaredError(neural.Columns(z, 0, l.labelled()), l.layer.Fill(labels))
}

// supervision returns the terms that use labels: z must match them, and the mechanisms must predict them.
func (l latent) supervision(s *model.Scope, noise, z, labels *graph.Node, w lossWeights) []neural.Term {
	if !l.supervised {
		return nil
	}
	s = s.At(layerScope)
	alignment := l.labelError(l.layer.Unround(z, noise), labels)
	prediction := l.labelError(l.layer.Predict(s, l.layer.Fill(labels)), labels)
	if l.masked {
		// CausalVAE asks the same of its linear layer, Pη.
		linear := l.layer
		linear.Mechanism = causal.Sum
		linearZ := linear.Unround(linear.Solve(s, noise, causal.Do{}), noise)
		alignment = graph.Add(alignment, l.labelError(linearZ, labels))
		// The mask's own error weighs at most 1. One η must align both z and Pη, which a mask that is
		// far from linear would prevent.
		prediction = graph.MulScalar(prediction, min(1, 1/w.mechanisms))
		prediction = graph.Add(prediction, l.labelError(linear.Predict(s, l.layer.Fill(labels)), labels))
	}
	terms := []neural.Term{term("labels", w.align, alignment)}
	if w.mechanisms > 0 && len(l.layer.Graph.Edges()) > 0 {
		terms = append(terms, term("mechanisms", w.mechanisms, prediction))
	}
	if l.layer.Classes != nil {
		terms = append(terms, term("classes", 1, l.layer.CrossEntropy(s, l.layer.Fill(labels))))
	}
	return terms
}
