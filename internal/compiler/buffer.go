package compiler

import (
	"errors"
	"reflect"
	"sync"
	"unsafe"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"

	"cfrlab/internal/vector"
)

// All arrays here are slices of float32, whatever they hold. Their lengths are whole blocks,
// so that a pointwise loop needs no special case for its end.

// wordsFor is the length of an array that holds a number of bytes.
func wordsFor(bytes int) int { return roundUp(ceilDiv(bytes, 4), vector.Block) }

func ceilDiv(n, by int) int { return (n + by - 1) / by }
func roundUp(n, to int) int { return ceilDiv(n, to) * to }

// as reads an array as one of another type.
func as[T any](words []float32) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words)/int(unsafe.Sizeof(element)))
}

// flatOf returns an array as the slice that GoMLX expects for a shape, such as a []int32.
func flatOf(words []float32, shape shapes.Shape) any {
	if len(words) == 0 {
		return dtypes.MakeAnySlice(shape.DType, 0)
	}
	return dtypes.UnsafeAnySliceFromBytes(unsafe.Pointer(&words[0]), shape.DType, shape.Size())
}

// spareArrays maps a length to a pool of the arrays that freed buffers have left. Each step of training
// returns all the weights anew, and fresh memory for them would take longer than their update.
var spareArrays sync.Map

func sparesOf(length int) *sync.Pool {
	pool, found := spareArrays.Load(length)
	if !found {
		pool, _ = spareArrays.LoadOrStore(length, &sync.Pool{New: func() any { return new(make([]float32, length)) }})
	}
	return pool.(*sync.Pool)
}

// buffer is a [compute.Buffer].
type buffer struct {
	backend *Backend
	shape   shapes.Shape
	words   *[]float32 // nil once it is freed
}

var errFreed = errors.New("the buffer has been freed")

// newBuffer returns a buffer that may hold old numbers.
func (b *Backend) newBuffer(shape shapes.Shape) *buffer {
	words := sparesOf(wordsFor(int(shape.ByteSize()))).Get().(*[]float32)
	return &buffer{backend: b, shape: shape, words: words}
}

// NewSharedBuffer implements [compute.Backend].
func (b *Backend) NewSharedBuffer(_ compute.DeviceNum, shape shapes.Shape) (compute.Buffer, any, error) {
	made := b.newBuffer(shape)
	clear(*made.words)
	return made, flatOf(*made.words, shape), nil
}

// BufferFromFlatData implements [compute.Backend].
func (b *Backend) BufferFromFlatData(_ compute.DeviceNum, flat any, shape shapes.Shape) (compute.Buffer, error) {
	made := b.newBuffer(shape)
	copyFlat(flatOf(*made.words, shape), flat)
	return made, nil
}

func copyFlat(to, from any) { reflect.Copy(reflect.ValueOf(to), reflect.ValueOf(from)) }

func (b *buffer) Backend() compute.Backend              { return b.backend }
func (b *buffer) Shape() (shapes.Shape, error)          { return b.shape, nil }
func (b *buffer) DeviceNum() (compute.DeviceNum, error) { return 0, nil }

func (b *buffer) CopyToDevice(compute.DeviceNum) (compute.Buffer, error) {
	return nil, compute.ErrNotImplemented // there is one device
}

// moved returns a new buffer with the memory of b, which is then freed.
func (b *buffer) moved(shape shapes.Shape) *buffer {
	heir := &buffer{backend: b.backend, shape: shape, words: b.words}
	b.words = nil
	return heir
}

func (b *buffer) Finalize() error {
	if b.words != nil {
		sparesOf(len(*b.words)).Put(b.words)
		b.words = nil
	}
	return nil
}

func (b *buffer) Data() (any, error) {
	if b.words == nil {
		return nil, errFreed
	}
	return flatOf(*b.words, b.shape), nil
}

func (b *buffer) ToFlatData(flat any) error {
	data, err := b.Data()
	if err == nil {
		copyFlat(flat, data)
	}
	return err
}
