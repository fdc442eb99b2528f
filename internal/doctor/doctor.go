// Package doctor says what is installed and what is wrong. It installs nothing.
package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"cfrlab/internal/home"
	"cfrlab/internal/lab"
	"cfrlab/internal/setup"
	"cfrlab/internal/store"
	"cfrlab/lib/backend"
)

// State is the verdict on one thing.
type State string

// Absent is no fault: parts are installed when they are first needed.
const (
	OK     State = "ok"
	Absent State = "absent"
	Broken State = "BROKEN"
)

// Finding is one line of the report.
type Finding struct {
	Subject string
	State   State
	Detail  string // for a fault, its cause and cure
}

func verdict(subject, detail string, err error) Finding {
	if err != nil {
		return Finding{subject, Broken, strings.ReplaceAll(err.Error(), "\n", "; ")}
	}
	return Finding{subject, OK, detail}
}

// Examine checks the set-up. selfTest is the command that runs [SelfTest] on the
// backend named after it: a broken plugin can take its whole process down.
func Examine(ctx context.Context, selfTest ...string) []Finding {
	root, err := home.Path()
	findings := []Finding{verdict("CFRLAB_HOME", root, errors.Join(err, writable(root, "CFRLAB_HOME")))}
	if dir, err := store.Dir(); os.Getenv("CFRLAB_STORE") != "" {
		findings = append(findings, verdict("CFRLAB_STORE", dir, errors.Join(err, writable(dir, "CFRLAB_STORE"))))
	}
	goRoot, err := lab.GoRoot(ctx)
	findings = append(findings, verdict("Go", goRoot, err))
	if err == nil {
		findings = append(findings, verdict("C compiler", "found", lab.CheckCompiler(ctx)))
	}
	findings = append(findings, verdict("Python", "3.11 or later", setup.CheckPython(ctx)))

	backends := []backend.Name{backend.Go}
	for _, part := range []setup.Part{setup.Jupyter, lab.GoTools(""), setup.ECharts, setup.MathJax, setup.Frost, setup.XLACPU, setup.XLACUDA} {
		finding := examinePart(ctx, part)
		switch {
		case part.Name == setup.XLACUDA.Name && !backend.HasGPU():
			finding = Finding{part.Title, Absent, "no NVIDIA GPU here"}
		case part.Name == setup.XLACUDA.Name && finding.State == OK:
			backends = append(backends, backend.CUDA)
		case part.Name == setup.XLACPU.Name && finding.State == OK:
			backends = append(backends, backend.CPU)
		}
		findings = append(findings, finding)
	}
	for _, name := range backends {
		output, err := exec.CommandContext(ctx, selfTest[0], append(selfTest[1:], string(name))...).CombinedOutput()
		line, _, _ := bytes.Cut(bytes.TrimSpace(output), []byte("\n"))
		if err != nil {
			err = fmt.Errorf("%s (%w)%s", line, err, cure(name))
		}
		findings = append(findings, verdict(string(name)+" backend", string(line), err))
	}
	name, err := backend.Name("").Resolve()
	if err != nil {
		err = fmt.Errorf("CFRLAB_BACKEND: %w", err)
	}
	return append(findings, verdict("default backend", string(name), err))
}

func cure(name backend.Name) string {
	switch flags := os.Getenv("XLA_FLAGS"); {
	case name == backend.Go:
		return ""
	case flags != "":
		return fmt.Sprintf("; XLA stops on a flag that it does not know, so try without XLA_FLAGS=%q", flags)
	}
	return "; delete the plugin's folder to have it installed again, or use --backend go"
}

func examinePart(ctx context.Context, part setup.Part) Finding {
	dir, _ := part.Dir()
	err := part.Check()
	if errors.Is(err, os.ErrNotExist) {
		return Finding{part.Title, Absent, "will be installed when it is first needed"}
	}
	if err != nil {
		return verdict(part.Title, "", fmt.Errorf("%w; the next command that needs it installs it again", err))
	}
	if part.Name == setup.Jupyter.Name {
		cmd := exec.CommandContext(ctx, filepath.Join(dir, part.Files[0]), "--version")
		cmd.Env = setup.PythonEnviron()
		if err = cmd.Run(); err != nil {
			err = fmt.Errorf("it does not start (%w), as happens when Python is upgraded: delete %s", err, dir)
		}
	}
	return verdict(part.Title, dir, err)
}

// writable checks dir or, if it is not there yet, the nearest folder above it.
func writable(dir, setting string) error {
	probe, err := os.MkdirTemp(dir, ".probe")
	if errors.Is(err, os.ErrNotExist) && dir != filepath.Dir(dir) {
		return writable(filepath.Dir(dir), setting)
	}
	if err != nil {
		return fmt.Errorf("cannot write in %s (%w): set %s to a folder of your own", dir, errors.Unwrap(err), setting)
	}
	return os.Remove(probe)
}
