package program

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/internal/npy"
	"cfrlab/lib/dataset"
)

// channels is the size of an image's last axis: red, green and blue.
const channels = 3

// request is one line of a program's stdin.
type request struct {
	Images string           `json:"images"`
	Out    string           `json:"out"`
	Do     []map[string]any `json:"do"`

	n, height, width int
	rows             int // of the batch, which may have spare ones after the n images
}

// newRequest returns a request whose paths are still to be filled in.
func newRequest(data dataset.Info, batch *tensors.Tensor, n int, dos []dataset.Do) (request, error) {
	shape := batch.Shape()
	r := request{n: n, rows: shape.Dim(0), height: shape.Dim(1), width: shape.Dim(2), Do: []map[string]any{}}
	for _, do := range dos {
		resolved, err := do.Resolve(data)
		if err != nil {
			return r, err
		}
		values := map[string]any{}
		for v, c := range resolved {
			variable := data.Variables[v]
			if values[variable.Name], err = label(variable, c); err != nil {
				return r, err
			}
		}
		r.Do = append(r.Do, values)
	}
	return r, nil
}

func (r request) line() ([]byte, error) {
	line, err := json.Marshal(r)
	return append(line, '\n'), err
}

// answerShape is the shape that the answer must have.
func (r request) answerShape() []int { return []int{len(r.Do), r.n, r.height, r.width, channels} }

// inputValues is the number of values in the images, and so in the answer to each do.
func (r request) inputValues() int { return r.n * r.height * r.width * channels }

// label converts c to what the table of labels would hold, which for a category is its word. A user's model knows only
// the two values of a binary variable, so it gets the nearer one: the default c of 0.8 stands for the value at 1.
func label(v dataset.Variable, c float64) (any, error) {
	hasWords := len(v.Words) > 0
	switch {
	case v.IsCategory():
		return v.Text(c), nil
	case !v.Binary:
		return rawWithoutNoise(v, c), nil
	case c == 0:
		return nil, fmt.Errorf("%s is binary, and c = 0 is neither of its values: set it to -1 or 1", v.Name)
	case hasWords && c < 0:
		return v.Words[0], nil
	case hasWords:
		return v.Words[1], nil
	}
	return rawWithoutNoise(v, math.Copysign(1, c)), nil
}

// rawWithoutNoise is centre + c × scale, such as 12.5 where floats give 12.500000000000002.
// The noise follows the larger of the two terms, so the digits are counted from that.
func rawWithoutNoise(v dataset.Variable, c float64) float64 {
	const digits = 14
	larger := max(math.Abs(v.Centre), math.Abs(c*v.Scale))
	if larger == 0 {
		return 0
	}
	decimals := max(0, digits-int(math.Ceil(math.Log10(larger))))
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v.Raw(c), 'f', decimals, 64), 64)
	if rounded == 0 {
		return 0 // and not -0
	}
	return rounded
}

// writeImages writes the first n images of a batch as a .npy array of bytes.
func writeImages(to io.Writer, batch *tensors.Tensor, n int) error {
	rows, height, width := batch.Shape().Dim(0), batch.Shape().Dim(1), batch.Shape().Dim(2)
	if batch.DType() != dtypes.Uint8 {
		images, err := engine.Unpack(batch, n)
		if err != nil {
			return err
		}
		batch = engine.Pack(images, rows, width, height)
		defer engine.Free(batch)
	}
	var writeErr error
	err := batch.ConstBytes(func(pixels []byte) {
		writeErr = npy.Write(to, pixels[:n*height*width*channels], n, height, width, channels)
	})
	return errors.Join(err, writeErr)
}

func saveImages(path string, batch *tensors.Tensor, n int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	err = writeImages(file, batch, n)
	return errors.Join(err, file.Close())
}
