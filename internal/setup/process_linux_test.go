package setup_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"cfrlab/internal/setup"
	"cfrlab/internal/testkit"
)

func TestAnInstallersChildrenEndWithIt(t *testing.T) {
	reader, writer, err := os.Pipe()
	testkit.OK(t, errors.Join(err, reader.SetReadDeadline(time.Now().Add(time.Minute))))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", "(echo >&3; sleep 90) & wait")
	cmd.ExtraFiles = []*os.File{writer}
	go func() { _ = setup.Run(ctx, cmd) }()
	testkit.Must(reader.Read(make([]byte, 1)))
	cancel()
	testkit.OK(t, writer.Close())
	testkit.Must(io.ReadAll(reader)) // the pipe ends once no process holds it
}
