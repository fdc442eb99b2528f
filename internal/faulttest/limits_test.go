//go:build faults

package faulttest

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
)

// caps bound what a command may use. Passing one ends it with another status than 0 or 1.
type caps struct {
	mebibytes int
	// cpu counts processor time, so that a busy machine does not fail a test.
	cpu time.Duration
}

// hangFactor times the cap on processor time is how long a command may run by the clock.
const hangFactor = 20

var (
	// workCaps are for the largest input that is accepted.
	workCaps = caps{mebibytes: 3072, cpu: time.Minute}
	// refusalCaps are for an input past a limit, which must be refused quickly.
	refusalCaps = caps{mebibytes: 3072, cpu: 10 * time.Second}
)

// ending is how a command ended.
type ending struct {
	status int
	output string // the last part
	cpu    time.Duration
}

// capped runs a line under caps on memory and time.
func (u user) capped(line string, c caps) ending {
	ctx, cancel := context.WithTimeout(u.Context(), hangFactor*c.cpu)
	defer cancel()
	plain := u.command(line)
	script := fmt.Sprintf(`ulimit -d %d && ulimit -t %.0f && exec "$0" "$@"`, c.mebibytes*1024, c.cpu.Seconds())
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", script}, plain.Args...)...)
	cmd.Dir = plain.Dir
	cmd.Env = slices.Concat(plain.Env, []string{"GOMAXPROCS=2"}) // the caps are for two cores
	start := time.Now()
	output, _ := cmd.CombinedOutput()
	e := ending{
		status: cmd.ProcessState.ExitCode(),
		output: string(output[max(0, len(output)-2000):]),
		cpu:    cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(),
	}
	u.Logf("cfrlab %s: %.1f s, and %.1f s of CPU time", line, time.Since(start).Seconds(), e.cpu.Seconds())
	return e
}

// accepts checks that a line succeeds under the caps.
func (u user) accepts(line string, c caps) ending {
	u.Helper()
	e := u.capped(line, c)
	if e.status != 0 {
		u.Errorf("cfrlab %s: status %d\n%s", line, e.status, e.output)
	}
	return e
}

// refuses checks that a line fails quickly, with a message that holds the phrase.
func (u user) refuses(line, phrase string) {
	u.Helper()
	e := u.capped(line, refusalCaps)
	if e.status != 1 || !strings.Contains(e.output, phrase) {
		u.Errorf("cfrlab %s: status %d, want a refusal with %q\n%s", line, e.status, phrase, e.output)
	}
}

func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

// numberedImage is a square PNG file that is white but for its first pixels, which hold i.
// No two are the same, so a data set keeps them all.
func numberedImage(side, i int) string {
	m := picture.White(side, side)
	binary.BigEndian.PutUint32(m.Pix, uint32(i))
	return string(m.PNG())
}

func TestEachLimitOfAGraphFromBothSides(t *testing.T) {
	tree := func(nodes int) string {
		return lines(nodes-1, func(i int) string { return fmt.Sprintf("v%d -> v%d : 0.3", i/8, i+1) })
	}
	dense := func(edges int) string {
		return lines(edges, func(i int) string { return fmt.Sprintf("u%d -> v%d : 0.001", i/1000, i%1000) })
	}
	nested := func(levels int) string {
		return "digraph {" + strings.Repeat("{", levels) + "a -> b" + strings.Repeat("}", levels) + "}"
	}
	padded := func(bytes int) string {
		const comment = "# a comment.....\n"
		return ("a -> b\n" + strings.Repeat(comment, bytes/len(comment)+1))[:bytes]
	}
	u := newUser(t)
	for _, limit := range []struct {
		name         string
		graph        func(size int) string
		within, past int
		flags        string
		phrase       string
	}{
		{name: "nodes", graph: tree, within: 100_000, past: 100_001, flags: " --json", phrase: "limit"},
		{name: "edges", graph: dense, within: 1_000_000, past: 1_000_001, flags: " --json", phrase: "limit"},
		{name: "nesting", graph: nested, within: 99, past: 1_000_000, phrase: "limit"},
		{name: "bytes", graph: padded, within: 64 << 20, past: 64<<20 + 1, phrase: "64 MiB"},
	} {
		u.write(limit.name, limit.graph(limit.within))
		u.accepts("ers "+limit.name+limit.flags, workCaps)
		u.write(limit.name+"+", limit.graph(limit.past))
		u.refuses("ers "+limit.name+"+", limit.phrase)
	}
}

func TestTheLimitOfAnImageFromBothSides(t *testing.T) {
	u := newUser(t)
	u.write("pixels.png", string(picture.White(8000, 8000).PNG()))
	u.accepts("corrupt pixels.png o --kind contrast --severity 1", workCaps)

	// Only the header of this file is large. These are the offsets of its chunk, its width and its checksum.
	const chunk, width, checksum = 12, 16, 29
	huge := picture.White(8, 8).PNG()
	binary.BigEndian.PutUint32(huge[width:], 8_000_001)
	binary.BigEndian.PutUint32(huge[checksum:], crc32.ChecksumIEEE(huge[chunk:checksum]))
	u.write("pixels+.png", string(huge))
	u.refuses("corrupt pixels+.png o", "64 megapixels")
}

func TestTheLimitOfAModelsVariablesFromBothSides(t *testing.T) {
	u := newUser(t)
	for _, n := range []int{64, 65} {
		dir := fmt.Sprint("variables", n)
		names := strings.Fields(lines(n, func(i int) string { return fmt.Sprint("v", i) }))
		u.write(dir+"/graph.dag", strings.Join(names, " -> "))
		labels := "file," + strings.Join(names, ",") + "\n"
		for i := range 40 {
			u.write(fmt.Sprintf("%s/%d.png", dir, i), numberedImage(4, i))
			labels += fmt.Sprint(i, ".png", strings.Repeat(fmt.Sprint(",", i), n), "\n")
		}
		u.write(dir+"/labels.csv", labels)
	}
	u.accepts("counterfactual variables64/0.png o --dataset variables64 --steps 2", workCaps)
	u.refuses("train --dataset variables65", "limit for a model is 64")
}

func TestTooManySeedsAreRefused(t *testing.T) {
	u := newUser(t)
	u.write("pair.dag", "a -> b")
	const seeds = " --seeds 99999999999999"
	u.refuses("study --out o"+seeds, "1000")
	u.refuses("study --out o --dry-run"+seeds, "1000")
	u.refuses("margin --out o --lipschitz default"+seeds, "1000")
	u.refuses("graph evidence pair.dag --out o --dataset scene --truth pair.dag"+seeds, "1000")
}

// Opening a named pipe waits until another process writes to it.
func TestFIDDoesNotWaitForAPipe(t *testing.T) {
	u := newUser(t)
	for _, name := range []string{"pipe", "pipe.npy", "pipe.npz"} {
		testkit.OK(t, syscall.Mkfifo(u.path(name), 0o666))
		u.refuses("fid "+name+" "+name, "a pipe or a device")
	}
}
