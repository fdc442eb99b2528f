package footprint

import (
	"fmt"
	"strings"

	"cfrlab/internal/cuda"
	"cfrlab/internal/names"
)

// Card is a GPU to compile for.
type Card struct {
	Name   string
	Memory int64  // in bytes
	target string // the hardware, as the text of XLA's GpuTargetConfigProto
}

// target has what the cards share. Its arguments are the card's own figures, and its name.
const target = `gpu_device_info {
	threads_per_block_limit: 1024 threads_per_warp: 32 shared_memory_per_block: 49152
	block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
	registers_per_core_limit: 65536 registers_per_block_limit: 65536
	device_memory_size: %d %s
}
platform_name: "CUDA"
dnn_version_info { major: 9 minor: 29 patch: 0 }
device_description_str: %q`

func newCard(name string, memory int64, figures string) Card {
	return Card{Name: name, Memory: memory, target: fmt.Sprintf(target, memory, figures, "NVIDIA "+name)}
}

// The newest card in common use, and the oldest that CUDA 13 runs on.
var (
	h100 = newCard("H100", 84_942_979_072, `
		cuda_compute_capability { major: 9 feature_extension: ACCELERATED_FEATURES }
		core_count: 132 fpus_per_core: 128 threads_per_core_limit: 2048 clock_rate_ghz: 1.98
		shared_memory_per_core: 233472 shared_memory_per_block_optin: 232448
		l2_cache_size: 52428800 memory_bandwidth: 3352320000000`)
	t4 = newCard("T4", 15_828_320_256, `
		cuda_compute_capability { major: 7 minor: 5 }
		core_count: 40 fpus_per_core: 64 threads_per_core_limit: 1024 clock_rate_ghz: 1.59
		shared_memory_per_core: 65536 shared_memory_per_block_optin: 65536
		l2_cache_size: 4194304 memory_bandwidth: 320064000000`)
)

// FindCard returns the card of a name. The empty name stands for the machine's own, or an H100 if it has none.
func FindCard(name string) (Card, error) {
	if name == "" {
		return ownCard(), nil
	}
	cards := []Card{h100, t4}
	i, err := names.Find("card", name, []string{strings.ToLower(h100.Name), strings.ToLower(t4.Name)})
	if err != nil {
		return Card{}, err
	}
	return cards[i], nil
}

// ownCard has the name and the memory of the machine's card. Its programs are compiled as for the nearer of the two.
func ownCard() Card {
	const ampere = 80 // the first compute capability with TF32, and with the kernels that XLA prefers
	found, err := cuda.Find()
	if err != nil {
		return h100
	}
	like := h100
	if found.Capability < ampere {
		like = t4
	}
	return Card{Name: found.Name, Memory: found.Memory, target: like.target}
}
