package cells

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// mainSource runs one cell. Its two gaps take the imports of the notebooks, and the entries of the map.
const mainSource = `package main

import (
	"os"
	"strconv"
%s)

var mains = map[string][]func(){
%s}

func main() {
	number, _ := strconv.Atoi(os.Args[2])
	mains[os.Args[1]][number]()
}
`

// Compile checks that the notebooks compile against the library in the folder library. It works in the empty
// folder dir, and links nothing.
func Compile(ctx context.Context, notebooks []Notebook, library, dir string) error {
	if err := writeModule(ctx, notebooks, library, dir); err != nil {
		return err
	}
	return goCommand(ctx, dir, "build", "./notebooks/...")
}

// Link is [Compile], and returns the path of a program that runs one cell. The program's arguments are the name of
// a notebook and the number of one of its mains, from 0.
func Link(ctx context.Context, notebooks []Notebook, library, dir string) (string, error) {
	if err := writeModule(ctx, notebooks, library, dir); err != nil {
		return "", err
	}
	program := filepath.Join(dir, "cell")
	return program, goCommand(ctx, dir, "build", "-ldflags=-w", "-o", program, ".")
}

// writeModule makes dir a module that imports the library through a workspace, as a kernel's does.
func writeModule(ctx context.Context, notebooks []Notebook, library, dir string) error {
	var imports, entries strings.Builder
	for i, n := range notebooks {
		folder := filepath.Join(dir, "notebooks", n.Name)
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, "cells.go"), []byte(n.Source), 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&imports, "notebook%d %q\n", i, "cells/notebooks/"+n.Name)
		fmt.Fprintf(&entries, "%q: notebook%d.Mains,\n", n.Name, i)
	}
	source := fmt.Appendf(nil, mainSource, imports.String(), entries.String())
	if err := os.WriteFile(filepath.Join(dir, "main.go"), source, 0o666); err != nil {
		return err
	}
	if err := goCommand(ctx, dir, "mod", "init", "cells"); err != nil {
		return err
	}
	return goCommand(ctx, dir, "work", "init", ".", library)
}

func goCommand(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return nil
}
