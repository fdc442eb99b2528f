package program

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/internal/npy"
	"cfrlab/internal/pixels"
	"cfrlab/lib/models"
	"cfrlab/lib/progress"
)

// answerReader reads and checks the answers of one model.
type answerReader struct {
	name string // the model's
	// usesAllLevels says that the model has drawn a byte above 1. From then on a nearly black answer is believed.
	usesAllLevels atomic.Bool
	warnOfBlack   sync.Once
}

// read hands the images under each do to use. It holds those of one do at a time.
// What is wrong with the answer is passed through blame, and the errors of use are not.
func (a *answerReader) read(
	ctx context.Context, path string, r request, blame func(error) error, use models.Use,
) error {
	array, err := npy.Open(ctx, path)
	if err != nil {
		return blame(err)
	}
	defer array.Close()
	if err := checkLayout(array.Type, array.Shape, r); err != nil {
		return blame(err)
	}
	dtype, fill := dtypes.Uint8, a.fillBytes
	if array.Type.Kind == npy.Float {
		dtype, fill = dtypes.Float32, fillFloats
	}
	drawn := tensors.FromShape(shapes.Make(dtype, r.rows, r.height, r.width, channels))
	defer engine.Free(drawn)
	for k := range r.Do {
		if err := fill(ctx, drawn, array, k); err != nil {
			return blame(err)
		}
		if err := use(k, drawn); err != nil {
			return err
		}
	}
	return nil
}

// checkLayout refuses an answer of the wrong type or shape, and names the usual slips.
func checkLayout(valueType npy.Type, shape []int, r request) error {
	want := r.answerShape()
	if !slices.Equal(shape, want) {
		return fmt.Errorf("its answer has the shape %s, and must have %s, which is (len(do), n, height, width, 3)%s",
			npy.Tuple(shape), npy.Tuple(want), shapeAdvice(shape, r))
	}
	isBytes := valueType.Kind == npy.Unsigned && valueType.Size == 1
	if !isBytes && valueType.Kind != npy.Float {
		return fmt.Errorf("its answer is %s, and must be uint8 from 0 to 255 or floats from 0 to 1: "+
			"convert it with astype", valueType)
	}
	return nil
}

func shapeAdvice(shape []int, r request) string {
	is := func(sizes ...int) bool { return slices.Equal(shape, sizes) }
	dos := len(r.Do)
	switch {
	case len(shape) >= 4 && shape[len(shape)-3] == channels && shape[len(shape)-1] != channels:
		return ": its channels come first, so move them last, as np.moveaxis(out, -3, -1) does"
	case is(r.n, r.height, r.width, channels), is(dos*r.n, r.height, r.width, channels):
		return ": the axis of do is missing, so join the results of the dos with np.stack"
	case is(r.n, dos, r.height, r.width, channels):
		return ": its first two axes are swapped"
	case is(dos, r.n, r.height, r.width), is(dos, r.n, r.height, r.width, 1):
		return ": repeat a grey image in three channels"
	case is(dos, r.n, r.width, r.height, channels):
		return ": its height and width are swapped"
	case len(shape) == 5 && is(dos, r.n, shape[2], shape[3], channels):
		return fmt.Sprintf(": its images are of another size, so resize them to %d×%d", r.width, r.height)
	}
	return ""
}

// readRow copies the images under do number k to the start of a tensor, and passes them to check.
func readRow[T uint8 | float32](drawn *tensors.Tensor, array *npy.Array, k int, check func([]T) error) error {
	var readErr error
	err := tensors.MutableFlatData(drawn, func(flat []T) {
		values := flat[:array.RowSize()]
		if readErr = npy.ReadRows(array, k, values); readErr == nil {
			readErr = check(values)
		}
	})
	return errors.Join(err, readErr)
}

// fillBytes also catches floats from 0 to 1 that were cast to bytes without being scaled.
func (a *answerReader) fillBytes(ctx context.Context, drawn *tensors.Tensor, array *npy.Array, k int) error {
	const advice = "multiply floats by 255 before converting them to uint8, or save the floats"
	return readRow(drawn, array, k, func(levels []uint8) error {
		if a.usesAllLevels.Load() {
			return nil
		}
		switch slices.Max(levels) {
		case 0: // a model may well draw nothing, and its quality card then says so
			a.warnOfBlack.Do(func() {
				progress.Notice(ctx, "%s drew only black: if it should not, %s", a.name, advice)
			})
		case 1:
			return errors.New("its answer is uint8, but holds only 0 and 1: " + advice)
		default:
			a.usesAllLevels.Store(true)
		}
		return nil
	})
}

func fillFloats(_ context.Context, drawn *tensors.Tensor, array *npy.Array, k int) error {
	return readRow(drawn, array, k, pixels.Clip)
}
