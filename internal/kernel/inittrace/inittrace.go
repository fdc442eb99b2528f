// Package inittrace tells the kernel whether a cell's program ended while it initialised its top-level vars, and where.
//
// The program makes a file before its first var, and removes it after its last. A panic, or [Record], writes the stack
// to that file. The package's one file is inittrace.go.
package inittrace

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
)

// traceFile is the file's name, in the folder where GoNB builds the cells.
const traceFile = "initialising"

// sourceFile sorts before GoNB's main.go, so that its var is the first to be initialised.
const sourceFile = "cfrlab.go"

// source takes the path of the trace.
// The imports have names of their own, so that they clash with none of a cell's.
const source = `package main

import (
	cfrlabos "os"
	cfrlabdebug "runtime/debug"
)

var cfrlabTrace = func() *cfrlabos.File {
	file, err := cfrlabos.Create(%q)
	if err == nil {
		cfrlabdebug.SetCrashOutput(file, cfrlabdebug.CrashOptions{})
	}
	return file
}()

func init() {
	if cfrlabTrace != nil {
		cfrlabdebug.SetCrashOutput(nil, cfrlabdebug.CrashOptions{})
		cfrlabTrace.Close()
		cfrlabos.Remove(cfrlabTrace.Name())
	}
}
`

// initFrame matches the frame of a stack that initialises the vars of the package main, and takes its line.
var initFrame = regexp.MustCompile(`(?m)^main\.init\(\)\n.*\.go:(\d+)`)

// Install adds the tracing to every program that GoNB builds in dir.
func Install(dir string) error {
	code := fmt.Appendf(nil, source, filepath.Join(dir, traceFile))
	return os.WriteFile(filepath.Join(dir, sourceFile), code, 0o600)
}

// Record is for a cell's program to call before it exits with an error. It does nothing once the vars are initialised.
func Record() {
	dir := os.Getenv("GONB_TMP_DIR")
	if dir == "" {
		return
	}
	file, err := os.OpenFile(filepath.Join(dir, traceFile), os.O_WRONLY, 0)
	if err != nil {
		return
	}
	_, _ = file.Write(debug.Stack()) // without it, the kernel lists the vars that may have failed
	_ = file.Close()
}

// Take reports whether the last program ended in an initialiser, and removes its trace.
// line is the initialiser's line in main.go, or 0 if the program left no stack.
func Take(dir string) (line int, failed bool) {
	path := filepath.Join(dir, traceFile)
	trace, err := os.ReadFile(path)
	if err != nil {
		return 0, false
	}
	_ = os.Remove(path) // the next program makes it anew in any case
	if frame := initFrame.FindSubmatch(trace); frame != nil {
		line, _ = strconv.Atoi(string(frame[1]))
	}
	return line, true
}
