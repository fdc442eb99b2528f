package pretrained

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/nlpodyssey/gopickle/pytorch"
	"github.com/nlpodyssey/gopickle/types"
	"github.com/nlpodyssey/safetensors"

	"cfrlab/internal/hub"
	"cfrlab/internal/params"
)

// gitLFSPointer starts the small text file that Git checks out in place of a large one when LFS is not installed.
const gitLFSPointer = "version https://git-lfs"

// Read returns the float32 tensors of the state dict in a .safetensors or PyTorch file.
func Read(path string) (*State, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	arrays, err := parse(path, data)
	switch {
	case err == nil:
		return &State{arrays: arrays}, nil
	case hub.IsWebPage(path):
		return nil, fmt.Errorf("%s is a web page, not weights: download the file that the page links to", path)
	case bytes.HasPrefix(data, []byte(gitLFSPointer)):
		return nil, fmt.Errorf("%s is a Git LFS pointer, not weights: run git lfs pull", path)
	}
	return nil, fmt.Errorf("%s is not a readable .safetensors or PyTorch file: %w", path, err)
}

func parse(path string, data []byte) (arrays map[string]params.Array, err error) {
	defer func() {
		if cause := recover(); cause != nil { // both libraries panic on some damaged files
			err = fmt.Errorf("%v", cause)
		}
	}()
	// A safetensors file starts with the length of its header, in 8 bytes, and then JSON.
	const lengthBytes = 8
	if len(data) > lengthBytes && data[lengthBytes] == '{' {
		return parseSafetensors(data)
	}
	return readPickled(path)
}

func parseSafetensors(data []byte) (map[string]params.Array, error) {
	const float32Bytes = 4
	file, err := safetensors.Deserialize(data)
	if err != nil {
		return nil, err
	}
	arrays := map[string]params.Array{}
	for _, named := range file.Tensors() {
		tensor := named.TensorView
		if tensor.DType() != safetensors.F32 {
			continue
		}
		array := params.Array{Values: make([]float32, tensor.DataLen()/float32Bytes)}
		for _, dim := range tensor.Shape() {
			array.Dims = append(array.Dims, int(dim))
		}
		if _, err := binary.Decode(tensor.Data(), binary.LittleEndian, array.Values); err != nil {
			return nil, err
		}
		arrays[named.Name] = array
	}
	return arrays, nil
}

// readPickled reads a file of torch.save. Unlike Python's unpickler, it runs no code that the file names.
func readPickled(path string) (map[string]params.Array, error) {
	loaded, err := pytorch.Load(path)
	if err != nil {
		return nil, err
	}
	arrays := map[string]params.Array{}
	add := func(key, value any) {
		tensor, isTensor := value.(*pytorch.Tensor)
		if !isTensor {
			return
		}
		if storage, isFloat := tensor.Source.(*pytorch.FloatStorage); isFloat {
			values := appendStrided(nil, storage.Data[tensor.StorageOffset:], tensor.Size, tensor.Stride)
			arrays[fmt.Sprint(key)] = params.Array{Dims: tensor.Size, Values: values}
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
	return arrays, nil
}

// appendStrided appends the values of a strided view in row-major order.
func appendStrided(to, from []float32, sizes, strides []int) []float32 {
	if len(sizes) == 0 {
		return append(to, from[0])
	}
	for i := range sizes[0] {
		to = appendStrided(to, from[i*strides[0]:], sizes[1:], strides[1:])
	}
	return to
}
