package models

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

const (
	detailWeight = 2 * pixelWeight
	// brightestLevel is a little past white. It keeps the error in pixels, which is exponential, from blowing up.
	brightestLevel = 1.2
)

// photoAutoencoder is the VAE of the photo profile.
type photoAutoencoder struct{ residualCoder }

func photoVAE(d design) recipe {
	v := photoAutoencoder{residualCoder{newPhoto(d)}}
	return v.recipe(v, v.decoding(), v.codeDraws())
}

func (v photoAutoencoder) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	z, terms := v.infer(s, batch)
	terms = append(v.templateLoss(s, batch, z), terms...)
	levels := firstHalf(v.layout.levels(batch.Images))
	to, wanted := firstHalf(z), levels
	if v.paired {
		to = spliced(to, firstHalf(v.withLabels(z, batch.PartnerLabels)))
		wanted = spliced(wanted, firstHalf(v.layout.levels(batch.Partners)))
	}
	t := v.translate(s, batch, levels, firstHalf(z), to)

	miss := graph.Sub(t.drawn, wanted)
	pixelMiss := graph.Sub(pixelsOf(graph.MinScalar(t.drawn, brightestLevel)), pixelsOf(wanted))
	pixels := graph.Add(meanAbs(miss), meanAbs(pixelMiss))
	own := []neural.Term{
		term("pixels", pixelWeight/2, pixels, decoderScope),
		term("detail", detailWeight, meanAbs(v.layout.detail(miss)), decoderScope),
		t.penalty,
	}
	if v.paired {
		own = append(own, v.keptResidual(t))
	}
	return slices.Concat(own, terms)
}

// keptResidual asks a stranger's counterfactual to keep the residual. Where the partner's residual cannot be
// predicted, the least error would come from leaving it out, and the person with it. This term weighs less than
// that error, so it yields wherever the pairs agree on a change.
func (v photoAutoencoder) keptResidual(t translation) neural.Term {
	const detailShare, levelShare = 0.9, 0.36 // of the weights of the errors against the partner
	before := graph.Sub(t.input, t.from.template)
	after := graph.Sub(t.drawn, t.template)
	lost := scaleEach(graph.Sub(after, before), graph.OneMinus(t.from.trust))
	detail := graph.MulScalar(meanAbs(v.layout.detail(lost)), detailShare*detailWeight)
	levels := graph.MulScalar(meanAbs(lost), levelShare*pixelWeight)
	return term("kept residual", 1, graph.Add(detail, levels), decoderScope)
}
