package results

import "cfrlab/lib/verdict"

// Family is the built-in causal models of one kind of network, and their twin: the same network with no graph.
type Family struct {
	Name, Twin string
	Causal     []string
}

// Families lists the built-in models by their kind of network.
func Families() []Family {
	return []Family{
		{Name: "VAE", Twin: "vae", Causal: []string{"causalvae", "scmvae"}},
		{Name: "GAN", Twin: "bigan", Causal: []string{"dear"}},
		{Name: "diffusion", Twin: "diffae", Causal: []string{"causaldiffae"}},
	}
}

// Twins lists the plain twin, and then the one with labels.
func (f Family) Twins() []string { return []string{f.Twin, "supervised-" + f.Twin} }

// TwinResult is paper 2's comparison: a causal model's reconstructions against its twin's.
type TwinResult struct {
	Model string `json:"model"`
	Twin  string `json:"twin"`
	// Contrast is below 1 if the causal model is the more robust.
	Contrast *verdict.Contrast `json:"contrast"`
	// Wins is the number of corruptions under which the causal model is the more robust. A marked one never is.
	Wins int `json:"wins"`
	// Marks and TwinMarks are those of the two models.
	Marks     []Mark `json:"marks,omitempty"`
	TwinMarks []Mark `json:"twin_marks,omitempty"`
}
