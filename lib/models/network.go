package models

import (
	"fmt"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

// Network is the definition of a model, as GoMLX graphs whose weights live in s.
// Images are [batch, H, W, 3], from 0 to 1.
type Network interface {
	// Encode abducts the noise η of each image. It draws nothing at random.
	Encode(s *model.Scope, images *graph.Node) *graph.Node
	// Intervene returns the latent z of that noise under do: [batch, width], with
	// first a number for each variable, in the data set's order. A category's is the position of its value.
	Intervene(s *model.Scope, noise *graph.Node, do causal.Do) *graph.Node
	// Decode draws the images of z.
	Decode(s *model.Scope, z *graph.Node) *graph.Node
	// Loss is what training minimises. It may take up to 1,000 draws an image.
	Loss(s *model.Scope, batch neural.Batch) []neural.Term
}

// Sampler is a [Network] that samples η before its causal layer, as the margin theorem assumes.
type Sampler interface {
	Network
	// Deviation is the standard deviation of each number of η, about the mean that Encode gives.
	Deviation(s *model.Scope, images *graph.Node) *graph.Node
}

// Mechanisms is a [Network] that can show its structural equations.
type Mechanisms interface {
	// Predict gives every variable from the given values of its parents, with no
	// noise. Both are [batch, variables], in normalised units, but in the result a category has a column for
	// the probability of each of its values.
	Predict(s *model.Scope, values *graph.Node) *graph.Node
}

// trainable is a [Network] without Decode, whose place a recipe's [decoding] takes.
type trainable interface {
	Encode(s *model.Scope, images *graph.Node) *graph.Node
	Intervene(s *model.Scope, noise *graph.Node, do causal.Do) *graph.Node
	Loss(s *model.Scope, batch neural.Batch) []neural.Term
}

// usersDraws is the most normal draws that a user's loss may take for an image.
const usersDraws = 1000

// usersArchitecture trains Config.Network on the quick profile's schedule.
var usersArchitecture = &architecture{recipe: func(d design) recipe {
	network := d.config.Network(d.info)
	return recipe{network: network, decoding: onePass{network}, schedule: quickSchedule, draws: usersDraws}
}}

// digest identifies a user's network by all the graphs that it builds, with their constants.
// Neither its name nor its program would do: a closure can capture a parameter, and a restart rebuilds the program.
func digest(r recipe, info dataset.Info) (string, error) {
	network, ok := r.network.(Network)
	if !ok {
		return "", fmt.Errorf("the function in Config.Network returned nil")
	}
	return engine.Digest(func(s *model.Scope, g *graph.Graph) []*graph.Node {
		input := func(name string, dims ...int) *graph.Node {
			return graph.Parameter(g, name, shapes.Make(dtypes.Float32, dims...))
		}
		rows, variables := r.schedule.Batch, len(info.Variables)
		images := input("images", rows, info.H, info.W, 3)
		labels := input("labels", rows, variables)
		batch := neural.NewBatch(images, labels, input("draws", rows, usersDraws), input("step"))
		do := causal.Do{Set: input("set", rows, variables), Value: labels}

		var outputs []*graph.Node
		s.SetTraining(g, true)
		for _, term := range network.Loss(s, batch) {
			outputs = append(outputs, term.Value)
		}
		s.SetTraining(g, false)
		z := network.Intervene(s, network.Encode(s, images), do)
		outputs = append(outputs, z, network.Decode(s, z))
		if sampler, ok := network.(Sampler); ok {
			outputs = append(outputs, sampler.Deviation(s, images))
		}
		if mechanisms, ok := network.(Mechanisms); ok {
			outputs = append(outputs, mechanisms.Predict(s, labels))
		}
		return outputs
	})
}
