// Package backend chooses and opens what runs the networks. One model definition runs on each of three backends:
// XLA on an NVIDIA GPU ([CUDA]), XLA on the CPU ([CPU]), and GoMLX's own Go kernels ([Go]).
//
// Most code only passes a [Name] along, and the empty name picks the fastest backend on the machine.
// An XLA backend needs a plugin, which is downloaded the first time that it is opened.
//
// Read backend.go first.
package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"cfrlab/internal/advice"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/go-xla/compute/xla"

	"cfrlab/internal/names"
	"cfrlab/internal/setup"
	"cfrlab/lib/progress"
)

// Name names a backend. The empty name stands for the default, which is the first of these that applies:
//   - the backend that CFRLAB_BACKEND names;
//   - [CUDA], if there is an NVIDIA GPU;
//   - [Go], if the build has [SIMD], because it is then the faster of the two on a CPU;
//   - [CPU].
type Name string

// The backends.
const (
	CUDA Name = "cuda" // XLA on an NVIDIA GPU
	CPU  Name = "cpu"  // XLA on the CPU
	Go   Name = "go"   // GoMLX's Go kernels, which need no plugin
)

// HasGPU reports whether an NVIDIA GPU is present and not hidden from this process.
func HasGPU() bool {
	visible, set := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	if set && (visible == "" || visible == "-1") {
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

// opened holds the backends that this process has started. mu guards it.
var (
	mu     sync.Mutex
	opened = map[Name]compute.Backend{}
)

// Open returns the process's one instance of the backend, installing its plugin if need be.
//
// The Go backend picks its kernels by how many calls are running, and different kernels round differently.
// For the same bytes every time, make one call at a time, or use [Name.OpenConcurrent].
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
			return nil, fmt.Errorf("the %s backend does not start: %w\n"+
				"run cfrlab doctor, or choose another with %s or CFRLAB_BACKEND",
				n, err, advice.Setting("--backend", "Config.Backend"))
		}
		opened[n] = b
	}
	return opened[n], nil
}

// OpenConcurrent is [Name.Open] for a caller that makes many calls at once.
// The Go backend then runs each call on one core, so that its result does not depend on the other calls.
func (n Name) OpenConcurrent(ctx context.Context) (compute.Backend, error) {
	if resolved, _ := n.Resolve(); resolved == Go {
		return concurrentGo()
	}
	return n.Open(ctx)
}

// goOptions turns off two features of the Go backend. Its probe of the memory's speed takes half a gigabyte.
// Its arena, which allocates outside Go's heap, is no faster and leaks gigabytes over a study.
const goOptions = "no_probe,activation_arena=false"

var concurrentGo = sync.OnceValues(func() (compute.Backend, error) {
	return gobackend.New(goOptions + ",intra_call_parallelism=1")
})

// Install fetches the plugin of a resolved name, without loading it.
func (n Name) Install(ctx context.Context) (err error) {
	switch n {
	case CPU:
		_, err = setup.XLACPU.Ensure(ctx)
	case CUDA:
		_, err = setup.XLACUDA.Ensure(ctx)
	}
	return err
}

func (n Name) open(ctx context.Context) (compute.Backend, error) {
	switch n {
	case Go:
		if !SIMD {
			progress.Note(ctx,
				"this build lacks GOEXPERIMENT=simd, so the go backend is 40 times slower than it could be")
		}
		return gobackend.New(goOptions)
	case CUDA:
		if !HasGPU() {
			return nil, errors.New("this machine shows no NVIDIA GPU")
		}
		// Without this flag, XLA chooses kernels by timing them, and a rerun can give other bytes.
		if err := os.Setenv("XLA_FLAGS", "--xla_gpu_deterministic_ops=true "+os.Getenv("XLA_FLAGS")); err != nil {
			return nil, err
		}
		// TF32 would keep only 10 bits of each float32's mantissa in a matrix product.
		return openXLA(ctx, setup.XLACUDA, "tf32=false")
	}
	return openXLA(ctx, setup.XLACPU, "shared_buffers")
}

// openXLA installs a plugin if need be, and loads it with one of go-xla's options.
func openXLA(ctx context.Context, plugin setup.Part, option string) (b compute.Backend, err error) {
	path, err := plugin.File(ctx)
	if err != nil {
		return nil, err
	}
	// go-xla takes the path and the options as one list, which it splits at commas.
	if strings.Contains(path, ",") {
		return nil, fmt.Errorf("go-xla cannot load %s: set CFRLAB_HOME to a path with no comma", path)
	}
	withoutSignals(func() { b, err = xla.New(path + "," + option) })
	return b, err
}
