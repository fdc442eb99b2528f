package features

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strconv"

	"github.com/gomlx/compute/dtypes/float16"
	"github.com/gomlx/gomlx/core/tensors/numpy"
)

var npyShape, npyNumber = regexp.MustCompile(`'shape'\s*:\s*\(([^)]*)\)`), regexp.MustCompile(`\d+`)

// ReadNPY reads a matrix of N × d features that NumPy saved.
func ReadNPY(path string) (rows [][]float64, err error) {
	defer func() {
		if cause := recover(); cause != nil { // GoMLX panics on an impossible shape
			rows, err = nil, fmt.Errorf("%s is not a readable .npy file: %v", path, cause)
		}
	}()
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// GoMLX allocates whatever the header claims.
	if shape := npyShape.FindSubmatch(data[:min(len(data), 1<<16)]); shape != nil {
		count := 1.0
		for _, digits := range npyNumber.FindAll(shape[1], -1) {
			dim, _ := strconv.ParseFloat(string(digits), 64)
			count *= dim
		}
		if count > float64(len(data)) {
			return nil, fmt.Errorf("%s is cut short: it is too small for its shape (%s)", path, shape[1])
		}
	}
	matrix, err := numpy.FromNpyReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s is not a readable .npy file: %w", path, err)
	}
	dims, dtype := matrix.Shape().Dimensions, matrix.DType()
	if len(dims) != 2 || !dtype.IsFloat() && !dtype.IsInt() {
		return nil, fmt.Errorf("%s holds %v of shape %v: features must be a matrix of real numbers, a row per image", path, dtype, dims)
	}
	values := make([]float64, matrix.Size())
	err = matrix.ConstFlatData(func(flat any) {
		all := reflect.ValueOf(flat)
		halves, _ := flat.([]float16.Float16)
		for i := range values {
			switch v := all.Index(i); {
			case halves != nil:
				values[i] = float64(halves[i].Float32())
			case v.CanFloat():
				values[i] = v.Float()
			case v.CanInt():
				values[i] = float64(v.Int())
			default:
				values[i] = float64(v.Uint())
			}
		}
	})
	for i := range dims[0] {
		rows = append(rows, values[i*dims[1]:][:dims[1]])
	}
	return rows, err
}
