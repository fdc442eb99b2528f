package models

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

const (
	stepsWithPairs = 4000
	// logShare is the share of the error that is measured in logarithmic levels, and not in pixels.
	logShare = 0.1
	// misreading is the noise that is added to z. The encoder reads a stranger less exactly than a training image.
	misreading = 0.04
	// brightestLevel is a little past white. It keeps the error in pixels, which is exponential, from blowing up.
	brightestLevel = 1.2
)

// photoAutoencoder is the VAE of the photo profile.
type photoAutoencoder struct{ residualCoder }

func photoVAE(d design) recipe {
	v := photoAutoencoder{residualCoder{newPhoto(d)}}
	r := v.recipe(v, v.decoding(), v.codeDraws()+v.width())
	if dataset.HasSubjects(d.config.Data) { // a plain twin too, which has its causal model's schedule
		r.schedule.Steps = stepsWithPairs
		r.draws += warpDraws
	}
	return r
}

func (v photoAutoencoder) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	z, terms := v.infer(s, batch)
	terms = append(v.templateLoss(s, batch, z), terms...)
	levels := firstHalf(v.layout.levels(batch.Images))
	z = graph.Add(z, graph.MulScalar(batch.Normal(v.width()), misreading))
	to, wanted := firstHalf(z), levels
	if v.paired {
		to = spliced(to, firstHalf(v.withLabels(z, batch.PartnerLabels)))
		wanted = spliced(wanted, firstHalf(v.layout.levels(batch.Partners)))
		// Both images of a pair are warped alike, which makes a new stranger of a training person.
		draws := firstHalf(batch.Normal(warpDraws))
		warp := v.layout.warp(graph.Mul(draws, graph.OneMinus(trainingTrust(draws))))
		levels, wanted = warp(levels), warp(wanted)
	}
	t := v.translate(s, batch, levels, firstHalf(z), to)

	miss := graph.Sub(t.drawn, wanted)
	pixelMiss := graph.Sub(pixelsOf(graph.MinScalar(t.drawn, brightestLevel)), pixelsOf(wanted))
	pixels := graph.Add(graph.MulScalar(meanAbs(miss), logShare), graph.MulScalar(meanAbs(pixelMiss), 1-logShare))
	own := []neural.Term{
		term("pixels", pixelWeight, pixels, decoderScope),
		term("detail", pixelWeight, meanAbs(v.layout.detail(miss)), decoderScope),
		t.penalty,
	}
	if v.paired {
		own = append(own, v.likeness(t, wanted)...)
	}
	return slices.Concat(own, terms)
}

// likeness asks a counterfactual for the features that set its partner apart from the template, at their full
// strength. They cannot be predicted exactly, so an error in pixels alone would fade them, and the person with them.
func (v photoAutoencoder) likeness(t translation, wanted *graph.Node) []neural.Term {
	const likenessWeight, strengthWeight = 20, 35
	drawn := v.layout.features(graph.Sub(t.drawn, t.template))
	actual := v.layout.features(graph.Sub(wanted, t.template))
	norms := graph.Mul(rowMean(graph.Square(drawn)), rowMean(graph.Square(actual)))
	cosine := graph.Mul(rowMean(graph.Mul(drawn, actual)), graph.Rsqrt(graph.AddScalar(norms, 1e-12)))
	// A known person is drawn by the personal template. What is left is then mostly noise, and may fade.
	stranger := graph.OneMinus(t.from.trust)
	unlikeness := graph.Mul(graph.OneMinus(cosine), stranger)
	weakness := graph.Sub(rowMean(graph.Abs(actual)), rowMean(graph.Abs(drawn)))
	return []neural.Term{
		term("likeness", likenessWeight, graph.ReduceAllMean(unlikeness), decoderScope),
		term("strength", strengthWeight, meanAbs(graph.Mul(weakness, stranger)), decoderScope),
	}
}
