package program

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

const (
	shell = "/bin/sh"
	// exitGrace is how long a program has to exit once its stdin is closed.
	exitGrace = 2 * time.Second
	// termGrace is the time between SIGTERM and SIGKILL.
	termGrace = time.Second
	// drainTime is how long the output of a program that has exited is still read. Its children may keep it open.
	drainTime = 200 * time.Millisecond
)

// watchdogScript cleans up if this process ends without a call of Close, even by SIGKILL. Its stdin is a pipe
// that nothing writes to, so read returns only when this process is gone. It leads the process group that
// the program joins, which is the group that "kill 0" signals. $1 is the folder of temporary files.
const watchdogScript = `trap '' HUP INT TERM TTIN TTOU
read -r nothing
sleep 1
kill -s TERM 0
sleep 1
rm -rf -- "$1"
kill -s KILL 0`

var errClosed = errors.New("it has been closed")

// process is a running command, with its temporary folder.
type process struct {
	name    string // the model's
	dir     string
	timeout time.Duration

	command  *exec.Cmd
	stdin    io.WriteCloser
	output   *output
	exited   chan struct{} // closed once the command has exited, and its output is read
	watchdog *exec.Cmd
	answered int // the requests so far

	mu      sync.Mutex
	stopped error // why the command was stopped; nil while it runs
}

func startProcess(name, command string, timeout time.Duration) (*process, error) {
	temporary, err := filepath.Abs(os.TempDir()) // the program may change its working folder
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(temporary, "cfrlab-program-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder for its requests (TMPDIR says where): %w", err)
	}
	p := &process{name: name, dir: dir, timeout: timeout, output: newOutput(), exited: make(chan struct{})}
	if err := p.startWatchdog(); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	if err := p.startCommand(command); err != nil {
		p.cleanUp()
		return nil, err
	}
	return p, nil
}

func (p *process) startWatchdog() error {
	p.watchdog = exec.Command(shell, "-c", watchdogScript, "cfrlab-watchdog", p.dir)
	p.watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := p.watchdog.StdinPipe(); err != nil { // the Cmd keeps the pipe open until its Wait
		return err
	}
	return p.watchdog.Start()
}

func (p *process) startCommand(command string) (err error) {
	p.command = exec.Command(shell, "-c", command)
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.watchdog.Process.Pid}
	p.command.Env = append(os.Environ(), "PYTHONUNBUFFERED=1") // or Python would keep "done" in its buffer
	p.command.Stdout = &doneFinder{output: p.output}
	p.command.Stderr = p.output
	p.command.WaitDelay = drainTime
	if p.stdin, err = p.command.StdinPipe(); err != nil {
		return err
	}
	if err := p.command.Start(); err != nil {
		return err
	}
	go func() {
		_ = p.command.Wait() // ProcessState says how it ended
		close(p.exited)
	}()
	return nil
}

// failure returns why the command was stopped, or nil if it was not.
func (p *process) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stopped
}

// stop ends the command, which has the grace time to exit by itself. Only the first reason is kept.
func (p *process) stop(reason error, grace time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped != nil {
		return
	}
	p.stopped = reason
	_ = p.stdin.Close()
	p.awaitExit(grace)
	p.signalGroup(syscall.SIGTERM)
	p.awaitExit(termGrace)
	p.cleanUp()
}

func (p *process) awaitExit(limit time.Duration) {
	select {
	case <-p.exited:
	case <-time.After(limit):
	}
}

// signalGroup is safe until the watchdog has been waited for: no other process can get its ID before that.
func (p *process) signalGroup(signal syscall.Signal) {
	_ = syscall.Kill(-p.watchdog.Process.Pid, signal)
}

func (p *process) cleanUp() {
	p.signalGroup(syscall.SIGKILL)
	_ = p.watchdog.Wait()
	_ = os.RemoveAll(p.dir)
}

// exitError says how a command ended that should have answered.
func (p *process) exitError() error {
	const shellSignalBase = 128 // a shell exits with this plus the number of the signal that ended its command
	state := p.command.ProcessState
	status, _ := state.Sys().(syscall.WaitStatus)
	killed := status.Signaled() && status.Signal() == syscall.SIGKILL
	ended := fmt.Sprintf("it ended before it answered request %d (%v)", p.answered+1, state)
	switch {
	case state.Success():
		return errors.New(ended + ": it must answer each line of stdin and print done, until stdin closes")
	case killed || state.ExitCode() == shellSignalBase+int(syscall.SIGKILL):
		return errors.New(ended + ": it was killed, most often for lack of memory")
	}
	return errors.New(ended)
}
