// Package program measures a model that another program runs, in any language and on any machine.
//
// The program reads one request from each line of its stdin:
//
//	{"images": "in.npy", "out": "out.npy", "do": [{"angle": 12.5}, {"pose": "left"}, {}]}
//
// images is uint8 [n, height, width, 3]. The program writes their counterfactuals under each do to out, as
// [len(do), n, height, width, 3], and then prints the line "done". docs/programs.md has the whole contract.
//
// [New] runs such a program here. [Folder] writes the same requests to files, for another machine.
// Start with program.go. request.go and answer.go have the two halves of the contract.
package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
)

const (
	// TimeoutVariable names the environment variable that sets [Program.Timeout], as in 90s or 2h.
	TimeoutVariable = "CFRLAB_PROGRAM_TIMEOUT"
	// DefaultTimeout leaves a large model the time to load its weights, or to draw a batch without a GPU.
	DefaultTimeout = 20 * time.Minute
)

// Program is a [models.Generator] that passes its work to a running command.
// It has no key, so its results are stored under a hash of its answers.
type Program struct {
	// Timeout is how long the program may print nothing during a request, before it counts as hung. One that
	// keeps printing gets ten times as long. If Timeout is 0, [TimeoutVariable] or else [DefaultTimeout] applies.
	// Set it before the first request.
	Timeout time.Duration

	name, command string
	data          dataset.Info
	reader        answerReader
	requests      atomic.Int64  // numbers the files, so that no answer is ever mistaken for a later one
	turn          chan struct{} // holds a value while the program works on a request

	mu      sync.Mutex
	process *process // nil until the first request
	closed  bool
}

// New returns the model that a shell command runs. The command is started at the first request, in the
// working folder, and kept until [Program.Close] or the end of this process. data gives the size of the
// images, and the units of the variables.
func New(name, command string, data dataset.Set) *Program {
	return &Program{
		name: name, command: command, data: data.Info(), reader: answerReader{name: name}, turn: make(chan struct{}, 1),
	}
}

// Info describes the model.
func (p *Program) Info() models.Info { return models.Info{Name: p.name, W: p.data.W, H: p.data.H} }

// Generate sends one request. The program gets one at a time, so while it works on one caller's,
// the other callers write their images and read their answers.
func (p *Program) Generate(ctx context.Context, batch *tensors.Tensor, n int, dos []dataset.Do, use models.Use) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r, err := newRequest(p.data, batch, n, dos)
	if err != nil {
		return p.blame(err)
	}
	running, err := p.start()
	if err != nil {
		return p.blame(err)
	}
	number := p.requests.Add(1)
	r.Images = filepath.Join(running.dir, fmt.Sprintf("%d-in.npy", number))
	r.Out = filepath.Join(running.dir, fmt.Sprintf("%d-out.npy", number))
	err = p.send(ctx, running, r, batch)
	if ctx.Err() != nil {
		return ctx.Err() // the program may still need the files, which go with their folder
	}
	_ = os.Remove(r.Images)
	defer func() { _ = os.Remove(r.Out) }()
	if err != nil {
		return p.blame(err)
	}
	return p.reader.read(ctx, r.Out, r, p.blame, use)
}

// send writes a request's images, and waits until the program has answered it.
func (p *Program) send(ctx context.Context, running *process, r request, batch *tensors.Tensor) error {
	if err := saveImages(r.Images, batch, r.n); err != nil {
		return errors.Join(running.failure(), fmt.Errorf("cannot write its input (TMPDIR says where): %w", err))
	}
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	// A cancelled request keeps its turn until it is answered, so that its "done" is not taken for the next one's.
	answered := make(chan error, 1)
	go func() {
		answered <- running.ask(ctx, r)
		<-p.turn
	}()
	select {
	case err := <-answered:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Program) blame(err error) error {
	return fmt.Errorf("the program of %s (%s): %w", p.name, p.command, err)
}

// start returns the running command, and starts it on the first call.
func (p *Program) start() (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	if p.process != nil {
		return p.process, p.process.failure()
	}
	if strings.TrimSpace(p.command) == "" {
		return nil, errors.New("the command is empty: give one, such as python serve.py")
	}
	timeout, err := p.timeout()
	if err != nil {
		return nil, err
	}
	p.process, err = startProcess(p.name, p.command, timeout)
	return p.process, err
}

func (p *Program) timeout() (time.Duration, error) {
	if p.Timeout > 0 {
		return p.Timeout, nil
	}
	text := strings.TrimSpace(os.Getenv(TimeoutVariable))
	if text == "" {
		return DefaultTimeout, nil
	}
	duration := text
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		duration += "s"
	}
	timeout, err := time.ParseDuration(duration)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("%s is %q, and must be a time above 0, such as 90s or 2h", TimeoutVariable, text)
	}
	return timeout, nil
}

// Close closes the program's stdin, and gives it two seconds to exit. It then ends the program with all that
// it started, and deletes the temporary files. The model cannot be used after that.
func (p *Program) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.process != nil {
		p.process.stop(errClosed, exitGrace)
	}
}
