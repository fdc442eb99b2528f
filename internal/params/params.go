// Package params holds the weights of a network on the host, where they can be stored and inspected.
// Start with [Weights].
package params

import (
	"maps"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/ml/model"
)

// Names in a GoMLX store that the layers and the training loop agree on.
const (
	// Scope holds a network's own weights. The optimiser is given this scope and not the root, where it
	// would also train variables that are not weights.
	Scope = "network"
	// StatePrefix starts the name of a variable that is not trained, such as a running average.
	StatePrefix = "running_"
	// Seed is the parameter that holds the seed of the initial weights.
	Seed = "cfrlab_seed"
	// Background is the variable that holds the median level of the training images.
	Background = "/background"
)

// Weights holds a network's variables by their full paths, such as "/network/encoder/mean/bias".
// Its methods take paths below [Scope], such as "encoder/mean/bias".
type Weights map[string]Array

func fullPath(path string) string { return model.JoinPath("/", Scope, path) }

// In returns the weight at a path. It is empty if there is none.
func (w Weights) In(path string) Array { return w[fullPath(path)] }

// Put sets the weight at a path.
func (w Weights) Put(path string, a Array) { w[fullPath(path)] = a }

// At returns the weights under a scope, with paths that start there. It mirrors [model.Scope.At].
func (w Weights) At(scope string) Weights {
	prefix := fullPath(scope) + "/"
	inside := Weights{}
	for path, array := range w {
		if rest, found := strings.CutPrefix(path, prefix); found {
			inside.Put(rest, array)
		}
	}
	return inside
}

// Count is the number of trained values under a scope, or in the whole network if scope is "".
func (w Weights) Count(scope string) int {
	count := 0
	for path, array := range w.At(scope) {
		if !strings.Contains(path, "/"+StatePrefix) {
			count += len(array.Values)
		}
	}
	return count
}

// Norm is the Lipschitz constant of the linear layer under a scope: the largest singular value of its matrix.
func (w Weights) Norm(scope string) float64 { return w.In(scope + "/weights").Norm() }

// Store copies the weights into a new GoMLX store.
func (w Weights) Store() *model.Store {
	store := model.NewStore()
	for _, path := range slices.Sorted(maps.Keys(w)) {
		store.VariableWithValue(path, w[path].Tensor())
	}
	return store
}
