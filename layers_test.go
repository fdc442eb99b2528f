package cfrlab

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

// withoutNetworks lists the folders whose packages never import GoMLX, directly or through another package.
// A cell that uses only these links fast, and needs no plugin.
var withoutNetworks = []string{
	// Graphs, scores and bounds.
	"lib/dag", "lib/editor", "lib/ers", "lib/hypothesis", "lib/margin", "internal/linalg",
	// Images, data sets and corruptions.
	"lib/picture", "lib/dataset", "lib/corrupt", "datasets", "internal/raster", "internal/sheet", "internal/npy",
	// Distances, results and charts.
	"lib/frechet", "lib/metric", "lib/results", "lib/truth", "lib/claims", "lib/verdict", "findings",
	"lib/answer", "lib/explain", "lib/table", "lib/chart", "lib/report",
	// What any cell may use.
	"lib/nb", "lib/progress", "lib/exercise", "lib/guard", "internal/store", "internal/setup", "internal/live",
}

// networkRunners are the packages through which others run a network without importing GoMLX themselves.
var networkRunners = []string{"cfrlab/lib/models", "cfrlab/lib/features", "cfrlab/lib/study"}

// goPackage is what go list says about a package.
type goPackage struct {
	ImportPath string
	Dir        string
	Imports    []string // what its own files import
	Deps       []string // the same, with everything that those import
}

func listPackages(t *testing.T, patterns ...string) []goPackage {
	args := append([]string{"list", "-json=ImportPath,Dir,Imports,Deps"}, patterns...)
	listing := json.NewDecoder(bytes.NewReader(testkit.Must(exec.Command("go", args...).Output())))
	var packages []goPackage
	for listing.More() {
		var p goPackage
		testkit.OK(t, listing.Decode(&p))
		// go test reuses a result until a file that the test has read changes, and it cannot see what go list reads.
		testkit.Must(os.ReadDir(p.Dir))
		packages = append(packages, p)
	}
	if len(packages) == 0 {
		t.Fatalf("no package matches %v", patterns)
	}
	return packages
}

func isGoMLX(path string) bool { return strings.HasPrefix(path, "github.com/gomlx/") }

func TestGraphsImagesAndResultsImportNoGoMLX(t *testing.T) {
	var patterns []string
	for _, folder := range withoutNetworks {
		patterns = append(patterns, "./"+folder+"/...")
	}
	for _, p := range listPackages(t, patterns...) {
		if slices.ContainsFunc(p.Deps, isGoMLX) {
			t.Errorf("%s depends on GoMLX, through one of %v", p.ImportPath, p.Imports)
		}
	}
}

// Any other package may depend on GoMLX if it builds a network or runs one.
// It must not come to depend on it by borrowing a type or a helper, such as backend.Name.
func TestOnlyPackagesThatBuildOrRunNetworksImportGoMLX(t *testing.T) {
	usesNetworks := func(path string) bool { return isGoMLX(path) || slices.Contains(networkRunners, path) }
	for _, p := range listPackages(t, "./lib/...", "./internal/...") {
		if slices.ContainsFunc(p.Deps, isGoMLX) && !slices.ContainsFunc(p.Imports, usesNetworks) {
			t.Errorf("%s runs no network, yet depends on GoMLX through one of %v", p.ImportPath, p.Imports)
		}
	}
}
