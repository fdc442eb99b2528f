//go:build browser && hub

package browsertest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"cfrlab/internal/safefile"
	"cfrlab/internal/testkit"
)

const proxyRelease = "configurable-http-proxy@5.3.0"

// hubPageConfig turns off two parts of JupyterLab. Its debugger throws an error after each cell of a kernel that
// has none, which harms nothing but would fail the test. The announcements cover a part of the page.
const hubPageConfig = `{"disabledExtensions": {
	"@jupyterlab/debugger-extension": true,
	"@jupyterlab/apputils-extension:announcements": true
}}`

// hubUsers has the user ID of each user of the hub. They have no privilege, and no account on the machine.
var hubUsers = map[string]int{"ada": 61001, "grace": 61002}

// jupyterHub is a running JupyterHub whose users share one installation of the kernel, which they can only read.
type jupyterHub struct {
	address  string // with https, the base URL and a last slash; its certificate is self-signed
	password string // of every user
	prefix   string // the hub's Python environment, where the kernel is installed
	homes    string // holds each user's home folder
}

// startHub runs a hub until the test ends. It must run as root, in order to become each user.
func startHub(t *testing.T) jupyterHub {
	if os.Geteuid() != 0 {
		t.Fatal("the hub's test needs root, to run each user's server under another ID")
	}
	h := jupyterHub{
		address:  "https://127.0.0.1:" + freePort(t) + "/class/",
		password: rand.Text(),
		prefix:   filepath.Join(hubFolder(t), "python"),
		homes:    publicTempDir(t),
	}
	h.install(t)
	for user := range hubUsers {
		h.makeHome(t, user)
	}
	state := t.TempDir()
	mustExec(t, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1", "-subj", "/CN=127.0.0.1",
		"-keyout", filepath.Join(state, "key.pem"), "-out", filepath.Join(state, "certificate.pem"))
	settings := testkit.Must(json.Marshal(map[string]any{
		"address": h.address, "password": h.password, "homes": h.homes, "users": hubUsers,
		"hubPort": freePort(t), "proxyPort": freePort(t), "proxy": h.proxy(),
	}))
	config := testkit.Must(filepath.Abs(filepath.Join("testdata", "jupyterhub_config.py")))
	log := testkit.Must(os.Create(filepath.Join(state, "log")))
	cmd := exec.CommandContext(t.Context(), filepath.Join(h.prefix, "bin", "jupyterhub"), "--config", config)
	cmd.Dir = state
	cmd.Env = append(os.Environ(), "HUB_SETTINGS="+string(settings))
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // it then stops the users' servers
	testkit.OK(t, cmd.Start())
	logged := func() string { return string(testkit.Must(os.ReadFile(log.Name()))) }
	t.Cleanup(func() {
		_ = cmd.Wait()
		if t.Failed() {
			text := logged()
			t.Log("the end of the hub's log:\n" + text[max(0, len(text)-4000):])
		}
	})
	eventually(t, "the hub is running", func() bool { return strings.Contains(logged(), "JupyterHub is now running") })
	return h
}

// hubFolder is where the hub and the kernel are installed.
// A kept home keeps it beside its tools, for one test at a time.
func hubFolder(t *testing.T) string {
	if keptHome == "" {
		return publicTempDir(t)
	}
	tools := filepath.Join(keptHome, "tools")
	testkit.OK(t, os.MkdirAll(tools, 0o755))
	dir := filepath.Join(filepath.Dir(testkit.Must(filepath.EvalSymlinks(tools))), "hub")
	t.Cleanup(testkit.Must(safefile.Lock(t.Context(), dir, "hub")))
	return dir
}

// publicTempDir is like t.TempDir, but every user can read it.
func publicTempDir(t *testing.T) string {
	dir := t.TempDir()
	testkit.OK(t, os.Chmod(filepath.Dir(dir), 0o755))
	return dir
}

func (h jupyterHub) proxy() string {
	return filepath.Join(h.prefix, "node_modules", ".bin", "configurable-http-proxy")
}

