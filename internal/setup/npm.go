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

// ECharts is the script that draws the charts.
var ECharts = npmScript{
	name:     "echarts",
	title:    "ECharts",
	version:  "5.6.0",
	path:     "dist/echarts.min.js",
	checksum: "bf4a223524e40b77c304bec67e1222cf551f14880cf42c69dc046558e11c07b1",
}.part()

// MathJax is the script that draws the formulas of an exported notebook. This build of it loads no font or other file.
var MathJax = npmScript{
	name:     "mathjax",
	title:    "MathJax",
	version:  "3.2.2",
	path:     "es5/tex-svg-full.js",
	checksum: "a4354ff94fd868aea0cc6eaaa79a57fda0588646fc46ee3700a349ee0a11cbe6",
}.part()

// npmScript is one file of an npm package.
type npmScript struct {
	name, title, version string
	path                 string // within the package
	checksum             string // the file's SHA-256
}

func (s npmScript) part() Part {
	return Part{
		Name:    s.name,
		Title:   s.title,
		Pin:     s.checksum,
		Files:   []string{s.file()},
		Verify:  true,
		Install: s.install,
	}
}

// file is the script's path in npm's archive, and in the part's folder.
func (s npmScript) file() string { return "package/" + s.path }

func (s npmScript) install(ctx context.Context, dir string) error {
	if err := s.download(ctx, dir); err != nil {
		return blameNetwork(err, ", and npm or curl")
	}
	content, err := os.ReadFile(filepath.Join(dir, s.file()))
	if err != nil {
		return err
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(content)); sum != s.checksum {
		return fmt.Errorf("the download has the checksum %s, not %s: run this again", sum, s.checksum)
	}
	return nil
}

// download uses npm if it is installed, so that the user's registry settings apply, and otherwise curl.
func (s npmScript) download(ctx context.Context, dir string) error {
	const cache = "npm-cache"
	run := func(program string, args ...string) error {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir = dir
		return Run(ctx, cmd)
	}
	release := s.name + "@" + s.version
	err := run("npm", "pack", "--loglevel=error", "--ignore-scripts", "--cache", cache, release)
	if errors.Is(err, exec.ErrNotFound) {
		return run("curl", "--fail", "--silent", "--show-error", "--location", "--create-dirs", "--output", s.file(),
			"https://cdn.jsdelivr.net/npm/"+release+"/"+s.path)
	}
	if err != nil {
		return err
	}
	archive := s.name + "-" + s.version + ".tgz"
	if err := run("tar", "xzf", archive, s.file()); err != nil {
		return err
	}
	return errors.Join(os.Remove(filepath.Join(dir, archive)), os.RemoveAll(filepath.Join(dir, cache)))
}
