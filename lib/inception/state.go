package inception

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/nlpodyssey/gopickle/pytorch"
	"github.com/nlpodyssey/gopickle/types"
	"github.com/nlpodyssey/safetensors"

	"cfrlab/lib/neural"
)

// readState returns the float32 tensors of a PyTorch state dict, in either of its file formats.
func readState(path string) (state map[string]neural.Array, err error) {
	defer func() {
		if cause := recover(); cause != nil { // both libraries trust their input
			state, err = nil, fmt.Errorf("%v", cause)
		}
	}()
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// A safetensors file is the length of its header, and then JSON.
	if len(data) <= 8 || data[8] != '{' {
		return readPickled(path)
	}
	file, err := safetensors.Deserialize(data)
	if err != nil {
		return nil, err
	}
	state = map[string]neural.Array{}
	for _, t := range file.Tensors() {
		if t.TensorView.DType() != safetensors.F32 {
			continue
		}
		array := neural.Array{Values: make([]float32, t.TensorView.DataLen()/4)}
		for _, dim := range t.TensorView.Shape() {
			array.Dims = append(array.Dims, int(dim))
		}
		if _, err := binary.Decode(t.TensorView.Data(), binary.LittleEndian, array.Values); err != nil {
			return nil, err
		}
		state[t.Name] = array
	}
	return state, nil
}

// readPickled runs none of the file's code, as Python's own unpickler would.
func readPickled(path string) (map[string]neural.Array, error) {
	loaded, err := pytorch.Load(path)
	if err != nil {
		return nil, err
	}
	state := map[string]neural.Array{}
	add := func(key, value any) {
		if t, ok := value.(*pytorch.Tensor); ok {
			if storage, ok := t.Source.(*pytorch.FloatStorage); ok {
				state[fmt.Sprint(key)] = neural.Array{Dims: t.Size, Values: gather(nil, storage.Data[t.StorageOffset:], t.Size, t.Stride)}
			}
		}
	}
	switch dict := loaded.(type) {
	case *types.OrderedDict:
		for key, entry := range dict.Map {
			add(key, entry.Value)
		}
	case *types.Dict:
		for _, entry := range *dict {
			add(entry.Key, entry.Value)
		}
	default:
		return nil, errors.New("it holds no state dict: save model.state_dict()")
	}
	return state, nil
}

// gather appends a strided view in row-major order.
func gather(to, from []float32, sizes, strides []int) []float32 {
	if len(sizes) == 0 {
		return append(to, from[0])
	}
	for i := range sizes[0] {
		to = gather(to, from[i*strides[0]:], sizes[1:], strides[1:])
	}
	return to
}
