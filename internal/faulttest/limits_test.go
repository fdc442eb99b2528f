//go:build faults

package faulttest

import (
	"context"
	endian "encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cfrlab/internal/safefile"
	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
)

// capped runs a line under caps on memory and time, which end it with another status than 0 or 1.
func (u user) capped(line string, mebibytes int, limit time.Duration) (string, int) {
	ctx, cancel := context.WithTimeout(u.Context(), limit)
	defer cancel()
	plain := u.command(line)
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", fmt.Sprintf(`ulimit -d %d && exec "$0" "$@"`, mebibytes<<10)}, plain.Args...)...)
	cmd.Dir, cmd.Env = plain.Dir, plain.Env
	output, _ := cmd.CombinedOutput()
	return string(output[max(0, len(output)-2000):]), cmd.ProcessState.ExitCode()
}

func (u user) write(name, content string) {
	testkit.OK(u, safefile.Write(filepath.Join(u.dir, name), []byte(content)))
}

func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func TestEachLimitFromBothSides(t *testing.T) {
	u := newUser(t)
	star := func(n int) string {
		return lines(n-1, func(i int) string { return fmt.Sprintf("v%d -> v%d : 0.3", i/8, i+1) })
	}
	dense := func(n int) string {
		return lines(n, func(i int) string { return fmt.Sprintf("u%d -> v%d : 0.001", i/1000, i%1000) })
	}
	nested := func(n int) string {
		return "digraph {" + strings.Repeat("{", n) + "a -> b" + strings.Repeat("}", n) + "}"
	}
	padded := func(n int) string { return "a -> b\n" + strings.Repeat("# a comment.....\n", n/17+1)[:n-7] }
	for name, content := range map[string]string{
		"nodes": star(100_000), "nodes+": star(100_001), "edges": dense(1_000_000), "edges+": dense(1_000_001),
		"nesting": nested(99), "nesting+": nested(1_000_000), "bytes": padded(64 << 20), "bytes+": padded(64<<20 + 1),
	} {
		u.write(name, content)
	}
	huge := picture.White(8, 8).PNG()
	endian.BigEndian.PutUint32(huge[16:], 8_000_001)
	endian.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	u.write("pixels+.png", string(huge))
	u.write("pixels.png", string(picture.White(8000, 8000).PNG()))
	for _, n := range []int{64, 65} {
		dir, names := fmt.Sprint("variables", n), strings.Fields(lines(n, func(i int) string { return fmt.Sprint("v", i) }))
		u.write(dir+"/graph.dag", strings.Join(names, " -> "))
		u.write(dir+"/labels.csv", "file,"+strings.Join(names, ",")+"\n"+lines(40, func(i int) string {
			u.write(fmt.Sprintf("%s/%d.png", dir, i), string(picture.White(4, 4).PNG()))
			return fmt.Sprint(i, ".png", strings.Repeat(fmt.Sprint(",", i), n))
		}))
	}
	for line, phrase := range map[string]string{
		"ers nodes --json": "", "ers nodes+": "limit", "ers edges --json": "", "ers edges+": "limit", "ers nesting": "", "ers nesting+": "limit",
		"ers bytes": "", "ers bytes+": "64 MiB", "corrupt pixels.png o --kind contrast --severity 1": "", "corrupt pixels+.png o": "64 megapixels",
		"counterfactual variables64/0.png o --dataset variables64 --steps 2": "", "train --dataset variables65": "limit for a model is 64",
	} {
		want, limit := 0, time.Minute
		if phrase != "" {
			want, limit = 1, 10*time.Second
		}
		start := time.Now()
		if output, status := u.capped(line, 3072, limit); status != want || !strings.Contains(output, phrase) {
			t.Errorf("cfrlab %s: status %d\n%s", line, status, output)
		}
		t.Logf("cfrlab %s: %v", line, time.Since(start).Round(100*time.Millisecond))
	}
}

// The images of the larger set would take 1.2 GiB, and those of the smaller a tenth of that.
func TestTenTimesTheImagesFitTheSameMemory(t *testing.T) {
	for _, n := range []int{2500, 25_000} {
		u := newUser(t)
		u.write("d/graph.dag", "a -> b")
		u.write("one.png", string(picture.White(128, 128).PNG()))
		u.write("d/labels.csv", "file,a,b\n"+lines(n, func(i int) string {
			testkit.OK(t, os.Link(filepath.Join(u.dir, "one.png"), filepath.Join(u.dir, "d", fmt.Sprint(i, ".png"))))
			return fmt.Sprintf("%d.png,%d,%d", i, i%7, i%11)
		}))
		if output, status := u.capped("study --out o --dataset d --steps 20 --kind fog --severity 1", 1024, 2*time.Minute); status != 0 {
			t.Errorf("%d images: status %d\n%s", n, status, output)
		}
	}
}
