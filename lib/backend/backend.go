// Package backend chooses and opens what runs the networks: XLA on a GPU or
// the CPU, or GoMLX's own Go kernels.
package backend

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/go-xla/compute/xla"

	"cfrlab/internal/names"
	"cfrlab/internal/setup"
	"cfrlab/lib/progress"
)

// Name names a backend. The empty name is CFRLAB_BACKEND, or else CUDA where
// there is an NVIDIA GPU, or else Go, which is the faster on a CPU if built with [SIMD], or else CPU.
type Name string

// The backends.
const (
	CUDA Name = "cuda" // XLA on an NVIDIA GPU
	CPU  Name = "cpu"  // XLA on the CPU
	Go   Name = "go"   // needs no plugin
)

// HasGPU reports whether an NVIDIA GPU is present and not hidden from this process.
func HasGPU() bool {
	if visible, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); set && (visible == "" || visible == "-1") {
		return false
	}
	devices, _ := filepath.Glob("/dev/nvidia[0-9]*")
	_, err := os.Stat("/usr/lib/wsl/lib/nvidia-smi") // WSL has no device files
	return len(devices) > 0 || err == nil
}

// Resolve checks the name and fills in the default. It loads nothing.
func (n Name) Resolve() (Name, error) {
	fallback := CPU
	if HasGPU() {
		fallback = CUDA
	} else if SIMD {
		fallback = Go
	}
	known := []string{string(CUDA), string(CPU), string(Go)}
	i, err := names.Find("backend", cmp.Or(string(n), os.Getenv("CFRLAB_BACKEND"), string(fallback)), known)
	if err != nil {
		return "", err
	}
	return Name(known[i]), nil
}

var (
	mu     sync.Mutex
	opened = map[Name]compute.Backend{}
)

// Open returns the process's one instance of the backend, installing its plugin if need be.
//
// The Go backend picks its kernels by how many calls are under way, which changes
// the last bits. For the same bytes every time, make one call at a time, or use [Name.OpenConcurrent].
func (n Name) Open(ctx context.Context) (compute.Backend, error) {
	n, err := n.Resolve()
	if err != nil {
		return nil, err
	}
	mu.Lock()
	defer mu.Unlock()
	if opened[n] == nil {
		b, err := n.open(ctx)
		if err != nil {
			return nil, fmt.Errorf("the %s backend does not start: %w\nrun cfrlab doctor, or choose another with --backend or CFRLAB_BACKEND", n, err)
		}
		opened[n] = b
	}
	return opened[n], nil
}

// OpenConcurrent is [Name.Open] for many calls at once. On the Go backend each then keeps to one core.
func (n Name) OpenConcurrent(ctx context.Context) (compute.Backend, error) {
	if resolved, _ := n.Resolve(); resolved == Go {
		return concurrentGo()
	}
	return n.Open(ctx)
}

// goOptions turns off a probe of the memory's speed that takes half a gigabyte, and
// an arena outside Go's heap, which is no faster and leaks gigabytes over a study.
const goOptions = "no_probe,activation_arena=false"

var concurrentGo = sync.OnceValues(func() (compute.Backend, error) { return gobackend.New(goOptions + ",intra_call_parallelism=1") })

// Install fetches the plugin of a resolved name, without loading it.
func (n Name) Install(ctx context.Context) (err error) {
	if part, needed := map[Name]setup.Part{CPU: setup.XLACPU, CUDA: setup.XLACUDA}[n]; needed {
		_, err = part.Ensure(ctx)
	}
	return err
}

func (n Name) open(ctx context.Context) (b compute.Backend, err error) {
	part, options := setup.XLACPU, ",shared_buffers"
	switch n {
	case Go:
		if !SIMD {
			progress.Note(ctx, "this build lacks GOEXPERIMENT=simd, so the go backend is 40 times slower than it could be")
		}
		return gobackend.New(goOptions)
	case CUDA:
		if !HasGPU() {
			return nil, fmt.Errorf("this machine shows no NVIDIA GPU")
		}
		part, options = setup.XLACUDA, ",tf32=false"
		// Without this, kernels are chosen by timing, and a rerun can give other bytes.
		if err := os.Setenv("XLA_FLAGS", "--xla_gpu_deterministic_ops=true "+os.Getenv("XLA_FLAGS")); err != nil {
			return nil, err
		}
	}
	plugin, err := part.File(ctx)
	if err != nil {
		return nil, err
	}
	if strings.Contains(plugin, ",") {
		return nil, fmt.Errorf("go-xla cannot load %s: set CFRLAB_HOME to a path with no comma", plugin)
	}
	withoutSignals(func() { b, err = xla.New(plugin + options) })
	return b, err
}
