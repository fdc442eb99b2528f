package readings

import (
	"context"
	"fmt"

	"cfrlab/internal/engine"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

// halves is a model cut in two at its latents.
type halves struct {
	// encode returns the latents of every image under each intervention.
	encode func(ctx context.Context, images []*picture.Image, dos []dataset.Do) ([][][]float64, error)
	// show returns the features of one batch of images, each drawn again at other latents.
	show func(ctx context.Context, sources []*picture.Image, latents [][]float64) ([][]float64, error)

	seesInput bool
	leftOut   []string
}

// Check returns why a model cannot be explained, if it cannot.
func Check(g models.Generator) error {
	if _, builtin := g.(*models.Model); builtin {
		return nil
	}
	if _, shows := g.(models.Latents); !shows {
		return fmt.Errorf("%s shows no latents, so it cannot be explained: a study measures it", g.Info().Name)
	}
	if g.Info().NoDo {
		return fmt.Errorf("%s has no do, which is the only way to move its latents: a study measures it", g.Info().Name)
	}
	return nil
}

func halvesOf(g models.Generator, variables []string, extractor features.Extractor) (halves, error) {
	if m, builtin := g.(*models.Model); builtin {
		return halvesOfNetwork(m, extractor), nil
	}
	if err := Check(g); err != nil {
		return halves{}, err
	}
	return halvesThroughDo(g, variables, extractor), nil
}

func halvesOfNetwork(m *models.Model, extractor features.Extractor) halves {
	h := halves{encode: m.LatentsUnder, seesInput: m.DecoderSeesInput()}
	h.show = func(ctx context.Context, sources []*picture.Image, latents [][]float64) ([][]float64, error) {
		drawn, err := m.Redraw(ctx, sources, latents)
		if err != nil {
			return nil, err
		}
		defer engine.Free(drawn)
		return extractor.Extract(ctx, drawn, len(latents))
	}
	if h.seesInput {
		h.leftOut = []string{fmt.Sprintf("The input also reaches the decoder of %s around the latents. That part is "+
			"predicted as if the model reconstructed a corrupted image exactly, so it is too high for a corruption "+
			"that the decoder removes.", m.Info().Name)}
	}
	return h
}

// halvesThroughDo serves a user's model, whose decoder cannot be called alone. It sets every variable at once.
func halvesThroughDo(g models.Generator, variables []string, extractor features.Extractor) (h halves) {
	h.encode = func(ctx context.Context, images []*picture.Image, dos []dataset.Do) (all [][][]float64, err error) {
		for _, do := range dos {
			latents, err := g.(models.Latents).Latents(ctx, images, do)
			if err != nil {
				return nil, err
			}
			all = append(all, latents)
		}
		return all, nil
	}
	h.show = func(ctx context.Context, sources []*picture.Image, latents [][]float64) ([][]float64, error) {
		dos := make([]dataset.Do, len(latents))
		for i, z := range latents {
			dos[i] = dataset.Do{}
			for v, name := range variables {
				dos[i][name] = z[v]
			}
		}
		drawn, err := models.Counterfactual(ctx, g, sources, dos...)
		if err != nil {
			return nil, err
		}
		return features.Of(ctx, extractor, drawn)
	}
	h.leftOut = []string{fmt.Sprintf("The prediction for %s covers only its variables. "+
		"It leaves out any free latents, and any way by which the input reaches its decoder around them.",
		g.Info().Name)}
	return h
}
