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
	"embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"

	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
	"cfrlab/lib/backend"
)

// peerFiles is in the binary, so that it can run on a machine that has no clone.
//
//go:embed peers/*.py
var peerFiles embed.FS

//go:embed peers/requirements.txt
var requirements string

// peers is a Python environment that holds the libraries we compare with.
var peers = setup.Part{
	Name:    "peers",
	Title:   "the Python peers",
	Pin:     requirements,
	Files:   []string{"bin/python"},
	Install: func(ctx context.Context, dir string) error { return setup.InstallPython(ctx, dir, requirements) },
}

// must returns value, or stops the command if there is an error.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// The flags. Our side of each comparison is this command again, with the same flags.
var (
	only        = flag.String("only", "", "run the work whose title matches this, and write no file")
	python      = flag.String("python", "", "a Python that has the peers already")
	gpu         = flag.Bool("gpu", false, "check the GPU, and time it beside PyTorch: see docs/gpu.md")
	rehearsal   = flag.Bool("rehearsal", false, "with -gpu: take few images, keep PyTorch on the CPU, write no file")
	tf32        = flag.Bool("tf32", false, "measure how far TF32 moves a distance, by emulating it on the CPU")
	sixteenBits = flag.Bool("int16", false, "measure how far 16 bits move FID, on the data sets that follow")
	outsideOnly = flag.Bool("outside", false, "measure a PyTorch model as a program, as ONNX and in Python")
	side        = flag.Int("side", -1, "run our side of one piece of work")
)

func main() {
	flag.Parse()
	switch {
	case *side >= 0:
		w := works()[*side]
		result := w.ours(flag.Arg(0), w.size, backend.Name(flag.Arg(1)))
		must(0, json.NewEncoder(os.Stdout).Encode(result))
	case *gpu:
		checkGPU(cmp.Or(*python, "python3"))
	case *tf32:
		fmt.Print(emulateTF32())
	case *sixteenBits:
		fmt.Print(int16Effect(flag.Args()))
	case *outsideOnly:
		outside(pythonWithPeers(), flag.Arg(0))
	default:
		onCPU(pythonWithPeers())
	}
}

func pythonWithPeers() string {
	if *python != "" {
		return *python
	}
	return must(peers.File(context.Background()))
}

func onCPU(python string) {
	text := hardware() + "\n\n" + compareAll(python, "bench/peers/main.py")
	// What runs in this process comes last, because a child's peak memory is never below its parent's.
	if regexp.MustCompile(*only).MatchString("parity") {
		text += parity(python)
	}
	fmt.Print(text)
	if *only == "" {
		updatePage("docs/benchmarks.md", text)
	}
}

// compareAll returns the table of the chosen works. script is the peers' main.py.
func compareAll(python, script string) string {
	chosen := regexp.MustCompile(*only)
	text := tableHeader
	for i, w := range works() {
		if chosen.MatchString(w.title) {
			rows := compare(i, w, python, script)
			log.Print("\n", rows)
			text += rows
		}
	}
	return text
}

// updatePage replaces the generated part of a page of the docs with text.
func updatePage(page, text string) {
	const start, end = "<!-- make bench -->", "<!-- end -->"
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
