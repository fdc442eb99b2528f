//go:build faults

package faulttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

// cfrlab is the path of the built command.
var cfrlab string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == serveArgument {
		serve()
		return
	}
	dir := testkit.Must(os.MkdirTemp("", "cfrlab faults"))
	defer func() { _ = os.RemoveAll(dir) }()
	cfrlab = filepath.Join(dir, "cfrlab")
	testkit.Must(exec.Command("go", "build", "-o", cfrlab, "cfrlab/cmd/cfrlab").Output())
	m.Run()
}

// user runs the command in a folder and with a store of their own.
type user struct {
	*testing.T
	dir, store string
	environ    []string
}

func newUser(t *testing.T, environ ...string) user {
	return user{T: t, dir: t.TempDir(), store: t.TempDir(), environ: environ}
}

func (u user) command(line string) *exec.Cmd {
	cmd := exec.CommandContext(u.Context(), cfrlab, strings.Fields(line)...)
	cmd.Dir = u.dir
	cmd.Env = slices.Concat(os.Environ(), []string{"CFRLAB_STORE=" + u.store}, u.environ)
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

func (u user) path(name string) string { return filepath.Join(u.dir, name) }

func (u user) read(name string) string { return string(testkit.Must(os.ReadFile(u.path(name)))) }

func (u user) write(name, content string) {
	testkit.OK(u, os.MkdirAll(filepath.Dir(u.path(name)), 0o777))
	testkit.OK(u, os.WriteFile(u.path(name), []byte(content), 0o666))
}

// forget deletes one kind of entry from the store, so that the next run has to compute it.
func (u user) forget(kind string) { testkit.OK(u, os.RemoveAll(filepath.Join(u.store, kind))) }

// matches checks that the files have the same bytes as those of another user.
func (u user) matches(other user, names ...string) {
	u.Helper()
	for _, name := range names {
		if u.read(name) != other.read(name) {
			u.Errorf("%s differs from that of an undisturbed local run", name)
		}
	}
}

// finished returns the time of each entry but the checkpoints, which go when their training ends.
func (u user) finished() map[string]int64 {
	times := map[string]int64{}
	entries := filepath.Join(u.store, "*", strings.Repeat("[0-9a-f]", 32))
	for _, path := range testkit.Must(filepath.Glob(entries)) {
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
