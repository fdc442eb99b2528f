//go:build cell

package live

// This file lets a cell end while its process goes on answering widgets. Only the kernel builds it, with the tag cell.
//
// GoNB ends a cell when the process that it started has exited, and that process's output is closed. So the program
// starts itself again before any of the cell's code runs, and the cell has two processes:
//
//   - The foreground process is the one that GoNB waits for. It runs none of the cell's code.
//   - The background process runs the cell, once. When main returns, it lets the foreground process exit.
//
// A pair of sockets links them. The background process writes one byte to it when the cell has succeeded.

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	_ "unsafe" // for go:linkname

	"github.com/janpfeifer/gonb/gonbui"
	"golang.org/x/sys/unix"
)

const (
	// backgroundVariable is set in the environment of the background process.
	backgroundVariable = "CFRLAB_BACKGROUND"
	// linkDescriptor is the background process's end of the link: the first after the three standard streams.
	linkDescriptor = 3
)

// exitHook has the layout of Hook in the package internal/runtime/exithook of the pinned Go.
type exitHook struct {
	run          func()
	runOnFailure bool
}

// addExitHook has the runtime call a function after main has returned. Go has no public way to do so, and without
// one, a call that opens a widget could not return to the rest of its cell. It needs -ldflags=-checklinkname=0.
//
//go:linkname addExitHook internal/runtime/exithook.Add
func addExitHook(exitHook)

func init() {
	switch {
	case os.Getenv(backgroundVariable) != "":
		prepareBackground()
	case gonbui.IsNotebook:
		status, err := runForeground()
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		os.Exit(status)
	}
}

// runForeground starts the background process, passes interrupts on to it, and returns the cell's exit status.
func runForeground() (status int, err error) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	background, link, err := startBackground()
	if err != nil {
		return 1, fmt.Errorf("cannot start the cell: %w", err)
	}
	go func() {
		for range interrupts {
			_ = unix.Kill(-background.Process.Pid, unix.SIGINT) // to its whole group, which may have just ended
		}
	}()
	if _, err := link.Read(make([]byte, 1)); err == nil {
		return 0, nil
	}
	err = background.Wait()
	if background.ProcessState.Exited() {
		return background.ProcessState.ExitCode(), nil
	}
	return 1, err // which names the signal that ended it
}

func startBackground() (background *exec.Cmd, link *os.File, err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	farEnd := os.NewFile(uintptr(ends[1]), "link")
	defer func() { _ = farEnd.Close() }()

	background = exec.Command(program, os.Args[1:]...)
	background.Env = append(os.Environ(), backgroundVariable+"=1")
	background.Stdin = os.Stdin
	background.Stdout = os.Stdout
	background.Stderr = os.Stderr
	background.ExtraFiles = []*os.File{farEnd}
	// In a process group of its own, it gets no signal that is meant for a later cell.
	background.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return background, os.NewFile(uintptr(ends[0]), "link"), background.Start()
}

// prepareBackground ties this process to the foreground one until main returns, and then to its widgets.
func prepareBackground() {
	// Programs that the cell starts must inherit neither.
	_ = os.Unsetenv(backgroundVariable)
	unix.CloseOnExec(linkDescriptor)
	link := os.NewFile(linkDescriptor, "link")

	succeeded := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, link) // until the foreground process is gone
		select {
		case <-succeeded:
		default: // it was killed, as the kernel does to a cell that ignores an interrupt
			_ = unix.Kill(-os.Getpid(), unix.SIGKILL)
		}
	}()
	addExitHook(exitHook{runOnFailure: false, run: func() {
		if err := closeOutput(); err != nil {
			fmt.Fprintln(os.Stderr, "cannot keep the cell's widgets open:", err)
			return
		}
		close(succeeded)
		_, _ = link.Write([]byte{0}) // if the foreground process is gone, the cell has ended anyway
		openWidgets.Wait()
	}})
}

// closeOutput points the standard output and error at the null device, which closes GoNB's pipes.
func closeOutput() error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = null.Close() }()
	if err := unix.Dup2(int(null.Fd()), unix.Stdout); err != nil {
		return err
	}
	return unix.Dup2(int(null.Fd()), unix.Stderr)
}
