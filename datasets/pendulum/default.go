package pendulum

// Default is the set with [DefaultNoise].
func Default() *Set { return withValidNoise(DefaultNoise) }

// Published is the set as Yang et al. (2021) published it: the shadows have no noise of their own.
func Published() *Set { return withValidNoise(0) }

// withValidNoise is [New] for a noise that it accepts.
func withValidNoise(noise float64) *Set {
	s, err := New(noise)
	if err != nil {
		panic(err)
	}
	return s
}
