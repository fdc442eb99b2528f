// Package device opens XLA's plugins as cfrlab sets them up, and holds the devices that stand in for a card.
//
// Read device.go first. standin.go has the stand-ins.
package device

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gomlx/compute"

	"cfrlab/internal/cuda"
	"cfrlab/internal/setup"
	"cfrlab/internal/xlaplugin"
)

// The variables that name a plugin which is on the machine already, in place of the one that cfrlab would install.
const (
	CPUVariable  = "CFRLAB_CPU_PLUGIN"
	CUDAVariable = "CFRLAB_CUDA_PLUGIN"
)

// MemoryShare is how much of a card's memory XLA may take. It takes only what it needs.
const MemoryShare = 0.9

// CPUFile is the path of the CPU plugin, which it installs if need be.
func CPUFile(ctx context.Context) (string, error) { return file(ctx, CPUVariable, setup.XLACPU) }

// CUDAFile is [CPUFile] for the CUDA plugin.
func CUDAFile(ctx context.Context) (string, error) { return file(ctx, CUDAVariable, setup.XLACUDA) }

func file(ctx context.Context, variable string, part setup.Part) (string, error) {
	if path := os.Getenv(variable); path != "" {
		return filepath.Abs(path)
	}
	return part.File(ctx)
}

// LoadCPU loads the CPU plugin.
func LoadCPU(ctx context.Context) (xlaplugin.Plugin, error) {
	path, err := CPUFile(ctx)
	if err != nil {
		return xlaplugin.Plugin{}, err
	}
	return load(path)
}

func load(path string) (xlaplugin.Plugin, error) {
	// XLA reads this once, as a plugin loads. 2 shows its errors, which go-xla's 3 would hide.
	const logLevel = "TF_CPP_MIN_LOG_LEVEL"
	if os.Getenv(logLevel) == "" {
		_ = os.Setenv(logLevel, "2") // it fails only on a bad name
	}
	return xlaplugin.Load(path)
}

// OpenCPU opens the CPU plugin.
func OpenCPU(ctx context.Context) (compute.Backend, error) {
	plugin, err := LoadCPU(ctx)
	if err != nil {
		return nil, err
	}
	return xlaplugin.Device{Plugin: plugin, Options: "shared_buffers"}.Open()
}

// LoadCUDA loads the CUDA plugin. identity covers the plugin's file and its settings.
func LoadCUDA(ctx context.Context) (plugin xlaplugin.Plugin, identity string, err error) {
	path, err := CUDAFile(ctx)
	if err != nil {
		return plugin, "", err
	}
	stat, err := os.Stat(path)
	if err != nil {
		return plugin, "", err
	}
	setCUDAFlags(path)
	plugin, err = load(path)
	return plugin, fmt.Sprint(path, " ", stat.Size(), " ", os.Getenv("XLA_FLAGS")), err
}

// setCUDAFlags puts our flags before the user's, who thus has the last word.
func setCUDAFlags(pluginPath string) {
	// The wheels put ptxas and libdevice here, whether cfrlab or pip has installed them.
	toolkit := filepath.Join(filepath.Dir(pluginPath), "..", "..", "nvidia", "cu13")
	ours := fmt.Sprintf("--xla_gpu_cuda_data_dir=%q ", toolkit)
	// Without this, XLA chooses kernels by timing them, and a rerun can give other bytes.
	ours += "--xla_gpu_deterministic_ops=true "
	// Matrix products go to cuBLAS. Triton, which XLA would use on an H100, cannot compile one of the paper GANs'.
	ours += "--xla_gpu_enable_triton_gemm=false "
	if flags := os.Getenv("XLA_FLAGS"); !strings.HasPrefix(flags, ours) {
		_ = os.Setenv("XLA_FLAGS", ours+flags) // it fails only on a bad name
	}
}

// OpenCUDA opens the first card. It checks the card and its driver before it installs anything.
func OpenCUDA(ctx context.Context, tf32 bool) (compute.Backend, error) {
	card, err := cuda.Find()
	if err != nil {
		return nil, err
	}
	plugin, identity, err := LoadCUDA(ctx)
	if err != nil {
		return nil, err
	}
	return xlaplugin.Device{
		Plugin:  plugin,
		CUDA:    true,
		Options: fmt.Sprintf("tf32=%v,memory_fraction=%v,visible_devices=0", tf32, MemoryShare),
		Edit:    func(program, _ []byte) []byte { return InPrecision(program, tf32) },
		Keep:    fmt.Sprint(identity, card),
	}.Open()
}

// InPrecision makes every product of a program full float32, unless TF32 is allowed.
// go-xla does so for matrix products, and leaves convolutions at the default, which is TF32 on a card that has it.
func InPrecision(program []byte, tf32 bool) []byte {
	if tf32 {
		return program
	}
	return bytes.ReplaceAll(program, []byte("<precision DEFAULT>"), []byte("<precision HIGHEST>"))
}
