// Package posed lets a test's child processes find an NVIDIA driver, and run the CPU plugin as the CUDA one.
// That runs all of cfrlab's own code for a GPU, and go-xla's. Its one file is posed.go, and the driver is driver.c.
package posed

import (
	_ "embed"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"cfrlab/internal/setup"
	"cfrlab/internal/testkit"
)

//go:embed testdata/driver.c
var driver string

// Driver builds the driver, and returns the setting with which a process finds it.
func Driver(t testing.TB) string {
	if runtime.GOOS != "linux" {
		t.Skip("CUDA runs only on Linux")
	}
	dir := t.TempDir()
	library := filepath.Join(dir, "libcuda.so.1")
	cmd := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-x", "c", "-o", library, "-")
	cmd.Stdin = strings.NewReader(driver)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return "LD_LIBRARY_PATH=" + dir
}

// Card returns the settings with which a process has a card that works.
func Card(t testing.TB) []string {
	driver := Driver(t)
	plugin, err := setup.XLACPU.File(t.Context())
	testkit.Fetched(t, err)
	return []string{driver, "CFRLAB_CUDA_PLUGIN=" + plugin, "CUDA_VISIBLE_DEVICES=0", "CFRLAB_BACKEND="}
}
