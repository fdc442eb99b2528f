package models

import (
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/causal"
	"cfrlab/lib/neural"
)

// This file adds a family and a profile as a contributor would. These two lines stand for those in the lists.
func init() {
	families = append(families, toyFamily)
	profiles = append(profiles, toyProfile)
}

// toyFamily is a plain autoencoder, which samples nothing. It borrows the networks of a profile's VAE.
var toyFamily = &family{
	members:    []member{{name: "toy-ae", role: causalModel, version: 1}},
	notCovered: "it samples no η",
	architecture: func(p *profile) *architecture {
		if p.name == Photo { // whose VAE is of another type
			return nil
		}
		return &architecture{recipe: func(d design) recipe {
			r := p.vae.recipe(d)
			r.network = autoencoder{r.network.(vae)}
			r.phases = nil
			return r
		}}
	},
}

type autoencoder struct{ vae }

func (a autoencoder) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	noise := a.Encode(s, batch.Images)
	z := a.Intervene(s, noise, causal.Do{})
	terms := a.decoder.reconstructionLoss(s.At(decoderScope), z, batch.Images)
	return append(terms, a.supervision(s, noise, z, batch.Labels, a.weights)...)
}

// toyProfile has a small dense VAE, and no networks for the other built-in families.
var toyProfile = &profile{
	name:     "toy",
	defaults: Defaults{Features: "tuned", Images: 20},
	vae: &architecture{recipe: func(d design) recipe {
		l := d.latent.sized(1, 4)
		toImage := fixed(func(x *graph.Node) *graph.Node { return graph.Reshape(x, -1, d.info.H, d.info.W, 3) })
		trunk := append(stack{flatten}, perceptron(4, 2*l.width())...)
		network := vae{
			encoding: encoding{latent: l, encoder: softplusEncoder(trunk, l.free), weights: quickWeights},
			decoder:  meanDecoder{latent: l, part: append(perceptron(4, 3*d.info.W*d.info.H), toImage)},
		}
		return network.recipe(engine.Schedule{Steps: 10, Batch: 4, Rate: 1e-3})
	}},
}

func TestANewFamilyAndProfileHaveNamesAndTests(t *testing.T) {
	testkit.EmptyStore(t)
	for _, want := range []Config{
		{Model: "toy-ae", Profile: Quick}, {Model: "toy-ae", Profile: "toy"}, {Model: "scmvae", Profile: "toy"},
	} {
		listed := func(c Config) bool { return c.Model == want.Model && c.Profile == want.Profile }
		if !slices.ContainsFunc(everyModel(), listed) {
			t.Errorf("the contract and gradient tests leave out %s in the %s profile", want.Model, want.Profile)
		}
	}
	m := testkit.Must(Train(t.Context(), Config{Data: toy.Set{}, Model: "Toy-AE", Profile: "TOY"}))
	if slices.Contains(m.Curve.Terms, "KL") || m.Curve.Steps[len(m.Curve.Steps)-1] != 10 {
		t.Errorf("it has the terms %v, over the steps %v", m.Curve.Terms, m.Curve.Steps)
	}
	testkit.Fails(t, m.Covered(), "samples no η")
	_, err := Config{Data: toy.Set{}, Model: "dear", Profile: "toy"}.Resolve()
	testkit.Fails(t, err, "the toy profile has no networks for dear")
}
