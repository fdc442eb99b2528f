package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/params"
)

// plainBackend builds the graphs that are only looked at. GoMLX fits a graph to its backend,
// and this one is the same on every CPU.
var plainBackend = sync.OnceValues(func() (compute.Backend, error) { return gobackend.New("no_probe") })

// Digest identifies a computation by the graph that build makes: its operations, its constants and its initial
// weights. The same code gives the same digest in any program, and a changed width or constant gives another.
// Nothing is compiled or run.
func Digest(build func(s *model.Scope, g *graph.Graph) []*graph.Node) (digest string, err error) {
	defer recoverAs(&err)
	device, err := plainBackend()
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	g := graph.NewGraph(recordingBackend{Backend: device, constants: sum}, "digest")
	defer g.Finalize()
	variables := model.NewStore()
	defer variables.Finalize()

	for _, output := range build(variables.RootScope().At(params.Scope), g) {
		fmt.Fprintln(sum, "output", output.Id())
	}
	for _, node := range g.Nodes() {
		fmt.Fprintln(sum, node)
	}
	byPath := func(a, b *model.Variable) int { return strings.Compare(a.Path(), b.Path()) }
	for _, v := range slices.SortedFunc(variables.IterVariables(), byPath) {
		// GoMLX's own layers leave a variable without a value until the first run.
		if value, err := v.Value(); err == nil && value != nil {
			addTensor(sum, value)
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

func addTensor(sum hash.Hash, t *tensors.Tensor) {
	_ = t.ConstBytes(func(data []byte) { sum.Write(data) }) // it fails only on a freed tensor
}

// A GoMLX graph keeps only its small constants, and hands the others straight to the backend.
// These three wrappers see every constant on its way there.
type (
	recordingBackend struct {
		compute.Backend
		constants hash.Hash
	}
	recordingBuilder struct {
		compute.Builder
		constants hash.Hash
	}
	recordingFunction struct {
		compute.Function
		constants hash.Hash
	}
)

func (b recordingBackend) Builder(name string) compute.Builder {
	return recordingBuilder{Builder: b.Backend.Builder(name), constants: b.constants}
}

func (b recordingBuilder) Main() compute.Function {
	return recordingFunction{Function: b.Builder.Main(), constants: b.constants}
}

func (f recordingFunction) Constant(flat any, dims ...int) (compute.Value, error) {
	fmt.Fprintln(f.constants, dims, flat)
	return f.Function.Constant(flat, dims...)
}
