package neural

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
)

// Array is a tensor on the host, in row-major order.
type Array struct {
	Dims   []int
	Values []float32
}

func newArray(dims ...int) Array {
	size := 1
	for _, dim := range dims {
		size *= dim
	}
	return Array{dims, make([]float32, size)}
}

// MarshalBinary writes the rank, the dimensions and the values as 32-bit little-endian
// words. On a large network, gob's own floats would be slow and half as large again.
func (a Array) MarshalBinary() ([]byte, error) {
	data := binary.LittleEndian.AppendUint32(make([]byte, 0, 4*(1+len(a.Dims)+len(a.Values))), uint32(len(a.Dims)))
	for _, dim := range a.Dims {
		data = binary.LittleEndian.AppendUint32(data, uint32(dim))
	}
	return binary.Append(data, binary.LittleEndian, a.Values)
}

// UnmarshalBinary undoes [Array.MarshalBinary], on bytes that the store has checked.
func (a *Array) UnmarshalBinary(data []byte) error {
	var dims []int
	for i := range binary.LittleEndian.Uint32(data) {
		dims = append(dims, int(binary.LittleEndian.Uint32(data[4+4*i:])))
	}
	*a = newArray(dims...)
	_, err := binary.Decode(data[4+4*len(dims):], binary.LittleEndian, a.Values)
	return err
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

// statePrefix marks the variables that are not trained, such as running averages.
const statePrefix = "running_"

// Count is the number of trained values under a scope of the network, or under all if scope is "".
func (w Weights) Count(scope string) int {
	count := 0
	for path, a := range w {
		if strings.HasPrefix(path, model.JoinPath("/", scopeName, scope)+"/") && !strings.Contains(path, "/"+statePrefix) {
			count += len(a.Values)
		}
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

// Put sets the weight at a path below the network's scope.
func (w Weights) Put(path string, a Array) { w[model.JoinPath("/", scopeName, path)] = a }

// In returns the weight at a path below the network's scope, which is empty if there is none.
func (w Weights) In(path string) Array { return w[model.JoinPath("/", scopeName, path)] }
