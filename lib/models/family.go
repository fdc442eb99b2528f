package models

import (
	"slices"

	"cfrlab/lib/causal"
)

// families lists the kinds of generative model. To add one, describe it in a file of its own and list it here.
// Its members then have names for --model, and the contract and gradient tests cover them.
var families = []*family{
	vaeFamily,
	ganFamily,
	diffusionFamily,
}

// family is a kind of generative model, such as the VAEs: its causal models, and their twins.
type family struct {
	members []member
	// architecture picks the family's networks from a profile. It returns nil if the profile has none.
	architecture func(p *profile) *architecture
	// bounded is architecture for networks that are held to Lipschitz constants. It may be nil.
	bounded func(p *profile) *architecture
	// notCovered says why the margin theorem does not apply to the family. It is empty if it does.
	notCovered string
}

// role says what a model is given to learn from, beyond the images.
type role int

const (
	causalModel    role = iota // labels and a graph
	plainTwin                  // neither
	supervisedTwin             // labels, but no edges
)

// member is one model of a family.
type member struct {
	name string
	role role
	// version must change with the model's networks or losses, because stored models are found by it.
	version int

	// The rest describes the model's own causal layer. By default every edge weighs 1, and each
	// variable's mechanism is a network on its parents, of a size that the profile chooses.
	edges     Edges
	mechanism causal.Mechanism
	outer     causal.Map
	masked    bool // the mechanism is CausalVAE's mask layer
}

// kind is a member with its family.
type kind struct {
	member
	family *family
}

// kinds lists the built-in models in the order of their roles.
func kinds() []kind {
	var all []kind
	for _, f := range families {
		for _, m := range f.members {
			all = append(all, kind{member: m, family: f})
		}
	}
	slices.SortStableFunc(all, func(a, b kind) int { return int(a.role - b.role) })
	return all
}

// kind finds the model that c names. That of a user's network has no family.
func (c Config) kind() kind {
	for _, k := range kinds() {
		if k.name == c.Model && c.Network == nil {
			return k
		}
	}
	return kind{member: member{name: c.Model, role: causalModel}}
}

func namesOf(roles ...role) (names []string) {
	for _, k := range kinds() {
		if slices.Contains(roles, k.role) {
			names = append(names, k.name)
		}
	}
	return names
}

// Names lists the built-in models: the causal ones, their plain twins, and the twins with labels but no edges.
func Names() []string { return namesOf(causalModel, plainTwin, supervisedTwin) }

// PlainTwin names the plain twin of the model of a resolved c. It is empty unless that is a built-in causal model.
func (c Config) PlainTwin() string {
	if k := c.kind(); k.family != nil && k.role == causalModel {
		for _, m := range k.family.members {
			if m.role == plainTwin {
				return m.name
			}
		}
	}
	return ""
}
