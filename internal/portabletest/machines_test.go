//go:build portable

package portabletest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/internal/lab"
	"cfrlab/internal/testkit"
)

// command returns a shell's command that runs in the clone, with further settings.
func command(t *testing.T, line string, settings ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", line)
	cmd.Dir = lab.Checkout()
	cmd.Env = append(os.Environ(), settings...)
	return cmd
}

// shell runs a line that must succeed, and returns all that it prints.
func shell(t *testing.T, line string, settings ...string) string {
	t.Helper()
	output, err := command(t, line, settings...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

func needs(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatalf("%v: on Debian, install qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross", err)
		}
	}
}

// fastCore tests the code that has a version for vectors, and a network's gradients on the go backend.
func fastCore(t *testing.T, emulator string, settings ...string) {
	test := "go test -vet=off -count 1 -exec '" + emulator + "' "
	t.Log(shell(t, test+"./internal/linalg ./lib/frechet ./lib/picture ./lib/corrupt ./lib/ers", settings...))
	dir := t.TempDir()
	shell(t, "go build -o "+dir+" ./cmd/cfrlab", settings...)
	testkit.Holds(t, shell(t, emulator+" "+dir+"/cfrlab doctor --self-test go"), "trains correctly")
}

func TestACPUWithAVXAndNoAVX2(t *testing.T) {
	needs(t, "qemu-x86_64")
	fastCore(t, "qemu-x86_64 -cpu SandyBridge,-x2apic,-tsc-deadline")
}

func TestArm64(t *testing.T) {
	needs(t, "qemu-aarch64", "aarch64-linux-gnu-gcc")
	fastCore(t, "qemu-aarch64 -L /usr/aarch64-linux-gnu", "GOARCH=arm64", "CGO_ENABLED=1", "CC=aarch64-linux-gnu-gcc")
}

// Every package is compiled, the C too. Linking would need Apple's own libraries.
func TestAppleSiliconCompiles(t *testing.T) {
	dir := t.TempDir()
	shell(t, "bin/tools/bin/pip install --quiet --require-hashes -r internal/portabletest/zig.txt --target "+dir)
	compiler := "CC=" + filepath.Join(dir, "ziglang", "zig") + " cc -target aarch64-macos"
	shell(t, "go list -export ./... > /dev/null", "GOOS=darwin", "GOARCH=arm64", "CGO_ENABLED=1", compiler)
}

func TestThePinsHaveWheelsForEachPython(t *testing.T) {
	const linux = "jupyter frost xla-cpu xla-cuda"
	for platform, pins := range map[string]string{
		"x86_64-manylinux_2_28": linux, "aarch64-manylinux_2_28": linux, "aarch64-apple-darwin": "jupyter frost",
	} {
		for name := range strings.FieldsSeq(pins) {
			for python := range strings.FieldsSeq("3.11 3.12 3.13 3.14 3.15") {
				shell(t, "bin/tools/bin/uv pip install --dry-run --no-deps --require-hashes --only-binary :all:"+
					" --target "+t.TempDir()+" --python-version "+python+" --python-platform "+platform+
					" -r internal/setup/pins/"+name+".txt", "UV_NATIVE_TLS=1")
			}
		}
	}
}
