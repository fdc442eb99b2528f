package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/backend"
	"cfrlab/lib/table"
)

const tableHeader = `| work | cfrlab | time | MiB | peer | time | MiB | outputs differ by | ratio | target |
|---|---|---|---|---|---|---|---|---|---|
`

// outcome is what one side of a comparison prints.
type outcome struct {
	Seconds float64
	// Values are the outputs, which must agree with those of the other side.
	Values []float64
	// Parts splits Seconds by name, so that the table can show the parts that gain least.
	Parts map[string]float64
	// mebibytes is the peak memory of the process.
	mebibytes int64
}

// measure runs one side as a process, with its store under dir.
func measure(dir string, program string, args ...string) outcome {
	var messages bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "CFRLAB_STORE="+filepath.Join(dir, "store"), "PYTHONDONTWRITEBYTECODE=1")
	cmd.Stderr = &messages
	output, err := cmd.Output()
	if err != nil {
		log.Fatalf("%v: %v\n%s", args, err, &messages)
	}
	var result outcome
	must(0, json.Unmarshal(output, &result))
	kibibytes := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	result.mebibytes = kibibytes / 1024
	return result
}

// compare returns the table's rows for w, which is works()[index].
// Our first backend is compared with every peer, and the other backends with the first peer.
func compare(index int, w work, python, script string) string {
	dir := must(os.MkdirTemp("", "cfrlab-bench"))
	defer func() { _ = os.RemoveAll(dir) }()
	self := must(os.Executable())
	rows := ""
	for i, on := range w.backends {
		// Our side runs first, because it writes the peer's inputs, including the weights that it has trained.
		args := slices.Concat(os.Args[1:], []string{"-side", strconv.Itoa(index), dir, string(on)})
		ours := measure(dir, self, args...)
		if len(w.peers) == 0 {
			rows += w.rowAlone(on, ours)
			continue
		}
		compared := w.peers
		if i > 0 {
			compared = w.peers[:1]
		}
		for _, p := range compared {
			theirs := measure(dir, python, script, p.function, dir, peerDevice(on))
			rows += w.rowBeside(on, ours, p, theirs)
		}
	}
	return rows
}

// peerDevice is where PyTorch runs beside one of our backends, and in what precision.
func peerDevice(on backend.Name) string {
	if on.OnGPU() && !*rehearsal {
		return string(on)
	}
	return "cpu"
}

// rowAlone is the table's row for work that has no peer.
func (w work) rowAlone(on backend.Name, ours outcome) string {
	target := w.verdict(on, "under "+duration(w.within), ours.Seconds < w.within)
	return fmt.Sprintf("| %s | %s | %s | | | | | | %s |\n", w.title, on, ours.cost(), target)
}

// rowBeside is the table's row for our side beside a peer. It stops the command if their outputs disagree.
func (w work) rowBeside(on backend.Name, ours outcome, p peer, theirs outcome) string {
	difference := floats.Distance(ours.Values, theirs.Values, 2) / floats.Norm(theirs.Values, 2)
	tolerance := w.tolerance
	if on == backend.TF32 {
		tolerance = max(tolerance, tf32Tolerance)
	}
	if !(difference <= tolerance) { // also when it is NaN
		log.Fatalf("%s: the outputs of %s and %s differ by %.2g", w.title, on, p.name, difference)
	}
	target := ""
	if p.target > 0 {
		target = w.verdict(on, fmt.Sprintf("%v×", p.target), theirs.Seconds >= p.target*ours.Seconds)
	}
	cells := []string{
		w.title, string(on), ours.cost(), p.name, theirs.cost(),
		fmt.Sprintf("%.0e", difference), speedup(ours, theirs), target,
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

// verdict says whether a target was met. Only the first backend, which is the default, has targets.
func (w work) verdict(on backend.Name, target string, met bool) string {
	switch {
	case on != w.backends[0]:
		return ""
	case met:
		return target + ", met"
	}
	return target + ", **missed**"
}

// speedup says how many times faster our side is. If the work has parts, it names the two that gain least.
func speedup(ours, theirs outcome) string {
	text := table.Number(theirs.Seconds/ours.Seconds) + "×"
	if theirs.Parts == nil {
		return text
	}
	ratio := func(part string) float64 { return theirs.Parts[part] / ours.Parts[part] }
	parts := slices.SortedFunc(maps.Keys(theirs.Parts), func(a, b string) int {
		return cmp.Compare(ratio(a), ratio(b))
	})
	least, next := parts[0], parts[1]
	return text + fmt.Sprintf("; least for %s, %.2g×, and %s, %.2g×", least, ratio(least), next, ratio(next))
}

// cost fills two cells of a row: the time and the peak memory.
func (o outcome) cost() string {
	return fmt.Sprintf("%s | %d", duration(o.Seconds), o.mebibytes)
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
