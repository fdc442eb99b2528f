package scene

// DefaultNoise leaves the noise of the effects as [New] works it out from the graph.
const DefaultNoise = 1.0
