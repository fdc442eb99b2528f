//go:build browser && hub

package browsertest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"cfrlab/internal/testkit"
)

// firefoxSettings lets Firefox choose a free port for Marionette, and keeps it from asking the network anything.
const firefoxSettings = `user_pref("marionette.port", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.dns.disabled", true);
`

// webDriverKeys has the characters that stand for keys in WebDriver.
var webDriverKeys = map[input.Key]string{
	input.Tab: "\uE004", input.Enter: "\uE006", input.ShiftLeft: "\uE008",
	input.ArrowLeft: "\uE012", input.ArrowUp: "\uE013", input.ArrowRight: "\uE014", input.ArrowDown: "\uE015",
}

type object = map[string]any

// firefox drives Firefox by Marionette, its own protocol for WebDriver's commands.
// Each message is its length, a colon, and JSON.
type firefox struct {
	connection net.Conn
	replies    *bufio.Reader
}

// openFirefox starts Firefox until the test ends. It accepts a certificate that the test has signed itself.
func openFirefox(t *testing.T) firefox {
	profile := t.TempDir()
	testkit.OK(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o666))
	program := cmp.Or(os.Getenv("CFRLAB_FIREFOX"), "firefox-esr")
	cmd := exec.Command(program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	cmd.Env = append(os.Environ(), "HOME="+profile,
		fmt.Sprint("MOZ_HEADLESS_WIDTH=", windowWidth), fmt.Sprint("MOZ_HEADLESS_HEIGHT=", windowHeight))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	testkit.OK(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	var f firefox
	user{t: t}.eventually("Firefox listens", func() bool {
		port, err := os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
		if err == nil {
			f.connection, err = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		return err == nil
	})
	f.replies = bufio.NewReader(f.connection)
	f.receive() // its greeting
	f.command("NewSession", object{"acceptInsecureCerts": true})
	f.command("SetWindowRect", object{"width": windowWidth, "height": windowHeight})
	return f
}

func (f firefox) receive() []byte {
	var length int
	testkit.Must(fmt.Fscanf(f.replies, "%d:", &length))
	message := make([]byte, length)
	testkit.Must(io.ReadFull(f.replies, message))
	return message
}

// command returns the value of a command's result. Like the calls that drive Chromium, it panics on an error.
func (f firefox) command(name string, parameters object) json.RawMessage {
	const isCommand, id = 0, 1
	message := testkit.Must(json.Marshal([]any{isCommand, id, "WebDriver:" + name, parameters}))
	testkit.Must(fmt.Fprintf(f.connection, "%d:%s", len(message), message))
	var failure *struct{ Message string }
	var result struct{ Value json.RawMessage }
	testkit.Must(0, json.Unmarshal(f.receive(), &[]any{new(int), new(int), &failure, &result}))
	if failure != nil {
		panic(name + ": " + failure.Message)
	}
	return result.Value
}

func (f firefox) perform(device string, actions ...object) {
	f.command("PerformActions", object{"actions": []object{{"type": device, "id": device, "actions": actions}}})
}

func (f firefox) navigate(address string) { f.command("Navigate", object{"url": address}) }

func (f firefox) evaluate(expression string) []byte {
	return f.command("ExecuteScript", object{"script": "return (" + expression + ")"})
}

func (f firefox) moveMouse(to point) {
	f.perform("pointer", object{"type": "pointerMove", "x": int(to.X), "y": int(to.Y)})
}

func (f firefox) pressMouse()   { f.perform("pointer", object{"type": "pointerDown", "button": 0}) }
func (f firefox) releaseMouse() { f.perform("pointer", object{"type": "pointerUp", "button": 0}) }

func (f firefox) doubleClick() {
	down := object{"type": "pointerDown", "button": 0}
	up := object{"type": "pointerUp", "button": 0}
	f.perform("pointer", down, up, object{"type": "pause", "duration": betweenClicks.Milliseconds()}, down, up)
}

func (f firefox) pressKey(key input.Key) {
	f.perform("key", object{"type": "keyDown", "value": webDriverKeys[key]})
}

func (f firefox) releaseKey(key input.Key) {
	f.perform("key", object{"type": "keyUp", "value": webDriverKeys[key]})
}

func (f firefox) enter(text string) {
	for _, letter := range strings.Split(text, "") {
		f.perform("key", object{"type": "keyDown", "value": letter}, object{"type": "keyUp", "value": letter})
	}
}

func (f firefox) png() (image []byte) {
	testkit.Must(0, json.Unmarshal(f.command("TakeScreenshot", object{"full": false}), &image)) // from base 64
	return image
}

func TestWidgetsInFirefox(t *testing.T) {
	lab, token := labForUser(t)
	u := user{driver: openFirefox(t), t: t, lab: lab}
	u.logIn(token)
	useWidgets(u)
}
