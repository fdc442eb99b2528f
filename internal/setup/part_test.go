package setup

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"cfrlab/internal/testkit"
)

func TestAPartIsInstalledOnceAndMendsItself(t *testing.T) {
	t.Setenv("CFRLAB_HOME", t.TempDir())
	installs := 0
	failure := errors.New("cut off")
	part := Part{Name: "p", Title: "the part", Files: []string{"file"}}
	part.Install = func(_ context.Context, dir string) error {
		installs++
		if left := testkit.Must(os.ReadDir(dir)); len(left) > 0 {
			t.Errorf("%v is left from before", left)
		}
		return errors.Join(os.WriteFile(filepath.Join(dir, "file"), []byte("content"), 0o666), failure)
	}
	_, err := part.Ensure(t.Context())
	testkit.Fails(t, err, "cannot install the part", "cut off")
	if !errors.Is(part.Check(), os.ErrNotExist) {
		t.Error("an interrupted installation counts as done")
	}

	failure = nil
	file := testkit.Must(part.File(t.Context()))
	testkit.Must(part.Ensure(t.Context()))
	if installs != 2 {
		t.Errorf("%d installations, want 2", installs)
	}
	testkit.OK(t, os.Truncate(file, 3))
	testkit.Fails(t, part.Check(), "changed")
	if got := testkit.Must(os.ReadFile(testkit.Must(part.File(t.Context())))); string(got) != "content" {
		t.Errorf("the cut file is now %q", got)
	}
}

func TestAnAlteredDownloadIsRefused(t *testing.T) {
	t.Setenv("CFRLAB_HOME", t.TempDir())
	curl := testkit.File(t, "curl", "#!/bin/sh\n/bin/mkdir -p package/dist && echo altered > "+ECharts.Files[0]+"\n")
	testkit.OK(t, os.Chmod(curl, 0o777))
	t.Setenv("PATH", filepath.Dir(curl)) // and so no npm
	_, err := ECharts.Ensure(t.Context())
	testkit.Fails(t, err, "checksum")
	testkit.Fails(t, CheckPython(t.Context()), "python3")
}

func TestASharedPartIsUsedAndOthersGoInTheUsersHome(t *testing.T) {
	write := func(_ context.Context, dir string) error { return os.WriteFile(filepath.Join(dir, "file"), nil, 0o666) }
	common := Part{Name: "common", Files: []string{"file"}, Install: write}
	extra := Part{Name: "extra", Files: []string{"file"}, Install: write}
	shared := t.TempDir()
	t.Setenv("CFRLAB_HOME", shared)
	installed := testkit.Must(common.File(t.Context()))

	own := t.TempDir()
	t.Setenv("CFRLAB_HOME", own)
	t.Setenv(SharedVariable, shared)
	if got := testkit.Must(common.File(t.Context())); got != installed {
		t.Errorf("the shared part is at %s, want %s", got, installed)
	}
	testkit.Holds(t, testkit.Must(extra.File(t.Context())), own)
	testkit.OK(t, os.Remove(installed))
	testkit.Holds(t, testkit.Must(common.File(t.Context())), own)
}

func TestAFullDiskIsNotCalledAMissingNetwork(t *testing.T) {
	t.Setenv("CFRLAB_HOME", t.TempDir())
	npm := testkit.File(t, "npm", "#!/bin/sh\necho 'ENOSPC: No space left on device, write' >&2\nexit 1\n")
	testkit.OK(t, os.Chmod(npm, 0o777))
	t.Setenv("PATH", filepath.Dir(npm))
	_, err := ECharts.Ensure(t.Context())
	if !errors.Is(err, syscall.ENOSPC) || strings.Contains(err.Error(), "network") {
		t.Error(err)
	}
}

func TestPythonStagesItsFilesInThePartsOwnFolder(t *testing.T) {
	dir := t.TempDir()
	const script = "import sys, tempfile; sys.exit(tempfile.gettempdir())"
	testkit.Fails(t, runPython(t.Context(), dir, "python3", "-c", script), filepath.Join(dir, "staging"))
}
