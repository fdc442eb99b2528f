package models

import (
	"cmp"

	"cfrlab/internal/engine"
	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
)

// Profile names a set of networks and schedules, with the defaults of a study that suit them.
type Profile string

// profiles lists the profiles. To add one, describe it in a file of its own and list it here.
// It then has a name for --profile, and the contract and gradient tests cover it.
var profiles = []*profile{
	quickProfile,
	photoProfile,
	paperProfile,
}

// profile is the description of a [Profile]. A family that it has no networks for is left nil.
type profile struct {
	name     Profile
	defaults Defaults
	// large says that its networks take minutes to build on a CPU, so only make paper-test runs them.
	large bool

	vae, boundedVAE, gan, diffusion *architecture
}

// Defaults is what a study takes under a profile, unless it is told otherwise.
type Defaults struct {
	Features string // the feature extractor
	Images   int    // the number of test images, or 0 for all
	// Published says that Pendulum and Flow are rendered as their authors published them, with no added noise.
	Published bool
}

// architecture is the networks of one family in one profile.
type architecture struct {
	// recipe builds them for a model.
	recipe func(d design) recipe
	// free is the default number of free latents. If it is nil, that is the data set's.
	free func(info dataset.Info) int
	// heavy says that a batch takes many seconds on a CPU.
	heavy bool
	// noGradient says why the model cannot be attacked. It is empty if it can.
	noGradient string
	// notCovered says why the margin theorem does not apply, where that is not the family's reason.
	notCovered string
	rounding   rounding
}

// rounding says which binary variables are always exactly −1 or 1. A category always has one of its values.
type rounding int

const (
	roundChildren rounding = iota // a root has no mechanism that could leave it half way
	roundAll
	// roundNone treats them as numbers, as the papers' authors do. Only then does the margin theorem apply.
	roundNone
)

// design is what an architecture needs to know of a model.
type design struct {
	config Config       // resolved
	info   dataset.Info // of the data, with the graph that the model uses
	latent latent       // with all that the model decides; the architecture fills in the rest
}

// recipe is a network, and how it is trained.
type recipe struct {
	network  trainable
	decoding decoding
	schedule engine.Schedule
	phases   []engine.Phase // by default the network's loss alone
	draws    int            // the normal draws that a training step takes for each image
	grey     bool           // the networks draw grey images by themselves
	pairs    bool           // a training step takes a partner for each image
	layer    *causal.Layer  // says how z is laid out; if it is nil, each variable has one number
	side     int            // of the square that the networks resize images to, or 0
	// version lists what tells this recipe's stored models from others of the same model and profile.
	version []any
	// restorer must be set if the image reaches the decoder around z. Only a hardened model uses it.
	restorer *restorer
	// abridged, if set, is timed in place of a decoding that takes too long.
	abridged *abridgement
}

// chances is the number of draws that variable v takes in a counterfactual.
func (r recipe) chances(v int) int {
	if r.layer == nil {
		return 0
	}
	return r.layer.Chances(v)
}

// Profiles lists the profiles.
func Profiles() (names []Profile) {
	for _, p := range profiles {
		names = append(names, p.name)
	}
	return names
}

// Resolve checks the name and corrects its letter case. An empty name stays empty: the default depends on the data.
func (p Profile) Resolve() (Profile, error) {
	if p == "" {
		return p, nil
	}
	err := choose("profile", &p, Profiles()...)
	return p, err
}

// defaultProfile is [Photo] for images that show more than their labels, and otherwise [Quick].
func (c Config) defaultProfile() Profile {
	if c.Data == nil || c.Network != nil || c.Lipschitz != nil {
		return Quick
	}
	info := c.Data.Info()
	free := *cmp.Or(c.Free, &info.Free)
	if free > 0 && (info.Free > 0 || info.Dir != "") {
		return Photo
	}
	return Quick
}

// Defaults returns those of a resolved profile.
func (p Profile) Defaults() Defaults { return p.find().defaults }

func (p Profile) find() *profile {
	for _, known := range profiles {
		if known.name == p {
			return known
		}
	}
	return profiles[0]
}

// architecture returns the networks that c asks for, or nil if its profile has none.
func (c Config) architecture() *architecture {
	f := c.kind().family
	switch {
	case c.Network != nil:
		return usersArchitecture
	case c.Lipschitz == nil:
		return f.architecture(c.Profile.find())
	case f.bounded != nil:
		return f.bounded(c.Profile.find())
	}
	return nil
}
