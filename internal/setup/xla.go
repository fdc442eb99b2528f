package setup

import (
	"context"
	_ "embed"
	"errors"
	"runtime"
)

var (
	//go:embed pins/xla-cpu.txt
	cpuPins string
	//go:embed pins/xla-cuda.txt
	cudaPins string
)

// HasXLA says whether XLA's plugins can be installed on this system. Only Linux has releases with checksums.
const HasXLA = runtime.GOOS == "linux"

// XLACPU is XLA's PJRT plugin for CPUs.
var XLACPU = Part{
	Name: "xla-cpu", Title: "the XLA CPU plugin", Pin: cpuPins,
	Files:   []string{"xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so"},
	Install: func(ctx context.Context, dir string) error { return installPlugin(ctx, dir, cpuPins) },
}

// XLACUDA is XLA's PJRT plugin for NVIDIA GPUs, with the libraries that it loads.
var XLACUDA = Part{
	Name: "xla-cuda", Title: "the XLA CUDA plugin", Pin: cudaPins,
	Files:   []string{"jax_plugins/xla_cuda13/xla_cuda_plugin.so", "nvidia/cu13/bin/ptxas"},
	Install: func(ctx context.Context, dir string) error { return installPlugin(ctx, dir, cudaPins) },
}

func installPlugin(ctx context.Context, dir, pins string) error {
	if !HasXLA {
		return errors.New("it is published with a checksum only for Linux: use the go backend")
	}
	return unpackWheels(ctx, dir, pins)
}
