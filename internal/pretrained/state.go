package pretrained

import (
	"fmt"
	"math"
	"slices"

	"cfrlab/internal/params"
)

// State is a PyTorch state dict. Like a bufio.Scanner it keeps its first error: take all
// the tensors that a network needs, and then check [State.Err].
type State struct {
	arrays map[string]params.Array
	err    error
}

// Err describes the first tensor that was missing or had the wrong shape.
func (s *State) Err() error { return s.err }

// Shape returns the dimensions of a tensor, or nil if there is none of that name.
func (s *State) Shape(name string) []int { return s.arrays[name].Dims }

// Take returns a tensor that must have the given shape. After any error the result is empty.
func (s *State) Take(name string, dims ...int) params.Array {
	array, found := s.arrays[name]
	switch {
	case s.err != nil:
	case !found:
		s.err = fmt.Errorf("it has no %s in float32", name)
	case !slices.Equal(array.Dims, dims):
		s.err = fmt.Errorf("%s has the shape %v, not %v", name, array.Dims, dims)
	default:
		return array
	}
	return params.Array{}
}

// NormedConv names a convolution without a bias, and the batch norm that follows it.
type NormedConv struct {
	Conv, Norm string  // the prefixes of their tensors' names
	Shape      []int   // of the kernel: outputs, inputs, height, width
	Epsilon    float64 // of the batch norm
}

// Fold returns the kernel and the bias of one convolution that computes both layers. With
// f = γ / √(variance + ε), they are f·kernel and β − f·mean. The bias is [1, outputs, 1, 1].
func (s *State) Fold(layer NormedConv) (kernel, bias params.Array) {
	outputs := layer.Shape[0]
	kernel = s.Take(layer.Conv+".weight", layer.Shape...)
	gamma := s.Take(layer.Norm+".weight", outputs).Values
	beta := s.Take(layer.Norm+".bias", outputs).Values
	mean := s.Take(layer.Norm+".running_mean", outputs).Values
	variance := s.Take(layer.Norm+".running_var", outputs).Values
	if s.err != nil {
		return params.Array{}, params.Array{}
	}
	bias = params.Array{Dims: []int{1, outputs, 1, 1}, Values: make([]float32, outputs)}
	filterSize := len(kernel.Values) / outputs
	for out := range outputs {
		factor := float64(gamma[out]) / math.Sqrt(float64(variance[out])+layer.Epsilon)
		bias.Values[out] = float32(float64(beta[out]) - float64(mean[out])*factor)
		filter := kernel.Values[out*filterSize:][:filterSize]
		for i, value := range filter {
			filter[i] = float32(float64(value) * factor)
		}
	}
	return kernel, bias
}

// RandomDeviation is that of the random weights of a network that is built with none, as one is to be timed.
const RandomDeviation = 0.01
