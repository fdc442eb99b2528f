package main

import (
	"fmt"
	"math"
	"runtime"
	"syscall"
	"time"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
)

// time prints the processor time of a batch through cfrlab, ONNX Runtime and PyTorch.
func (b outsideBench) time() {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	fmt.Printf("\n| %d images | one intervention | five | a gradient |\n|---|---|---|---|\n", engine.BatchSize)
	for _, on := range []backend.Name{backend.Go, backend.CPU} {
		one, five, gradient := b.timeOurs(on)
		fmt.Printf("| cfrlab, `%s` backend | %s | %s | %s |\n", on, duration(one), duration(five), duration(gradient))
	}
	peers := b.peer("speed")
	of := func(name string) string { return duration(peers[name]) }
	fmt.Printf("| ONNX Runtime | %s | %s | |\n", of("ONNX Runtime one"), of("ONNX Runtime five"))
	fmt.Printf("| PyTorch | %s | %s | %s |\n", of("PyTorch one"), of("PyTorch five"), of("PyTorch gradient"))
}

func (b outsideBench) timeOurs(on backend.Name) (one, five, gradient float64) {
	m, info := b.open(on), data.Info()
	batch := engine.Pack(b.batch(), engine.BatchSize, info.W, info.H)
	dos := []dataset.Do{nil}
	for _, name := range info.Names() {
		dos = append(dos, dataset.Do{name: 0})
	}
	generate := func(dos []dataset.Do) {
		must(0, m.Generate(ctx, batch, engine.BatchSize, dos, func(int, *tensors.Tensor) error { return nil }))
	}
	c := must(m.Computation())
	set, value, err := c.DoInputs(engine.BatchSize, nil)
	must(0, err)
	slope := engine.NewFunction(on, c.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		images := engine.Unit(in[0])
		drawn := c.Build(s, images, causal.Do{Set: in[1], Value: in[2]})
		return autodiff.Gradient(graph.ReduceAllSum(graph.Square(drawn)), images)[0]
	})
	one = processorSeconds(func() { generate(dos[1:2]) })
	five = processorSeconds(func() { generate(dos) })
	gradient = processorSeconds(func() { engine.Free(must(slope.Call(ctx, batch, set, value))) })
	return one, five, gradient
}

// processorSeconds is the least processor time of five runs, after one to warm up. peers/outside.py does the same.
func processorSeconds(work func()) float64 {
	const runs = 5
	used := func() time.Duration {
		var usage syscall.Rusage
		must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	work()
	least := math.Inf(1)
	for range runs {
		start := used()
		work()
		least = min(least, (used() - start).Seconds())
	}
	return least
}
