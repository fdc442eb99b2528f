package engine_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/lib/backend"
	"cfrlab/lib/neural"
)

// owner holds a function that refers back to it, as a model does.
type owner struct {
	function *engine.Function
	width    int
}

// callOnce runs a function, drops it, and returns a pointer that is nil once its graph is freed.
func callOnce(t *testing.T) (built weak.Pointer[graph.Graph]) {
	trained := testkit.Must(engine.Train(t.Context(), regression(backend.Go)))
	o := &owner{width: 1}
	o.function = engine.NewFunction(backend.Go, trained.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		built = weak.Make(in[0].Graph())
		return neural.Output(s, in[0], o.width)
	})
	testkit.Must(o.function.Rows(t.Context(), 1, tensors.FromValue([][]float32{{1}})))
	runtime.GC()
	if built.Value() == nil {
		t.Fatal("the graph was freed while its function was in use")
	}
	runtime.KeepAlive(o)
	return built
}

func TestAFunctionThatIsDroppedIsFreed(t *testing.T) {
	built := callOnce(t)
	for range 1000 {
		runtime.GC()
		runtime.Gosched() // cleanups run on a goroutine of their own
		if built.Value() == nil {
			return
		}
	}
	t.Fatal("the graph is still in memory")
}
