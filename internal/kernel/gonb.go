package kernel

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/go-zeromq/zmq4"
)

const (
	// longestTempDir keeps the paths of the Unix sockets in the kernel's folder within the system's 104 bytes.
	longestTempDir = 40
	// connectRetry is how often the kernel tries to reach a GoNB that is starting.
	connectRetry = 20 * time.Millisecond
	// logTailLines is how much of GoNB's log is in the error if it dies.
	logTailLines = 30
)

// gonb is GoNB's process, and the sockets to it.
type gonb struct {
	connection
	dir      string // a private folder, for the sockets of GoNB and of the widgets
	buildDir string // where GoNB writes and builds each cell's main.go
	command  *exec.Cmd
	cleaner  *cleaner
	ended    chan struct{} // closed when the process has ended

	shell, stdin, iopub zmq4.Socket
	replies, published  chan message    // what arrives on shell and on iopub
	ready               chan struct{}   // closed when GoNB has answered
	info                json.RawMessage // its kernel_info_reply, once it is ready
}

// startGoNB starts GoNB in a session of its own, which everything that a cell starts inherits.
func startGoNB(config Config) (*gonb, error) {
	parent := os.TempDir()
	if len(parent) > longestTempDir {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "cfrlab-")
	if err != nil {
		return nil, err
	}
	g := &gonb{
		dir:       dir,
		ended:     make(chan struct{}),
		replies:   make(chan message),
		published: make(chan message),
		ready:     make(chan struct{}),
	}
	g.connection = connection{
		Transport: "ipc", IP: filepath.Join(dir, "gonb"), Scheme: signatureScheme, Key: rand.Text(),
		ShellPort: 1, ControlPort: 2, StdinPort: 3, IOPubPort: 4, HeartbeatPort: 5,
	}
	if err := g.start(config); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start GoNB: %w", err), os.RemoveAll(dir))
	}
	return g, nil
}

func (g *gonb) start(config Config) error {
	// The file keeps its name, because GoNB reads the kernel's ID from it.
	connectionFile := filepath.Join(g.dir, filepath.Base(config.ConnectionFile))
	if err := os.WriteFile(connectionFile, encode(g.connection), 0o600); err != nil {
		return err
	}
	// GoNB logs stack traces even when all is well, so its log stays out of Jupyter's.
	log, err := os.Create(g.logPath())
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	g.command = exec.Command("gonb", "-kernel", connectionFile, "-go_work", config.Library, "-raw_error")
	g.command.Env = append(os.Environ(), "CFRLAB_WIDGETS="+g.dir)
	g.command.Stderr = log
	g.command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := g.command.Start(); err != nil {
		return err
	}
	go func() {
		_ = g.command.Wait() // failure reads the outcome
		close(g.ended)
	}()
	g.cleaner, err = startCleaner(config.CleanUp, g.command.Process.Pid)
	if err != nil {
		return errors.Join(err, g.command.Process.Kill())
	}
	g.cleaner.add(g.dir)
	return nil
}

func (g *gonb) logPath() string { return filepath.Join(g.dir, "gonb.log") }

// failure describes the death of GoNB.
func (g *gonb) failure() error {
	log, _ := os.ReadFile(g.logPath()) // without it, the error is only shorter
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	tail := strings.Join(lines[max(0, len(lines)-logTailLines):], "\n")
	return fmt.Errorf("GoNB has ended (%v). The end of its log:\n%s", g.command.ProcessState, tail)
}

// stop ends every process of GoNB's session, and removes its folders.
func (g *gonb) stop() { g.cleaner.run() }

// connect waits until GoNB answers.
func (g *gonb) connect(ctx context.Context) error {
	// GoNB sends a request for input to the socket on stdin that has the ID of the cell's socket on shell.
	options := []zmq4.Option{
		zmq4.WithID(zmq4.SocketIdentity("cfrlab")), zmq4.WithDialerRetry(connectRetry), zmq4.WithDialerMaxRetries(-1),
	}
	// The sockets outlast ctx, so that a cell that is interrupted by a shutdown can finish.
	lifetime, closeSockets := context.WithCancel(context.Background())
	go func() {
		<-g.ended
		closeSockets()
	}()
	g.shell = zmq4.NewDealer(lifetime, options...)
	g.stdin = zmq4.NewDealer(lifetime, options...)
	g.iopub = zmq4.NewSub(lifetime, options...)
	err := errors.Join(
		g.shell.Dial(g.endpoint(g.ShellPort)),
		g.stdin.Dial(g.endpoint(g.StdinPort)),
		g.iopub.Dial(g.endpoint(g.IOPubPort)),
		g.iopub.SetOption(zmq4.OptionSubscribe, ""),
	)
	if err != nil {
		<-g.ended // dialling goes on for as long as GoNB lives
		return g.failure()
	}
	go g.receive(g.shell, func(m message) { g.replies <- m })
	go g.receive(g.iopub, func(m message) { g.published <- m })

	// What GoNB publishes is lost until it has read the subscription, so the first request may need repeating.
	const patience = time.Second
	for g.info == nil {
		attempt, cancel := context.WithTimeout(ctx, patience)
		g.info, err = g.ask(attempt, newMessage("kernel_info_request", fields{}), func(message) {})
		cancel()
		if err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	close(g.ready)
	return nil
}

func (g *gonb) isReady() bool {
	select {
	case <-g.ready:
		return true
	default:
		return false
	}
}

// ask sends a request, and returns the content of the reply once GoNB is idle again.
// It calls output for all that GoNB publishes meanwhile, but for its status.
func (g *gonb) ask(ctx context.Context, request message, output func(message)) (json.RawMessage, error) {
	g.write(g.shell, request)
	var reply json.RawMessage
	isIdle := false
	for reply == nil || !isIdle {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-g.ended:
			return nil, g.failure()
		case m := <-g.replies:
			if m.parent.ID == request.header.ID {
				reply = m.content
			}
		case m := <-g.published:
			if m.header.Type != "status" {
				output(m)
				continue
			}
			var status struct {
				State string `json:"execution_state"`
			}
			m.decode(&status)
			if m.parent.ID == request.header.ID {
				isIdle = status.State == idle
			}
		}
	}
	return reply, nil
}

// runUnseen runs a special command, of which no page sees anything.
func (g *gonb) runUnseen(command string) error {
	request := newMessage("execute_request", executeRequest{Code: command, Silent: true})
	_, err := g.ask(context.Background(), request, func(message) {})
	return err
}
