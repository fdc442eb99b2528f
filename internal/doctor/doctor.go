// Package doctor says what is installed and what is wrong. It installs nothing.
//
// Read doctor.go first. selftest.go checks that a backend computes correctly.
package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/internal/cuda"
	"cfrlab/internal/device"
	"cfrlab/internal/home"
	"cfrlab/internal/lab"
	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
	"cfrlab/internal/store"
	"cfrlab/lib/backend"
)

// State is the verdict on one thing.
type State string

// The states. Absent is no fault, since parts are installed when they are first needed.
const (
	OK     State = "ok"
	Absent State = "absent"
	Broken State = "BROKEN"
)

// Finding is one line of the report.
type Finding struct {
	Subject string
	State   State
	Detail  string // for a fault, its cause and what to do
}

// findingOf is Broken with the error's message, or else OK with the detail.
func findingOf(subject, detail string, err error) Finding {
	if err != nil {
		return Finding{Subject: subject, State: Broken, Detail: strings.ReplaceAll(err.Error(), "\n", "; ")}
	}
	return Finding{Subject: subject, State: OK, Detail: detail}
}

// Examine checks the set-up. selfTest is a command line that runs [SelfTest] when a backend's name is added to it.
// Each backend is tested in a process of its own, because a broken plugin can crash it.
func Examine(ctx context.Context, selfTest ...string) []Finding {
	findings := append(examineFolders(ctx), examinePrograms(ctx)...)
	for _, part := range []setup.Part{setup.Jupyter, lab.GoTools(""), setup.ECharts, setup.MathJax, setup.Frost} {
		findings = append(findings, examinePart(ctx, part))
	}
	findings = append(findings, examineBackend(ctx, backend.Go, selfTest))
	findings = append(findings, examineXLA(ctx, backend.CPU, setup.XLACPU, device.CPUVariable, selfTest)...)
	gpu := examineGPU()
	findings = append(findings, gpu)
	if gpu.State == OK {
		findings = append(findings, examineXLA(ctx, backend.CUDA, setup.XLACUDA, device.CUDAVariable, selfTest)...)
	}
	name, err := backend.Name("").Resolve()
	if err != nil {
		err = fmt.Errorf("CFRLAB_BACKEND: %w", err)
	}
	return append(findings, findingOf("default backend", string(name), err))
}

// examineGPU finds no fault with a card that cannot be used, since the CPU then takes its place.
func examineGPU() Finding {
	card, err := cuda.Find()
	if err != nil {
		return Finding{Subject: "GPU", State: Absent, Detail: err.Error()}
	}
	return Finding{Subject: "GPU", State: OK, Detail: fmt.Sprintf("%s, with %d GiB", card.Name, card.Memory>>30)}
}

// examineXLA checks a backend's plugin, which variable may name, and then the backend if it has one.
func examineXLA(ctx context.Context, name backend.Name, part setup.Part, variable string, selfTest []string) []Finding {
	plugin := examinePart(ctx, part)
	if path := os.Getenv(variable); path != "" {
		_, err := os.Stat(path)
		plugin = findingOf(variable, path, err)
	} else if !setup.HasXLA {
		plugin.Detail = "it is published with a checksum only for Linux"
	}
	if plugin.State != OK {
		return []Finding{plugin}
	}
	return []Finding{plugin, examineBackend(ctx, name, selfTest)}
}

func examineFolders(ctx context.Context) []Finding {
	root, err := home.Path()
	findings := []Finding{findingOf("CFRLAB_HOME", root, errors.Join(err, usable(ctx, root, "CFRLAB_HOME")))}
	if os.Getenv("CFRLAB_STORE") == "" {
		return findings
	}
	dir, err := store.Dir()
	return append(findings, findingOf("CFRLAB_STORE", dir, errors.Join(err, usable(ctx, dir, "CFRLAB_STORE"))))
}

// examinePrograms checks what the user must have installed.
func examinePrograms(ctx context.Context) []Finding {
	goRoot, err := lab.GoRoot(ctx)
	findings := []Finding{findingOf("Go", goRoot, err)}
	if errors.Is(err, exec.ErrNotFound) {
		findings[0] = Finding{Subject: "Go", State: Absent, Detail: "only notebooks need it: see go.dev"}
	}
	if err == nil {
		findings = append(findings, findingOf("C compiler", "found", lab.CheckCompiler(ctx)))
	}
	return append(findings, findingOf("Python", "3.11 or later", setup.CheckPython(ctx)))
}

func examineBackend(ctx context.Context, name backend.Name, selfTest []string) Finding {
	args := slices.Concat(selfTest[1:], []string{string(name)})
	output, err := exec.CommandContext(ctx, selfTest[0], args...).CombinedOutput()
	firstLine, _, _ := bytes.Cut(bytes.TrimSpace(output), []byte("\n"))
	if err != nil {
		err = fmt.Errorf("%s (%w)%s", firstLine, err, advice(name))
	}
	return findingOf(string(name)+" backend", string(firstLine), err)
}

// advice ends the message of a backend that failed its test.
func advice(name backend.Name) string {
	if name == backend.Go {
		return ""
	}
	if flags := os.Getenv("XLA_FLAGS"); flags != "" {
		return fmt.Sprintf("; XLA stops on a flag that it does not know, so try without XLA_FLAGS=%q", flags)
	}
	return "; delete the plugin's folder to have it installed again, or use --backend go"
}

func examinePart(ctx context.Context, part setup.Part) Finding {
	dir, _ := part.Dir()
	err := part.Check()
	if errors.Is(err, os.ErrNotExist) {
		return Finding{Subject: part.Title, State: Absent, Detail: "will be installed when it is first needed"}
	}
	if err != nil {
		return findingOf(part.Title, "", fmt.Errorf("%w; the next command that needs it installs it again", err))
	}
	if part.Name == setup.Jupyter.Name {
		cmd := exec.CommandContext(ctx, filepath.Join(dir, part.Files[0]), "--version")
		cmd.Env = setup.PythonEnviron()
		if err = cmd.Run(); err != nil {
			err = fmt.Errorf("it does not start (%w), as happens when Python is upgraded: delete %s", err, dir)
		}
	}
	return findingOf(part.Title, dir, err)
}

// usable checks that files can be made and locked in dir or, if it is not there yet, the nearest folder above it.
func usable(ctx context.Context, dir, setting string) error {
	probe, err := os.MkdirTemp(dir, ".probe")
	if errors.Is(err, os.ErrNotExist) && dir != filepath.Dir(dir) {
		return usable(ctx, filepath.Dir(dir), setting)
	}
	if err != nil {
		return fmt.Errorf("cannot write in %s (%w): set %s to a folder of your own", dir, errors.Unwrap(err), setting)
	}
	unlock, err := safefile.Lock(ctx, filepath.Join(probe, "file"), "probe")
	if err == nil {
		unlock()
	}
	return errors.Join(err, os.RemoveAll(probe))
}
