package setup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	echartsVersion = "5.6.0"
	echartsSHA256  = "bf4a223524e40b77c304bec67e1222cf551f14880cf42c69dc046558e11c07b1"
	echartsFile    = "package/dist/echarts.min.js"
)

// ECharts is the script that draws the charts.
var ECharts = Part{Name: "echarts", Title: "ECharts", Pin: echartsSHA256, Files: []string{echartsFile}, Install: installECharts}

// installECharts leaves the transfer to other programs: linking Go's HTTP
// client would slow down the build of every notebook cell.
func installECharts(ctx context.Context, dir string) error {
	run := func(name string, args ...string) error {
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Dir = dir
		return Run(ctx, cmd)
	}
	err := run("npm", "pack", "--silent", "--ignore-scripts", "--cache", "npm-cache", "echarts@"+echartsVersion)
	if errors.Is(err, exec.ErrNotFound) {
		err = run("curl", "--fail", "--silent", "--show-error", "--location", "--create-dirs", "--output", echartsFile,
			"https://cdn.jsdelivr.net/npm/echarts@"+echartsVersion+"/dist/echarts.min.js")
	} else if err == nil {
		archive := "echarts-" + echartsVersion + ".tgz"
		err = errors.Join(run("tar", "xzf", archive, echartsFile),
			os.Remove(filepath.Join(dir, archive)), os.RemoveAll(filepath.Join(dir, "npm-cache")))
	}
	if err != nil {
		return fmt.Errorf("%w\nthe first run needs the network, and npm or curl", err)
	}
	script, err := os.ReadFile(filepath.Join(dir, echartsFile))
	if err != nil {
		return err
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(script)); sum != echartsSHA256 {
		return fmt.Errorf("the download has the checksum %s, not %s: run this again", sum, echartsSHA256)
	}
	return nil
}
