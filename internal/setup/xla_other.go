//go:build !linux

package setup

import (
	"context"
	"runtime"

	"github.com/gomlx/go-xla/installer"
)

const cpuPluginVersion = "v0.117.2"

// XLACPU is XLA's PJRT plugin for CPUs. OpenXLA publishes wheels for Linux only.
var XLACPU = Part{
	Name: "xla-cpu", Title: "the XLA CPU plugin", Pin: cpuPluginVersion,
	Files: []string{"pjrt_c_api_cpu_plugin.so"},
	Install: func(_ context.Context, dir string) error {
		return installer.CPUInstall(runtime.GOOS+"_"+runtime.GOARCH, cpuPluginVersion, dir, false, installer.Quiet)
	},
}
