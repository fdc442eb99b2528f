// Package kernel is the kernel that Jupyter starts. It starts GoNB, which builds and runs the cells, and relays
// the messages of the two. On the way it adds what GoNB lacks:
//
//   - Every cell that fails is an error, and the cells that are queued behind it do not run.
//   - One interrupt stops all that a cell has started, and empties the queue.
//   - A top-level var whose initialiser fails is forgotten, so that it does not break every later cell.
//   - A widget's page gets its answers while a cell runs.
//   - No process outlives the kernel.
//
// Read kernel.go first. cell.go runs a cell and words its failure, with the help of commands.go and variables.go.
// gonb.go and process.go manage GoNB's processes. message.go and sockets.go implement Jupyter's protocol,
// which is described at https://jupyter-client.readthedocs.io/en/stable/messaging.html.
package kernel

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"time"

	"github.com/go-zeromq/zmq4"

	"cfrlab/internal/live"
)

// Config says what to run.
type Config struct {
	ConnectionFile string // Jupyter's file with the ports to listen on, and the key that signs the messages
	Library        string // the folder of the module that cells import
	// CleanUp is a command line that runs [CleanUp] when that function's arguments are added to it.
	CleanUp []string
}

// parentPoll is how often the kernel checks that Jupyter is still there.
const parentPoll = time.Second

// kernel is the state of [Run].
type kernel struct {
	jupyter *jupyter
	gonb    *gonb
	queue   *queue
	end     context.CancelFunc
}

// Run serves Jupyter until it shuts the kernel down, ctx ends, or GoNB dies. Only the last is an error.
// It finds gonb on the PATH. While it runs, SIGINT interrupts the cell and not the process.
func Run(ctx context.Context, config Config) error {
	signal.Reset(os.Interrupt)
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	server, err := listen(config.ConnectionFile)
	if err != nil {
		return err
	}
	defer server.close()
	backEnd, err := startGoNB(config)
	if err != nil {
		return err
	}
	defer backEnd.stop()

	ctx, end := context.WithCancel(ctx)
	defer end()
	k := &kernel{jupyter: server, gonb: backEnd, queue: newQueue(ctx), end: end}
	go server.receive(server.shell, func(m message) { k.handleShell(ctx, m) })
	go server.receive(server.control, k.handleControl)
	go k.watch(ctx, interrupts)

	err = k.work(ctx)
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// watch handles SIGINT, and ends the kernel when Jupyter has ended.
func (k *kernel) watch(ctx context.Context, interrupts <-chan os.Signal) {
	parent := os.Getppid()
	startedByJupyter := os.Getenv("JPY_PARENT_PID") != ""
	ticks := time.Tick(parentPoll)
	for {
		select {
		case <-ctx.Done():
			return
		case <-interrupts:
			k.queue.abort()
		case <-ticks:
			if startedByJupyter && os.Getppid() != parent {
				k.end()
			}
		}
	}
}

// handleShell takes a message of the shell channel. It does not wait for a running cell.
func (k *kernel) handleShell(ctx context.Context, m message) {
	switch m.header.Type {
	case "cfrlab_widget_request":
		go k.answerWidget(ctx, m)
	case "shutdown_request":
		k.shutDown(k.jupyter.shell, m)
	case "comm_open", "comm_msg", "comm_close": // GoNB's own widgets, which talk to a running cell
		if k.gonb.isReady() {
			k.gonb.write(k.gonb.shell, m)
		}
	case "comm_info_request": // which GoNB would leave unanswered
		k.jupyter.reply(k.jupyter.shell, m, fields{"status": "ok", "comms": fields{}})
	case "execute_request", "complete_request", "inspect_request", "kernel_info_request":
		k.queue.add(m)
	}
}

// handleControl takes a message of the control channel.
func (k *kernel) handleControl(m message) {
	switch m.header.Type {
	case "interrupt_request":
		k.queue.abort()
		k.jupyter.reply(k.jupyter.control, m, fields{"status": "ok"})
	case "shutdown_request":
		k.shutDown(k.jupyter.control, m)
	case "kernel_info_request":
		// Jupyter's server holds back a new page's messages until it has this reply, and any status.
		if k.gonb.isReady() {
			k.jupyter.publishStatus(m, k.queue.state())
			k.jupyter.reply(k.jupyter.control, m, k.gonb.info)
		}
	}
}

func (k *kernel) shutDown(channel zmq4.Socket, request message) {
	var content struct{ Restart bool }
	request.decode(&content)
	k.jupyter.reply(channel, request, fields{"status": "ok", "restart": content.Restart})
	k.end()
}

// answerWidget passes a page's request to the widget's process.
func (k *kernel) answerWidget(ctx context.Context, request message) {
	var content struct {
		Widget  string
		Request json.RawMessage
	}
	request.decode(&content)
	answer, err := live.Ask(ctx, k.gonb.dir, content.Widget, content.Request)
	if err != nil {
		k.jupyter.reply(k.jupyter.shell, request, fields{"status": "error", "evalue": err.Error()})
		return
	}
	k.jupyter.reply(k.jupyter.shell, request, fields{"status": "ok", "answer": answer})
}

// work hands GoNB the queued requests, one at a time, until ctx or GoNB ends.
func (k *kernel) work(ctx context.Context) error {
	if err := k.gonb.connect(ctx); err != nil {
		return err
	}
	// Cells build offline, where the go get that GoNB runs before each of them only takes time.
	if err := k.gonb.runUnseen("%noautoget"); err != nil {
		return err
	}
	if err := k.gonb.traceInitialisers(); err != nil {
		return err
	}
	go k.jupyter.receive(k.jupyter.stdin, func(m message) { k.gonb.write(k.gonb.stdin, m) })
	go k.gonb.receive(k.gonb.stdin, func(m message) { k.jupyter.send(k.jupyter.stdin, m) })
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-k.gonb.ended:
			return k.gonb.failure()
		case m := <-k.gonb.published:
			k.jupyter.publish(m)
		case next := <-k.queue.requests:
			if err := k.serve(ctx, next); err != nil {
				return err
			}
		}
	}
	return nil
}

// serve answers one queued request. The kernel is busy meanwhile.
func (k *kernel) serve(ctx context.Context, request queued) error {
	k.queue.busy.Store(true)
	k.jupyter.publishStatus(request.message, busy)
	var content any
	var err error
	switch request.header.Type {
	case "execute_request":
		content, err = k.execute(request)
	case "kernel_info_request":
		content = k.gonb.info
	default:
		content, err = k.gonb.ask(ctx, request.message, k.jupyter.publish)
	}
	if err != nil {
		return err
	}
	k.jupyter.reply(k.jupyter.shell, request.message, content)
	k.queue.busy.Store(false)
	k.jupyter.publishStatus(request.message, idle)
	return nil
}
