package models

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/neural"
)

// photoAdversary is the GAN of the photo profile. Its generator is a [residualCoder] that has no loss on pixels.
// It learns from the critic alone: from its scores, and from how near an image's features in the critic are
// to those of the image that it should be (Larsen et al. 2016).
type photoAdversary struct{ residualCoder }

func photoGAN(d design) recipe {
	g := photoAdversary{residualCoder{newPhoto(d)}}
	g.abducts = true
	r := g.recipe(g, g.decoding(), g.codeDraws())
	// One pass serves both players, who step at once.
	player := engine.Optimiser{Rate: 0.5, Beta1: 0.5, Beta2: 0.99}
	r.phases[0].Optimisers = append(g.optimisers(player), player.On(criticScope))
	return r
}

const scoreWeight, featureWeight = 10, 30

// criticise judges levels beside the mean template of the variables that they claim to show. It returns two
// layers of features, and a score for each region of 3×3 squares, which is higher for a real image.
func criticise(s *model.Scope, levels, template *graph.Node) (features []*graph.Node, scores *graph.Node) {
	const slope = 0.2
	residual := graph.MulScalar(graph.Sub(levels, template), residualGain)
	unbiased := neural.Style{Gain: 1, Spectral: true, NoBias: true}
	first := unbiased.Dense(s.At("residual"), residual, photoChannels)
	context := spectral.Dense(s.At("template"), centred(template), photoChannels)
	second := activation.LeakyReluWith(graph.Add(first, context), slope)
	second = activation.LeakyReluWith(unbiased.Conv(s.At("region"), second, photoChannels, 1, 1), slope)
	return []*graph.Node{first, second}, spectral.Dense(s.At("score"), second, 1)
}

func (g photoAdversary) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	z, terms := g.infer(s, batch)
	terms = append(g.templateLoss(s, batch, z), terms...)

	// Most images are drawn with the labels of another: of a partner, or else of the next image in the batch.
	levels := g.layout.levels(batch.Images)
	others, labels := g.layout.levels(batch.Partners), batch.PartnerLabels
	if g.supervised && !g.paired {
		others, labels = rolled(levels), rolled(batch.Labels)
	}
	to := spliced(firstHalf(z), firstHalf(g.withLabels(z, labels)))
	t := g.translate(s, batch, firstHalf(levels), firstHalf(z), to)
	template := g.meanTemplate(s, to)
	judged := graph.Concatenate([]*graph.Node{t.drawn, spliced(firstHalf(levels), firstHalf(others))}, 0)
	features, scores := criticise(s.At(criticScope), judged, graph.Concatenate([]*graph.Node{template, template}, 0))

	var distances []*graph.Node
	for _, layer := range features {
		halves := graph.Split(layer, 0, 2)
		difference := graph.Sub(halves[0], halves[1])
		if g.supervised && !g.paired { // the other image is of someone else
			difference = neural.Rows(difference, 0, reconstructed(to.Shape().Dim(0)))
		}
		distances = append(distances, meanAbs(difference))
	}
	halves := graph.Split(scores, 0, 2)
	fake, genuine := halves[0], halves[1]
	criticLoss := graph.ReduceAllMean(graph.Add(softplus(fake), softplus(graph.Neg(genuine))))
	own := []neural.Term{
		term("critic", 1, criticLoss, criticScope),
		term("generator", scoreWeight, graph.ReduceAllMean(softplus(graph.Neg(fake))), decoderScope),
		term("critic's features", featureWeight, graph.ReduceAllSum(graph.Stack(distances, 0)), decoderScope),
		t.penalty,
	}
	return slices.Concat(own, terms)
}