// install does what an administrator does: it installs JupyterHub and JupyterLab, and then the kernel.
func (h jupyterHub) install(t *testing.T) {
	if _, err := os.Stat(h.proxy()); err != nil {
		mustExec(t, "/usr/bin/python3", "-m", "venv", h.prefix) // the one on the PATH may be in root's home
		for _, pins := range []string{"../setup/pins/jupyter.txt", "../../docker/hub.txt"} {
			mustExec(t, filepath.Join(h.prefix, "bin", "pip"), "install", "--no-deps", "--no-compile", "-r", pins)
		}
		mustExec(t, "npm", "install", "--ignore-scripts", "--prefix", h.prefix, proxyRelease)
	}
	pageConfig := filepath.Join(h.prefix, "etc", "jupyter", "labconfig", "page_config.json")
	testkit.OK(t, safefile.Write(pageConfig, []byte(hubPageConfig)))
	if output, err := cfrlab(t, clone, "kernel", "install", "--prefix", h.prefix); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// makeHome gives a user a home with a warm build cache, which saves minutes.
// The cache's files are links to those of the test's own.
func (h jupyterHub) makeHome(t *testing.T, user string) {
	cache := filepath.Join(h.home(user), ".cache", "go-build")
	testkit.OK(t, os.MkdirAll(filepath.Dir(cache), 0o700))
	testkit.OK(t, os.Mkdir(h.notebooks(user), 0o700))
	mustExec(t, "cp", "-al", strings.TrimSpace(mustExec(t, "go", "env", "GOCACHE")), cache)
	mustExec(t, "find", h.home(user), "-type", "d", "-exec", "chown", owner(user), "{}", "+")
}

func owner(user string) string { return fmt.Sprintf("%d:%[1]d", hubUsers[user]) }

func (h jupyterHub) home(user string) string { return filepath.Join(h.homes, user) }

// notebooks is the folder that a user's JupyterLab shows. After writing in it, call [jupyterHub.handOver].
func (h jupyterHub) notebooks(user string) string { return filepath.Join(h.home(user), "notebooks") }

// handOver makes a user the owner of all that is in their notebooks' folder.
func (h jupyterHub) handOver(t testing.TB, user string) {
	mustExec(t, "chown", "-R", owner(user), h.notebooks(user))
}

// server is the address of a user's Jupyter server, without a last slash.
func (h jupyterHub) server(user string) string { return h.address + "user/" + user }

// logIn opens a browser, fills in the hub's form, and waits for the user's JupyterLab.
func (h jupyterHub) logIn(t testing.TB, user string) tab {
	p := open(t, "about:blank")
	testkit.OK(t, proto.SecuritySetIgnoreCertificateErrors{Ignore: true}.Call(p))
	p.MustNavigate(h.address + "hub/login").MustWaitLoad()
	p.MustElement("#username_input").MustInput(user)
	p.MustElement("#password_input").MustInput(h.password)
	p.MustElement("#login_submit").MustClick()
	p.Timeout(5 * time.Minute).MustElement("#jp-main-statusbar")
	return p
}

// mustExec runs a program, and returns all that it prints.
func mustExec(t testing.TB, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

// newestChange is the latest time at which anything in dir was made, written or removed.
func newestChange(t testing.TB, dir string) (newest time.Time) {
	testkit.OK(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if changed := testkit.Must(entry.Info()).ModTime(); changed.After(newest) {
			newest = changed
		}
		return nil
	}))
	return newest
}

// trainAndDraw stores a model, and draws a chart.
const trainAndDraw = `%env CFRLAB_STEP_LIMIT=2
import (
	"cfrlab/datasets/pendulum"
	"cfrlab/lib/chart"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/models"
	"cfrlab/lib/nb"
)
%%
nb.Must(models.Train(nb.Context(), models.Config{Data: pendulum.Default()}))
graph := nb.Must(dag.Parse("rain -> wet"))
nb.Show(chart.Graph(nb.Must(ers.FirstOrder(graph))))`

// useTools fails if any of the shared programs does not run.
const useTools = `!id -u && go env GOCACHE && cfrlab store list && "$CFRLAB_PYTHON" -c "import numpy"`

func TestHub(t *testing.T) {
	h := startHub(t)
	// The kernel must need neither the clone nor the binary that installed it.
	testkit.OK(t, os.Rename(clone, clone+"-moved"))
	t.Cleanup(func() { testkit.OK(t, os.Rename(clone+"-moved", clone)) })
	shared := filepath.Join(h.prefix, "share")
	installed := newestChange(t, shared)

	for user, id := range hubUsers {
		writeScratchNotebook(t, filepath.Join(h.notebooks(user), "scratch.ipynb"))
		h.handOver(t, user)
		p := h.logIn(t, user)
		p.MustSetViewport(1280, 1600, 1, false)
		p.MustNavigate(h.server(user) + "/lab/tree/scratch.ipynb").MustWaitLoad()

		shown := p.runCells(trainAndDraw, useTools, `!touch "$CFRLAB_SHARED/mine"`)
		p.drawn(1)
		p.screenshot(user)
		lacks(t, shown[0]+shown[1], "failed", "loaded")
		testkit.Holds(t, shown[1], strconv.Itoa(id), filepath.Join(h.home(user), ".cache", "go-build"), "scmvae")
		testkit.Holds(t, shown[2], "Permission denied", "The command on line 1 failed.")
		testkit.Must(os.Stat(filepath.Join(h.home(user), ".cache", "cfrlab", "store")))

		p.startCells("!echo asleep; sleep 3600", nextCell)
		p.untilShown("asleep")
		p.pressStop()
		wantOutputs(t, p.outputs(), "asleep\nThe cell was interrupted.", notRun)
	}
	if changed := newestChange(t, shared); !changed.Equal(installed) {
		t.Errorf("%s was written to at %v", shared, changed)
	}
}
