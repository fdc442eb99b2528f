//go:build portable

package portabletest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"cfrlab/internal/lab"
	"cfrlab/internal/testkit"
)

// withoutGo returns a PATH that has only what the README asks of a machine that runs an archive's binary.
func withoutGo(t *testing.T) string {
	dir := t.TempDir()
	for program := range strings.FieldsSeq("npm node tar gzip") {
		testkit.OK(t, os.Symlink(testkit.Must(exec.LookPath(program)), filepath.Join(dir, program)))
	}
	python := strings.TrimSpace(shell(t, "python3 -c 'import sys; print(sys.executable)'"))
	testkit.OK(t, os.Symlink(python, filepath.Join(dir, "python3")))
	return dir
}

// runsAStudy runs the cfrlab on a PATH outside any clone, from an empty home. It must name the commit.
func runsAStudy(t *testing.T, path, commit string) {
	dir := t.TempDir()
	const study = "cfrlab study --out results --images 50 --kind fog,frost --severity 3"
	settings := []string{"PATH=" + path, "CFRLAB_HOME=" + filepath.Join(dir, "home"), "CFRLAB_STEP_LIMIT=40"}
	testkit.Holds(t, shell(t, "cd "+dir+"; cfrlab --version; "+study, settings...), commit, "the report is")
	testkit.Holds(t, shell(t, "cat "+dir+"/results/summary.json"), `"commit": "`+commit+`"`)
}

func TestAnInstalledBinaryAndThatOfTheArchiveRunAStudyWithNoGo(t *testing.T) {
	commit := strings.TrimSpace(shell(t, "git rev-parse HEAD"))
	dir := t.TempDir()
	shell(t, "cd "+dir+"; git clone --quiet file://"+lab.Checkout()+" clone")
	output := shell(t, "cd "+dir+"; make -C clone install dist PREFIX="+dir+"/prefix")
	testkit.Holds(t, output, `export PATH="`+dir+`/prefix/bin:$PATH"`)
	shell(t, "cd "+dir+"; mkdir archive; tar -C archive --strip-components 1 -xzf clone/dist/*.tar.gz; rm -rf clone")
	for _, folder := range []string{"prefix/bin", "archive"} {
		runsAStudy(t, filepath.Join(dir, folder)+":"+withoutGo(t), commit)
	}
}

func TestAPlainBuildWorksOrSaysWhatItLacks(t *testing.T) {
	dir := t.TempDir()
	shell(t, "go build -o "+dir+" ./cmd/cfrlab", "GOEXPERIMENT=")
	output := shell(t, dir+"/cfrlab train --dataset scene", "CFRLAB_STEP_LIMIT=20", "CFRLAB_STORE="+dir)
	testkit.Holds(t, output, "weights, cpu backend")
	testkit.Holds(t, shell(t, dir+"/cfrlab doctor --self-test go"), "build cfrlab with GOEXPERIMENT=simd")

	printed, err := command(t, "go build -o "+dir+" ./cmd/cfrlab", "GOEXPERIMENT=", "CGO_ENABLED=0").CombinedOutput()
	testkit.Fails(t, err)
	testkit.Holds(t, string(printed), "install gcc or clang")
}

// No Docker engine is needed: the image's own script and settings are run in a folder that stands for /opt/cfrlab.
func TestTheImageTakesAHubsCommand(t *testing.T) {
	dockerfile := shell(t, "cat Dockerfile")
	if regexp.MustCompile(`(?m)^ENTRYPOINT`).MatchString(dockerfile) {
		t.Error("an ENTRYPOINT would take the hub's command for its own arguments")
	}
	dir := t.TempDir()
	settings := regexp.MustCompile(`(?m)^ENV (CFRLAB_HOME.*)`).FindStringSubmatch(dockerfile)[1]
	settings = strings.NewReplacer("/opt/cfrlab", dir, "/store", dir+"/store").Replace(settings)
	inImage := "cd " + dir + "; export " + settings
	shell(t, "go build -o "+dir+"/bin/ ./cmd/cfrlab")
	shell(t, inImage+"; sh "+lab.Checkout()+"/docker/jupyter.sh "+dir+"/jupyter")

	const notebook = `{"nbformat": 4, "nbformat_minor": 4,
		"metadata": {"kernelspec": {"name": "cfrlab", "display_name": ""}},
		"cells": [{"cell_type": "code", "source": "%%\nfmt.Println(6 * 7, \"ran\")", "metadata": {}, "outputs": [],
		"execution_count": null}]}`
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "a.ipynb"), []byte(notebook), 0o666))
	shell(t, inImage+"; jupyterhub-singleuser --help; jupyter-lab --version")
	testkit.Holds(t, shell(t, inImage+"; jupyter execute --inplace a.ipynb; cat a.ipynb"), "42 ran")
}
