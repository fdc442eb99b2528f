package cfrlab

import (
	"os/exec"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

// Cells that only score graphs or draw results must link fast, and need no plugin.
func TestOnlyNetworksImportGoMLX(t *testing.T) {
	networks := map[string]bool{"backend": true, "neural": true, "causal": true, "models": true, "inception": true, "attack": true, "features": true, "study": true, "sliders": true, "onnx": true, "program": true}
	listing := testkit.Must(exec.Command("go", "list", "-f", "{{.Name}} {{.Deps}}", "./lib/...", "./datasets/...").Output())
	for line := range strings.Lines(string(listing)) {
		name, deps, _ := strings.Cut(line, " ")
		if strings.Contains(deps, "github.com/gomlx/") != networks[name] {
			t.Errorf("%s: importing GoMLX should be %v", name, networks[name])
		}
	}
}
