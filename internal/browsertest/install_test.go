//go:build browser

package browsertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"cfrlab/internal/setup"
	"cfrlab/internal/testkit"
)

func TestAnInstalledKernelCarriesItsSettings(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("JUPYTER_DATA_DIR", filepath.Join(dir, "data"))
	storeDir := filepath.Join(dir, "$HOME of the store")
	t.Setenv("CFRLAB_STORE", storeDir)
	spec := filepath.Join(dir, "data", "kernels", "cfrlab", "kernel.json")
	testkit.OK(t, os.MkdirAll(filepath.Dir(spec), 0o777))
	testkit.OK(t, os.WriteFile(spec, []byte("{}"), 0o666))
	output, err := cfrlab(t, clone, "kernel", "install")
	testkit.Fails(t, err, "exit status 1")
	testkit.Holds(t, output, spec, "no record of writing it", "--force")
	if output, err := cfrlab(t, clone, "kernel", "install", "--force"); err != nil {
		t.Fatal(output)
	}
	lacks(t, string(testkit.Must(os.ReadFile(spec))), clone)

	// This Jupyter has none of cfrlab's settings, and a wrong one for Go.
	writeNotebook(t, filepath.Join(dir, "a.ipynb"),
		"!cfrlab kernel\nimport \"cfrlab/lib/dag\"\n%%\nfmt.Println(os.Getenv(\"CFRLAB_STORE\"), dag.Native)")
	execute := filepath.Join(testkit.Must(setup.Jupyter.Dir()), "bin", "jupyter-execute")
	cmd := exec.CommandContext(t.Context(), execute, "--inplace", filepath.Join(dir, "a.ipynb"))
	cmd.Env = []string{"PATH=/usr/bin:/bin", "GOFLAGS=-mod=mod"}
	for _, name := range []string{"HOME", "GOCACHE", "JUPYTER_DATA_DIR"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	testkit.OK(t, setup.Run(t.Context(), cmd))
	executed := string(testkit.Must(os.ReadFile(filepath.Join(dir, "a.ipynb"))))
	testkit.Holds(t, executed, "Register a kernel named cfrlab", storeDir+" native")
}
