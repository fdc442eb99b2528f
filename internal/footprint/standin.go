package footprint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/gomlx/compute"

	"cfrlab/internal/device"
	"cfrlab/internal/store"
	"cfrlab/internal/xlaplugin"
	"cfrlab/lib/backend"
)

// standIn is a device that compiles each program for a card, and then runs a stub of it on the CPU.
// So the code that trains and measures runs as it would on the card, and computes nothing.
type standIn struct {
	name     backend.Name
	backend  compute.Backend
	compiler xlaplugin.Compiler
	identity string // of the compiler and the card

	mu       sync.Mutex
	compiled []xlaplugin.Memory
	failures []error
}

func newStandIn(ctx context.Context, card Card, tf32 bool) (*standIn, error) {
	cudaPlugin, identity, err := device.LoadCUDA(ctx)
	if err != nil {
		return nil, err
	}
	s := &standIn{identity: "memory " + identity + card.target}
	if s.compiler, err = cudaPlugin.CompilerFor(card.target); err != nil {
		return nil, err
	}
	cpuPlugin, err := device.LoadCPU(ctx)
	if err != nil {
		return nil, err
	}
	s.backend, err = xlaplugin.Device{
		Plugin: cpuPlugin, CUDA: true, Options: fmt.Sprint("tf32=", tf32),
		Edit: func(program, options []byte) []byte {
			s.compile(ctx, device.InPrecision(program, tf32), options)
			return stub(program)
		},
	}.Open()
	if err != nil {
		return nil, err
	}
	s.name = backend.Name(device.Offer("as for the "+card.Name, s.backend))
	return s, nil
}

func (s *standIn) compile(ctx context.Context, program, options []byte) {
	memory, err := store.Get(ctx, xlaplugin.Key(s.identity, program, options), func() (xlaplugin.Memory, error) {
		return s.compiler.Compile(program, options)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.compiled = append(s.compiled, memory)
	s.failures = append(s.failures, err)
}

// take returns the needs of the programs that have been compiled since it was last called.
func (s *standIn) take() ([]xlaplugin.Memory, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	compiled, err := s.compiled, errors.Join(s.failures...)
	s.compiled = nil
	s.failures = nil
	return compiled, err
}

var (
	// signature matches the first line of a program's main function. Its group is the types of the results.
	signature = regexp.MustCompile(`func\.func @main\(.*\) -> (.*) \{\n`)
	// tensorType matches such as tensor<50x96xf32>. Its group is the type of an element.
	tensorType = regexp.MustCompile(`tensor<(?:\d+x)*(\w+)>`)
)

// stub returns a program with the same inputs and outputs, whose outputs are all ones.
func stub(program []byte) []byte {
	head := signature.FindSubmatch(program)
	if head == nil {
		return program
	}
	var text bytes.Buffer
	fmt.Fprint(&text, "module @stub {\n", string(head[0]))
	var results, types []string
	for i, match := range tensorType.FindAllStringSubmatch(string(head[1]), -1) {
		whole, element := match[0], match[1]
		fmt.Fprintf(&text, "%%flag%d = stablehlo.constant dense<true> : tensor<i1>\n", i)
		fmt.Fprintf(&text, "%%one%[1]d = stablehlo.convert %%flag%[1]d : (tensor<i1>) -> tensor<%s>\n", i, element)
		fmt.Fprintf(&text, "%%ones%[1]d = stablehlo.broadcast_in_dim %%one%[1]d, dims = [] : (tensor<%s>) -> %s\n",
			i, element, whole)
		results = append(results, fmt.Sprintf("%%ones%d", i))
		types = append(types, whole)
	}
	fmt.Fprintf(&text, "stablehlo.return %s : %s\n}\n}\n", strings.Join(results, ", "), strings.Join(types, ", "))
	return text.Bytes()
}
