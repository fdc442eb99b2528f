// Command bench times cfrlab beside its Python peers, on the same inputs and cores.
//
// Each side of a comparison runs as a process of its own, and prints its outputs and its time as JSON.
// The two sides' outputs must agree, or the command stops. The ratio is the peer's time divided by ours.
// A full run rewrites the table in docs/benchmarks.md. Run it from the repository's root, with make bench.
//
// Read works.go first: it lists the comparisons and their targets.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"

	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
	"cfrlab/lib/backend"
)

//go:embed peers/requirements.txt
var requirements string

// peers is a Python environment that holds the libraries we compare with.
var peers = setup.Part{
	Name:    "peers",
	Title:   "the Python peers",
	Pin:     requirements,
	Files:   []string{"bin/python"},
	Install: installPeers,
}

func installPeers(ctx context.Context, dir string) error {
	if err := setup.Run(ctx, exec.CommandContext(ctx, "python3", "-m", "venv", dir)); err != nil {
		return err
	}
	pip := filepath.Join(dir, "bin", "pip")
	return setup.Run(ctx, exec.CommandContext(ctx, pip, "install", "--requirement", "bench/peers/requirements.txt"))
}

// must returns value, or stops the command if there is an error.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	only := flag.String("only", "", "run the work whose title matches this, and write no file")
	python := flag.String("python", "", "a Python that has the peers already")
	gpu := flag.Bool("gpu", false, "time the cuda backend against PyTorch on the same GPU, and write no file")
	side := flag.Int("side", -1, "run our side of one piece of work")
	outsideOnly := flag.Bool("outside", false, "measure a PyTorch model as a program, as ONNX and in Python")
	flag.Parse()
	if *side >= 0 {
		w := works(*gpu)[*side]
		result := w.ours(flag.Arg(0), w.size, backend.Name(flag.Arg(1)))
		must(0, json.NewEncoder(os.Stdout).Encode(result))
		return
	}
	if *python == "" {
		*python = must(peers.File(context.Background()))
	}
	if *outsideOnly {
		outside(*python, flag.Arg(0))
		return
	}
	if *gpu {
		log.Printf("%s", must(exec.Command("bin/cfrlab", "doctor", "--self-test", "cuda").CombinedOutput()))
	}

	chosen := regexp.MustCompile(*only)
	text := hardware() + "\n\n" + tableHeader
	for i, w := range works(*gpu) {
		if chosen.MatchString(w.title) {
			rows := compare(i, w, *python, *gpu)
			log.Print("\n", rows)
			text += rows
		}
	}
	// What runs in this process comes last, because a child's peak memory is never below its parent's.
	if chosen.MatchString("parity") {
		text += parity(*python, *gpu)
	}
	fmt.Print(text)
	if *only == "" && !*gpu {
		updatePage(text)
	}
}

// updatePage replaces the generated part of the benchmarks' page with text.
func updatePage(text string) {
	const (
		page  = "docs/benchmarks.md"
		start = "<!-- make bench -->"
		end   = "<!-- end -->"
	)
	generated := regexp.MustCompile("(?s)" + start + ".*" + end)
	updated := generated.ReplaceAllLiteral(must(os.ReadFile(page)), []byte(start+"\n"+text+end))
	must(0, safefile.Write(page, updated))
}

// hardware describes this machine in one sentence.
func hardware() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	name := regexp.MustCompile(`model name\s*: (.*)|$`).FindSubmatch(info)[1]
	return fmt.Sprintf("%d cores of %s, %s/%s; %s.",
		runtime.NumCPU(), cmp.Or(string(name), "a CPU"), runtime.GOOS, runtime.GOARCH, runtime.Version())
}
