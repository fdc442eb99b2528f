// Package version names the code that is running. Its one file is version.go.
package version

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
)

// Variable gives a cell the commit of its library. The kernel sets it, since a cell is built outside the clone.
const Variable = "CFRLAB_COMMIT"

// recordedModules are those whose versions can change a result.
var recordedModules = []string{
	"cfrlab", "github.com/gomlx/gomlx", "github.com/gomlx/compute", "github.com/gomlx/go-xla", "gonum.org/v1/gonum",
}

// Commit is the commit that cfrlab was built from, with "+changes" if the clone had any.
// It is "unknown" for a build from files that git does not track.
func Commit() string {
	settings := map[string]string{}
	if build, known := debug.ReadBuildInfo(); known && build.Main.Path == "cfrlab" {
		for _, setting := range build.Settings {
			settings[setting.Key] = setting.Value
		}
	}
	commit := settings["vcs.revision"]
	if settings["vcs.modified"] == "true" {
		commit += "+changes"
	}
	return cmp.Or(commit, os.Getenv(Variable), "unknown")
}

// String is the line that cfrlab --version prints.
func String() string {
	return fmt.Sprintf("%s (%s, %s/%s)", Commit(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// All has the commit, and the versions of Go and of the modules that compute.
func All() map[string]string {
	all := map[string]string{"commit": Commit(), "go": runtime.Version()}
	build, known := debug.ReadBuildInfo()
	if !known {
		return all
	}
	for _, module := range append(build.Deps, &build.Main) {
		if slices.Contains(recordedModules, module.Path) {
			all[module.Path] = module.Version
		}
	}
	return all
}
