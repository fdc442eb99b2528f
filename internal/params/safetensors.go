package params

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"
)

// Safetensors encodes the weights as a .safetensors file of float32 tensors. A tensor's name is its path
// without the first slash, such as "network/encoder/mean/bias".
func Safetensors(w Weights) ([]byte, error) {
	views := map[string]view{}
	for path, array := range w {
		views[strings.TrimPrefix(path, "/")] = view{array}
	}
	return safetensors.Serialize(views, nil)
}

// view presents an array to the safetensors package, whose own view refuses a scalar.
type view struct{ array Array }

func (v view) DType() safetensors.DType { return safetensors.F32 }
func (v view) DataLen() uint64          { return uint64(wordBytes * len(v.array.Values)) }

func (v view) Shape() []uint64 {
	shape := make([]uint64, len(v.array.Dims))
	for axis, dim := range v.array.Dims {
		shape[axis] = uint64(dim)
	}
	return shape
}

func (v view) Data() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, v.array.Values) // it fails only on a type of no fixed size
	return data
}

// FromSafetensors undoes [Safetensors].
func FromSafetensors(content []byte) (Weights, error) {
	file, err := safetensors.Deserialize(content)
	if err != nil {
		return nil, err
	}
	w := Weights{}
	for _, tensor := range file.Tensors() {
		view := tensor.TensorView
		if view.DType() != safetensors.F32 {
			return nil, fmt.Errorf("%s is %v, and weights must be F32", tensor.Name, view.DType())
		}
		var dims []int
		for _, dim := range view.Shape() {
			dims = append(dims, int(dim))
		}
		array := Zeros(dims...)
		if _, err := binary.Decode(view.Data(), binary.LittleEndian, array.Values); err != nil {
			return nil, fmt.Errorf("%s: %w", tensor.Name, err)
		}
		if slices.ContainsFunc(array.Values, notFinite) {
			return nil, fmt.Errorf("%s has values that are not finite", tensor.Name)
		}
		w["/"+tensor.Name] = array
	}
	return w, nil
}

func notFinite(value float32) bool { return !(math.Abs(float64(value)) <= math.MaxFloat32) }
