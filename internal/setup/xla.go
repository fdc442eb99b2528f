package setup

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
)

//go:embed pins/xla-cuda.txt
var cudaPins string

// XLACUDA is XLA's PJRT plugin for NVIDIA GPUs, with the libraries that it loads.
var XLACUDA = Part{
	Name: "xla-cuda", Title: "the XLA CUDA plugin", Pin: cudaPins,
	Files: []string{"jax_plugins/xla_cuda13/xla_cuda_plugin.so", "jax_plugins/nvidia/bin/ptxas"},
	Install: func(ctx context.Context, dir string) error {
		if err := unpackWheels(ctx, dir, cudaPins); err != nil {
			return err
		}
		// go-xla points XLA at ../nvidia from the plugin's folder for ptxas and libdevice.
		return os.Symlink("../nvidia/cu13", filepath.Join(dir, "jax_plugins", "nvidia"))
	},
}
