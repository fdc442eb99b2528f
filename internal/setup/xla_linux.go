package setup

import (
	"context"
	_ "embed"
)

//go:embed pins/xla-cpu.txt
var cpuPins string

// XLACPU is XLA's PJRT plugin for CPUs.
var XLACPU = Part{
	Name: "xla-cpu", Title: "the XLA CPU plugin", Pin: cpuPins,
	Files:   []string{"xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so"},
	Install: func(ctx context.Context, dir string) error { return unpackWheels(ctx, dir, cpuPins) },
}
