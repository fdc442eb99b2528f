// Command bench times cfrlab beside its Python peers, on the same inputs and cores. Each side of each
// piece of work is a process of its own, which gives its outputs before it is timed; they must agree.
package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
	"cfrlab/lib/backend"
	"cfrlab/lib/table"
)

//go:embed peers/requirements.txt
var requirements string

var peers = setup.Part{Name: "peers", Title: "the Python peers", Pin: requirements, Files: []string{"bin/python"}, Install: func(ctx context.Context, dir string) error {
	if err := setup.Run(ctx, exec.CommandContext(ctx, "python3", "-m", "venv", dir)); err != nil {
		return err
	}
	return setup.Run(ctx, exec.CommandContext(ctx, filepath.Join(dir, "bin", "pip"), "install", "--requirement", "bench/peers/requirements.txt"))
}}

// outcome is what one side reports. Parts splits Seconds, where each part must be faster too.
type outcome struct {
	Seconds   float64
	Values    []float64
	Parts     map[string]float64
	mebibytes int64
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	only, python := flag.String("only", "", "run the work whose title matches this, and write no file"), flag.String("python", "", "a Python that has the peers already")
	gpu, side := flag.Bool("gpu", false, "time the cuda backend against PyTorch on the same GPU, and write no file"), flag.Int("side", -1, "run our side of one piece of work")
	flag.Parse()
	if *side >= 0 {
		w := works(*gpu)[*side]
		must(0, json.NewEncoder(os.Stdout).Encode(w.ours(flag.Arg(0), w.size, backend.Name(flag.Arg(1)))))
		return
	}
	if *python == "" {
		*python = must(peers.File(context.Background()))
	}
	if *gpu {
		log.Printf("%s", must(exec.Command("bin/cfrlab", "doctor", "--self-test", "cuda").CombinedOutput()))
	}
	text := "| work | cfrlab | time | MiB | peer | time | MiB | outputs differ by | ratio | target |\n" + strings.Repeat("|---", 10) + "|\n"
	for i, w := range works(*gpu) {
		if regexp.MustCompile(*only).MatchString(w.title) {
			rows := compare(i, w, *python, *gpu)
			log.Print("\n", rows)
			text += rows
		}
	}
	if regexp.MustCompile(*only).MatchString("parity") { // last, since a child's peak memory is never below its parent's
		text += parity(*python, *gpu)
	}
	text = hardware() + "\n\n" + text
	if fmt.Print(text); *only == "" && !*gpu {
		const page = "docs/benchmarks.md"
		block := regexp.MustCompile(`(?s)<!-- make bench -->.*<!-- end -->`)
		must(0, safefile.Write(page, block.ReplaceAllLiteral(must(os.ReadFile(page)), []byte("<!-- make bench -->\n"+text+"<!-- end -->"))))
	}
}

func hardware() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	name := regexp.MustCompile(`model name\s*: (.*)|$`).FindSubmatch(info)[1]
	return fmt.Sprintf("%d cores of %s, %s/%s; %s.", runtime.NumCPU(), cmp.Or(string(name), "a CPU"), runtime.GOOS, runtime.GOARCH, runtime.Version())
}

func measure(dir string, program string, args ...string) (o outcome) {
	cmd := exec.Command(program, args...)
	var messages bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), "CFRLAB_STORE="+filepath.Join(dir, "store"), "PYTHONDONTWRITEBYTECODE=1"), &messages
	output, err := cmd.Output()
	if err != nil {
		log.Fatalf("%v: %v\n%s", args, err, &messages)
	}
	must(0, json.Unmarshal(output, &o))
	o.mebibytes = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	return o
}

// compare returns the table's rows for a piece of work: our first backend against each peer, and the others against the first peer.
func compare(index int, w work, python string, gpu bool) (rows string) {
	dir, device := must(os.MkdirTemp("", "cfrlab-bench")), "cpu"
	defer func() { _ = os.RemoveAll(dir) }()
	if gpu {
		device = "cuda"
	}
	self := func(on backend.Name) outcome {
		return measure(dir, must(os.Executable()), "-gpu="+strconv.FormatBool(gpu), "-side", strconv.Itoa(index), dir, string(on))
	}
	row := func(on backend.Name, ours outcome, k int) {
		rows += fmt.Sprintf("| %s | %s | %s | %d | ", w.title, on, duration(ours.Seconds), ours.mebibytes)
		judge := func(target string, met bool) string { // targets are for the default backend
			if on != w.backends[0] {
				return ""
			}
			return target + map[bool]string{true: ", met", false: ", **missed**"}[met]
		}
		if len(w.peers) == 0 {
			rows += fmt.Sprintf("| | | | | %s |\n", judge("under "+duration(w.within), ours.Seconds < w.within))
			return
		}
		p := w.peers[k]
		peer := measure(dir, python, "bench/peers/main.py", p.function, dir, device)
		gap := floats.Distance(ours.Values, peer.Values, 2) / floats.Norm(peer.Values, 2)
		if !(gap <= w.tolerance) {
			log.Fatalf("%s: the outputs of %s and %s differ by %.2g", w.title, on, p.name, gap)
		}
		ratio, target := table.Number(peer.Seconds/ours.Seconds)+"×", ""
		if peer.Parts != nil {
			of := func(part string) float64 { return peer.Parts[part] / ours.Parts[part] }
			parts := slices.SortedFunc(maps.Keys(peer.Parts), func(a, b string) int { return cmp.Compare(of(a), of(b)) })
			ratio += fmt.Sprintf("; least for %s, %.2g×, and %s, %.2g×", parts[0], of(parts[0]), parts[1], of(parts[1]))
		}
		if p.target > 0 {
			target = judge(fmt.Sprintf("%v×", p.target), peer.Seconds >= p.target*ours.Seconds)
		}
		rows += fmt.Sprintf("%s | %s | %d | %.0e | %s | %s |\n", p.name, duration(peer.Seconds), peer.mebibytes, gap, ratio, target)
	}
	for i, on := range w.backends {
		ours := self(on) // it writes the inputs, with the weights that this backend has trained
		for k := 0; k == 0 || i == 0 && k < len(w.peers); k++ {
			row(on, ours, k)
		}
	}
	return rows
}

func duration(seconds float64) string {
	switch {
	case seconds < 1e-3:
		return table.Number(1e6*seconds) + " µs"
	case seconds < 1:
		return table.Number(1e3*seconds) + " ms"
	}
	return table.Number(seconds) + " s"
}
