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
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"

	"cfrlab/internal/advice"
	"cfrlab/internal/compiler"
	"cfrlab/internal/cuda"
	"cfrlab/internal/device"
	"cfrlab/internal/names"
	"cfrlab/internal/oldcpu"
	"cfrlab/internal/setup"
	"cfrlab/internal/vector"
	"cfrlab/lib/progress"
)

// Name names a backend. The empty name stands for the default, which is the first of these that applies:
//   - the backend that CFRLAB_BACKEND names;
//   - [CUDA], if there is an NVIDIA GPU that it can use;
//   - [Go], if the build has [SIMD] and the CPU is not too old, because it is then the faster of the two on a CPU;
//   - [CPU], on Linux;
//   - [Go].
type Name string

// The backends.
const (
	CUDA Name = "cuda" // XLA on an NVIDIA GPU, in full float32
	// TF32 is [CUDA] with only 10 bits of mantissa in the factors of convolutions and matrix products.
	TF32 Name = "cuda-tf32"
	CPU  Name = "cpu" // XLA on the CPU
	Go   Name = "go"  // GoMLX's Go kernels, which need no plugin
)

// Int16 is [Go] with the factors of a trained network's convolutions rounded to 16 bits.
// Only the extractor "inception-int16" runs on it: it cannot be chosen for a study or a model.
const Int16 Name = "go-int16"

// HasGPU reports whether this process has an NVIDIA GPU whose card and driver can run [CUDA].
func HasGPU() bool {
	_, err := cuda.Find()
	return err == nil
}

// OnGPU reports whether a resolved name runs on a GPU, which takes whole batches.
func (n Name) OnGPU() bool { return strings.HasPrefix(string(n), string(CUDA)) }

// Resolve checks the name and fills in the default. It installs nothing, and loads no plugin.
func (n Name) Resolve() (Name, error) {
	asked := cmp.Or(string(n), os.Getenv("CFRLAB_BACKEND"))
	if asked == "" {
		return byDefault(), nil
	}
	if device.StandIn(asked) != nil {
		return Name(asked), nil
	}
	known := []string{string(CUDA), string(TF32), string(CPU), string(Go)}
	i, err := names.Find("backend", asked, known)
	if err != nil {
		return "", err
	}
	return Name(known[i]), nil
}

// passedOver holds why the default is not the machine's card, until [ExplainDefault] has said so.
var passedOver atomic.Pointer[error]

var byDefault = sync.OnceValue(func() Name {
	_, err := cuda.Find()
	if err == nil {
		return CUDA
	}
	if !errors.Is(err, cuda.ErrNoCard) {
		passedOver.Store(&err)
	}
	return OnCPU()
})

// OnCPU is the default of a machine with no GPU.
func OnCPU() Name {
	if SIMD && !oldcpu.Emulated || !setup.HasXLA {
		return Go
	}
	return CPU
}

// ExplainDefault says why, if the default has been resolved to the CPU on a machine that has a GPU. It says so once.
// Opening a backend calls it.
func ExplainDefault(ctx context.Context) {
	if reason := passedOver.Swap(nil); reason != nil {
		progress.Notice(ctx, "The GPU is not used: %v.", *reason)
	}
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
	ExplainDefault(ctx)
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
	if n == Int16 {
		return int16Go()
	}
	if resolved, _ := n.Resolve(); resolved == Go {
		ExplainDefault(ctx)
		return concurrentGo()
	}
	return n.Open(ctx)
}

// goOptions turns off two features of the Go backend. Its probe of the memory's speed takes half a gigabyte.
// Its arena, which allocates outside Go's heap, is no faster and leaks gigabytes over a study.
const goOptions = "no_probe,activation_arena=false"

var concurrentGo = sync.OnceValues(func() (compute.Backend, error) {
	return openGo(goOptions+",intra_call_parallelism=1", compiler.Options{OneCore: true})
})

var int16Go = sync.OnceValues(func() (compute.Backend, error) {
	if !vector.FastPairs {
		return nil, errors.New("convolutions in 16 bits need a CPU with AVX-512 VNNI: use the features inception")
	}
	return openGo(goOptions+",intra_call_parallelism=1", compiler.Options{OneCore: true, Int16: true})
})

// openGo returns GoMLX's Go backend, under cfrlab's own compiler if the CPU has AVX-512.
func openGo(config string, options compiler.Options) (compute.Backend, error) {
	base, err := gobackend.New(config)
	if err != nil || !vector.Fast {
		return base, err
	}
	return compiler.Over(base, options), nil
}

// Install fetches the plugin of a resolved name, without loading it.
func (n Name) Install(ctx context.Context) (err error) {
	switch n {
	case CPU:
		_, err = device.CPUFile(ctx)
	case CUDA, TF32:
		_, err = device.CUDAFile(ctx)
	}
	return err
}

func (n Name) open(ctx context.Context) (compute.Backend, error) {
	switch n {
	case Go:
		if !SIMD && !vector.Fast {
			progress.Notice(ctx,
				"This build lacks GOEXPERIMENT=simd, so the go backend is 40 times slower than it could be.")
		}
		return openGo(goOptions, compiler.Options{})
	case CPU:
		return device.OpenCPU(ctx)
	case CUDA, TF32:
		return device.OpenCUDA(ctx, n == TF32)
	}
	return device.StandIn(string(n)), nil
}
