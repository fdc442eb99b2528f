package params

import (
	"encoding/binary"
	"math"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/mat"
)

// Array is a tensor on the host, in row-major order.
type Array struct {
	Dims   []int
	Values []float32
}

// Zeros returns an array of the given dimensions.
func Zeros(dims ...int) Array {
	size := 1
	for _, dim := range dims {
		size *= dim
	}
	return Array{Dims: dims, Values: make([]float32, size)}
}

const wordBytes = 4

// MarshalBinary writes the rank, the dimensions and the values as 32-bit little-endian
// words. On a large network, gob's own floats would be slow and half as large again.
func (a Array) MarshalBinary() ([]byte, error) {
	data := make([]byte, 0, wordBytes*(1+len(a.Dims)+len(a.Values)))
	data = binary.LittleEndian.AppendUint32(data, uint32(len(a.Dims)))
	for _, dim := range a.Dims {
		data = binary.LittleEndian.AppendUint32(data, uint32(dim))
	}
	return binary.Append(data, binary.LittleEndian, a.Values)
}

// UnmarshalBinary undoes [Array.MarshalBinary], on bytes that the store has checked.
func (a *Array) UnmarshalBinary(data []byte) error {
	var dims []int
	for range binary.LittleEndian.Uint32(data) {
		data = data[wordBytes:]
		dims = append(dims, int(binary.LittleEndian.Uint32(data)))
	}
	*a = Zeros(dims...)
	_, err := binary.Decode(data[wordBytes:], binary.LittleEndian, a.Values)
	return err
}

// Tensor copies the array into a tensor.
func (a Array) Tensor() *tensors.Tensor {
	return tensors.FromFlatDataAndDimensions(a.Values, a.Dims...)
}

// TensorOf is [Array.Tensor] in float32 or in float64, which finite-difference tests need.
func (a Array) TensorOf(dtype dtypes.DType) *tensors.Tensor {
	if dtype == dtypes.Float64 {
		return tensors.FromFlatDataAndDimensions(a.float64s(), a.Dims...)
	}
	return a.Tensor()
}

func (a Array) float64s() []float64 {
	wide := make([]float64, len(a.Values))
	for i, value := range a.Values {
		wide[i] = float64(value)
	}
	return wide
}

// Rows returns n rows of a matrix, from first on.
func (a Array) Rows(first, n int) Array {
	columns := a.Dims[1]
	return Array{Dims: []int{n, columns}, Values: a.Values[first*columns : (first+n)*columns]}
}

// Norm is the largest singular value of a matrix, rounded up. Power iteration would only approach it from below.
func (a Array) Norm() float64 {
	const roundUp = 1 + 1e-9
	matrix := mat.NewDense(a.Dims[0], a.Dims[1], a.float64s())
	var gram mat.Dense
	if a.Dims[0] <= a.Dims[1] {
		gram.Mul(matrix, matrix.T())
	} else {
		gram.Mul(matrix.T(), matrix)
	}
	n := min(a.Dims[0], a.Dims[1])
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, gram.RawMatrix().Data), false) {
		return mat.Norm(matrix, 2) // the Frobenius norm, which is never smaller
	}
	return math.Sqrt(eigen.Values(nil)[n-1]) * roundUp
}
