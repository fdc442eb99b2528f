//go:build faults

package faulttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

var binary string

func TestMain(m *testing.M) {
	dir := testkit.Must(os.MkdirTemp("", "cfrlab faults"))
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "cfrlab")
	testkit.Must(exec.Command("go", "build", "-o", binary, "cfrlab/cmd/cfrlab").Output())
	m.Run()
}

// user runs the command in a folder and with a store of their own.
type user struct {
	*testing.T
	dir, store string
	environ    []string
}

func newUser(t *testing.T, environ ...string) user {
	return user{t, t.TempDir(), t.TempDir(), environ}
}

func (u user) command(line string) *exec.Cmd {
	cmd := exec.CommandContext(u.Context(), binary, strings.Fields(line)...)
	cmd.Dir, cmd.Env = u.dir, append(append(os.Environ(), "CFRLAB_STORE="+u.store), u.environ...)
	return cmd
}

func (u user) run(line string) string {
	u.Helper()
	output, err := u.command(line).CombinedOutput()
	if err != nil {
		u.Fatalf("cfrlab %s: %v\n%s", line, err, output)
	}
	return string(output)
}

func (u user) read(name string) string {
	return string(testkit.Must(os.ReadFile(filepath.Join(u.dir, name))))
}

// finished returns the time of each entry but the checkpoints, which go when their training ends.
func (u user) finished() map[string]int64 {
	times := map[string]int64{}
	for _, path := range testkit.Must(filepath.Glob(filepath.Join(u.store, "*", strings.Repeat("[0-9a-f]", 32)))) {
		if stat, err := os.Stat(path); err == nil && !strings.Contains(path, "checkpoint") {
			times[path] = stat.ModTime().UnixNano()
		}
	}
	return times
}

// keeps checks that no entry of before has been lost or made again.
func (u user) keeps(before map[string]int64) {
	u.Helper()
	now := u.finished()
	for path, time := range before {
		if now[path] != time {
			u.Fatalf("%s was lost or made again", path)
		}
	}
}
