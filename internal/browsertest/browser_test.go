//go:build browser

package browsertest

import (
	"cmp"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"cfrlab/internal/testkit"
)

// tab is a page that fails its test on a script's error or a request to the outside.
type tab struct {
	*rod.Page
	t testing.TB
}

func open(t testing.TB, address string) tab {
	path := testkit.Must(exec.LookPath(cmp.Or(os.Getenv("CFRLAB_CHROMIUM"), "chromium")))
	chromium := launcher.New().Bin(path).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update")
	browser := rod.New().ControlURL(chromium.MustLaunch()).MustConnect()
	page := browser.MustPage().MustSetViewport(1280, 900, 1, false)

	var mu sync.Mutex
	var faults []string
	fault := func(text string) {
		mu.Lock()
		defer mu.Unlock()
		faults = append(faults, text)
	}
	go page.EachEvent(func(e *proto.RuntimeExceptionThrown) {
		// JupyterLab throws this at itself when a kernel restarts before it has answered.
		const ownRace = "Canceled future for kernel_info_request"
		if text := e.ExceptionDetails.Exception.Description; !strings.Contains(text, ownRace) {
			fault("script error: " + text)
		}
	}, func(e *proto.RuntimeConsoleAPICalled) {
		if e.Type == proto.RuntimeConsoleAPICalledTypeError {
			fault("console error: " + e.Args[0].Description + e.Args[0].Value.Str())
		}
	}, func(e *proto.NetworkRequestWillBeSent) {
		if u, err := url.Parse(e.Request.URL); err == nil && !slices.Contains([]string{"", "127.0.0.1"}, u.Hostname()) {
			fault("request to " + e.Request.URL)
		}
	})()
	t.Cleanup(func() {
		if t.Failed() {
			tab{Page: page, t: t}.screenshot("failure")
		}
		_ = browser.Close()
		chromium.Cleanup()
		mu.Lock()
		defer mu.Unlock()
		for _, text := range faults {
			t.Error(text)
		}
	})
	return tab{Page: page.MustNavigate(address).MustWaitLoad(), t: t}
}

// until waits for a JavaScript expression to be true.
func (p tab) until(limit time.Duration, expression string) {
	p.t.Helper()
	deadline := time.Now().Add(limit)
	for !p.MustEval("() => Boolean(" + expression + ")").Bool() {
		if time.Now().After(deadline) {
			p.t.Fatalf("after %v, still not: %s", limit, expression)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// menu clicks through JupyterLab's menu bar.
func (p tab) menu(name string, items ...string) {
	page := p.Timeout(30 * time.Second)
	page.MustElementR(".lm-MenuBar-itemLabel", "^"+name+"$").MustClick()
	for _, item := range items {
		page.MustElementR(".lm-Menu-itemLabel", "^"+item+"$").MustClick()
	}
}

// tall makes the window as long as a lesson, because JupyterLab draws only what is in view.
func (p tab) tall() { p.MustSetViewport(1280, 10000, 1, false) }

// drawn waits for n live charts, and checks that each has ink below its title.
func (p tab) drawn(n int) {
	p.t.Helper()
	p.until(30*time.Second, "document.querySelectorAll('.cfr-chart canvas').length >= "+strconv.Itoa(n))
	shares := p.MustEval(`() => [...document.querySelectorAll('.cfr-chart')].map(box => {
		const canvas = box.querySelector('canvas');
		if (!canvas || box.clientHeight < 50) return 0;
		const belowTitle = canvas.getContext('2d').getImageData(0, 40, canvas.width, canvas.height - 40);
		const pixels = new Uint32Array(belowTitle.data.buffer);
		return pixels.filter(pixel => pixel !== pixels[0]).length / pixels.length;
	})`).Arr()
	if len(shares) != n {
		p.t.Errorf("%d charts, want %d", len(shares), n)
	}
	for i, share := range shares {
		if share.Num() < 0.01 {
			p.t.Errorf("chart %d is blank", i+1)
		}
	}
}

// pictured waits for n static pictures that the browser could decode.
func (p tab) pictured(n int) {
	p.t.Helper()
	p.until(time.Minute, `[...document.querySelectorAll('img[src^="data:image/svg+xml"]')]
		.filter(i => i.naturalWidth > 200 && i.height > 50).length == `+strconv.Itoa(n))
}

func (p tab) screenshot(name string) {
	if dir := os.Getenv("CFRLAB_SCREENSHOTS"); dir != "" {
		time.Sleep(time.Second) // for formulas
		p.MustScreenshot(filepath.Join(dir, strings.ReplaceAll(p.t.Name(), "/", "-")+"-"+name+".png"))
	}
}
