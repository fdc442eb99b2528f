package neural

import (
	"maps"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
)

// Array is a tensor on the host, in row-major order.
type Array struct {
	Dims   []int
	Values []float32
}

func (a Array) tensor(dtype dtypes.DType) *tensors.Tensor {
	if dtype == dtypes.Float64 { // for finite differences
		wide := make([]float64, len(a.Values))
		for i, v := range a.Values {
			wide[i] = float64(v)
		}
		return tensors.FromFlatDataAndDimensions(wide, a.Dims...)
	}
	return a.Tensor()
}

// Tensor copies the array into a tensor.
func (a Array) Tensor() *tensors.Tensor {
	return tensors.FromFlatDataAndDimensions(a.Values, a.Dims...)
}

// Weights holds a network's variables by path.
type Weights map[string]Array

// Count is the number of values in all of them.
func (w Weights) Count() int {
	count := 0
	for _, a := range w {
		count += len(a.Values)
	}
	return count
}

func (w Weights) store() *model.Store {
	store := model.NewStore()
	for _, path := range slices.Sorted(maps.Keys(w)) {
		store.VariableWithValue(path, w[path].Tensor())
	}
	return store
}

// In returns the weight at a path below the network's scope, which is empty if there is none.
func (w Weights) In(path string) Array { return w[model.JoinPath("/", scopeName, path)] }
