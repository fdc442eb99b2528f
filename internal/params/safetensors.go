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
	views := map[string]safetensors.TensorView{}
	for path, array := range w {
		data, err := binary.Append(nil, binary.LittleEndian, array.Values)
		if err != nil {
			return nil, err
		}
		shape := make([]uint64, len(array.Dims))
		for axis, dim := range array.Dims {
			shape[axis] = uint64(dim)
		}
		view, err := safetensors.NewTensorView(safetensors.F32, shape, data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		views[strings.TrimPrefix(path, "/")] = view
	}
	return safetensors.Serialize(views, nil)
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
