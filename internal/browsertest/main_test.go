//go:build browser

package browsertest

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"cfrlab/internal/engine"
	"cfrlab/internal/lab"
	"cfrlab/internal/testkit"
)

var (
	// clone holds the files that git tracks or would track.
	clone string
	// fullSize trains whole models, and starts from an empty module cache.
	// Otherwise networks train as in check --reduced.
	fullSize = os.Getenv("CFRLAB_TEST_FULL") != ""
	// keptHome is a CFRLAB_HOME to use again from run to run, in place of an empty one. It saves minutes of set-up.
	keptHome = os.Getenv("CFRLAB_TEST_HOME")
)

// reducedSteps is the step limit of check --reduced, so that all of the tests share their stored models.
const reducedSteps = "40"

func TestMain(m *testing.M) {
	scratch := testkit.Must(os.MkdirTemp("", "cfrlab browser test"))
	defer func() { _ = os.RemoveAll(scratch) }()
	// Go's build cache goes by a package's folder, so a kept home keeps the clone's path too.
	clone = filepath.Join(cmp.Or(keptHome, scratch), "clone")
	testkit.Must(0, os.RemoveAll(clone))
	copyCheckout(clone)
	testkit.Must(0, os.Setenv("CFRLAB_HOME", cmp.Or(keptHome, filepath.Join(scratch, "home"))))
	testkit.Must(0, os.Unsetenv("CFRLAB_STORE"))
	if fullSize {
		// Cells must build from the modules that set-up fetches, and not from a developer's.
		testkit.Must(0, os.Setenv("GOMODCACHE", filepath.Join(scratch, "modules")))
		defer func() { _ = exec.Command("go", "clean", "-modcache").Run() }()
	} else {
		testkit.Must(0, os.Setenv(engine.StepLimit, reducedSteps))
	}
	m.Run()
}

// copyCheckout copies the files that git tracks or would track.
func copyCheckout(to string) {
	root := lab.Checkout()
	list := exec.Command("git", "-C", root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	files := testkit.Must(list.Output())
	for name := range strings.SplitSeq(strings.Trim(string(files), "\x00"), "\x00") {
		content, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			continue // deleted, and not yet committed
		}
		target := filepath.Join(to, name)
		testkit.Must(0, os.MkdirAll(filepath.Dir(target), 0o777))
		testkit.Must(0, os.WriteFile(target, content, 0o666))
	}
}

// cfrlab runs the clone's binary in dir, and returns all that it prints.
func cfrlab(t *testing.T, dir string, args ...string) (string, error) {
	testkit.OK(t, exec.Command("make", "-C", clone, "build").Run())
	cmd := exec.CommandContext(t.Context(), filepath.Join(clone, "bin", "cfrlab"), args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func freePort(t testing.TB) string {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	testkit.OK(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// makeLab starts the lab until the test ends, and returns its origin and token.
func makeLab(t testing.TB) (origin, token string) {
	origin, token, _ = makeLabWithStop(t)
	return origin, token
}

// makeLabWithStop is [makeLab] with a function that presses Ctrl-C, and returns the log from the address on.
func makeLabWithStop(t testing.TB) (origin, token string, pressCtrlC func() string) {
	ctx, stop := context.WithTimeout(context.Background(), 20*time.Minute)
	cmd := exec.CommandContext(ctx, "make", "lab", "LAB_FLAGS=--no-browser --port "+freePort(t))
	cmd.Dir, cmd.SysProcAttr = clone, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = append(os.Environ(), "JUPYTER_TOKEN=") // which must not turn the token off
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	log := testkit.Must(cmd.StderrPipe())
	start := time.Now()
	testkit.OK(t, cmd.Start())
	drained := make(chan struct{})
	var rest strings.Builder
	pressCtrlC = sync.OnceValue(func() string {
		stop()
		<-drained // the log closes once the server is gone too
		_ = cmd.Wait()
		return rest.String()
	})
	t.Cleanup(func() { pressCtrlC() })
	defer func() {
		go func() {
			_, _ = io.Copy(&rest, log)
			close(drained)
		}()
	}()

	address := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/\S*token=([0-9a-f]{32,})`)
	var seen []string
	for lines := bufio.NewScanner(log); lines.Scan(); seen = append(seen, lines.Text()) {
		if match := address.FindStringSubmatch(lines.Text()); match != nil {
			t.Logf("make lab was ready after %v", time.Since(start).Round(time.Second))
			return match[1], match[2], pressCtrlC
		}
	}
	t.Fatalf("make lab printed no address with a token:\n%s", strings.Join(seen, "\n"))
	return "", "", nil
}
