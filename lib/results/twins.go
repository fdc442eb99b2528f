package results

import (
	"slices"

	"cfrlab/lib/verdict"
)

// Family is the causal models that share a twin.
type Family struct {
	Name, Twin string
	Causal     []string
}

// Families lists the built-in models by their kind of network.
func Families() []Family {
	return []Family{{"VAE", "vae", []string{"causalvae", "scmvae"}}, {"GAN", "bigan", []string{"dear"}}, {"diffusion", "diffae", []string{"causaldiffae"}}}
}

// Twins lists the plain twin, and then the one with labels.
func (f Family) Twins() []string { return []string{f.Twin, "supervised-" + f.Twin} }

// TwinResult is paper 2's comparison: a causal model's reconstructions against its twin's.
type TwinResult struct {
	Model string `json:"model"`
	Twin  string `json:"twin"`
	// Contrast is below 1 if the causal model is the more robust.
	Contrast *verdict.Contrast `json:"contrast"`
	// Wins is the number of corruptions under which it is.
	Wins int `json:"wins"`
}

func (s *Study) againstTwins(b *verdict.Bootstrap) []TwinResult {
	all := []TwinResult{}
	for _, family := range Families() {
		for _, model := range family.Causal {
			for _, twin := range family.Twins() {
				if !slices.Contains(s.Models, model) || !slices.Contains(s.Twins, twin) {
					continue
				}
				r := TwinResult{model, twin, court{s, b}.compare(reconstructions(model), reconstructions(twin)).Raw, 0}
				for _, name := range s.Corruptions {
					own, _ := s.Spread(Filter{Model: model, Intervention: None, Corruptions: []string{name}})
					if other, _ := s.Spread(Filter{Model: twin, Intervention: None, Corruptions: []string{name}}); own < other {
						r.Wins++
					}
				}
				all = append(all, r)
			}
		}
	}
	return all
}
