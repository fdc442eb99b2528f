package kernel

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// interruptGrace is how long an interrupted cell has to save its work before it is killed.
	interruptGrace = 5 * time.Second
	// processPoll is how often an interrupt looks for processes that have started since it last looked.
	processPoll = 20 * time.Millisecond
)

// members lists the processes for which idOf, such as [unix.Getsid], gives id.
func members(idOf func(pid int) (int, error), id int) []int {
	return slices.DeleteFunc(allProcesses(), func(pid int) bool {
		found, err := idOf(pid)
		return err != nil || found != id
	})
}

// interruptCell does to a cell what Ctrl-C does in a terminal, until ctx ends. Each process of GoNB's group
// gets one SIGINT: the compiler, the cell's program, a shell command, and their children.
//
// GoNB's own interrupt reaches only the program or the shell, and is lost while the cell is being built.
// A signal to the whole group would reach the program twice, since GoNB passes it on, and a second one
// ends a program before it has saved its checkpoint.
func (g *gonb) interruptCell(ctx context.Context) {
	leader := g.command.Process.Pid
	deadline := time.Now().Add(interruptGrace)
	interrupted := map[int]bool{}
	for ctx.Err() == nil {
		for _, pid := range members(unix.Getpgid, leader) {
			switch {
			case pid == leader:
			case time.Now().After(deadline):
				_ = syscall.Kill(pid, syscall.SIGKILL) // it fails only if the process has ended
			case !interrupted[pid]:
				interrupted[pid] = true
				_ = syscall.Kill(pid, syscall.SIGINT)
			}
		}
		time.Sleep(processPoll)
	}
}

// cleaner is a process that runs [CleanUp]. It does its work even if the kernel is killed.
type cleaner struct {
	command *exec.Cmd
	folders io.WriteCloser
}

func startCleaner(commandLine []string, session int) (*cleaner, error) {
	command := exec.Command(commandLine[0], slices.Concat(commandLine[1:], []string{strconv.Itoa(session)})...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Jupyter kills a kernel with all of its group
	folders, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &cleaner{command: command, folders: folders}, command.Start()
}

// add has the cleaner remove a folder at the end.
func (c *cleaner) add(folder string) { _ = json.NewEncoder(c.folders).Encode(folder) }

// run has the cleaner do its work now, and waits for it.
func (c *cleaner) run() {
	_ = c.folders.Close()
	_ = c.command.Wait()
}

// CleanUp reads paths of folders, as JSON strings, until its input ends, which it does when the kernel ends.
// It then kills every process of the session, and removes the folders.
func CleanUp(session int, input io.Reader) error {
	var folders []string
	decoder := json.NewDecoder(input)
	for {
		var folder string
		if decoder.Decode(&folder) != nil {
			break
		}
		folders = append(folders, folder)
	}
	killSession(session)
	var failures []error
	for _, folder := range folders {
		failures = append(failures, os.RemoveAll(folder))
	}
	return errors.Join(failures...)
}

// killSession looks again after each round of kills, because a process may have started another meanwhile.
func killSession(session int) {
	killed := map[int]bool{}
	for {
		before := len(killed)
		for _, pid := range members(unix.Getsid, session) {
			killed[pid] = true
			_ = syscall.Kill(pid, syscall.SIGKILL) // it fails only if the process has ended
		}
		if len(killed) == before {
			return
		}
		time.Sleep(processPoll)
	}
}
