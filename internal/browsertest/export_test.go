//go:build browser

package browsertest

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

func TestTheExportedCourseWorksOfflineAndSavesItsFigures(t *testing.T) {
	dir := t.TempDir()
	if output, err := cfrlab(t, dir, "export", "--out", "."); err != nil {
		t.Fatal(output)
	}
	p := open(t, "file://"+filepath.Join(dir, "index.html"))
	eachLesson(t, func(name string, charts int) {
		p.MustNavigate("file://" + filepath.Join(dir, name+".html")).MustWaitLoad()
		p.drawn(charts)
		p.until(10*time.Second, `[...document.querySelectorAll('.math')].every(m => m.querySelector('svg')) &&
			!document.querySelector('[data-mjx-error]')`)
	})
	// The last chart of this lesson is bars, and its buttons end at its right edge.
	p.MustNavigate("file://" + filepath.Join(dir, "11-your-own-data.html")).MustWaitLoad()
	p.drawn(savedCharts("11-your-own-data"))
	canvas := p.MustElements(".cfr-chart canvas").Last().MustScrollIntoView()
	box := canvas.MustShape().Box()
	for k, start := range []string{"\ufeffcorruption,do(size),do(size) ±", "<svg", "\x89PNG"} {
		wait := p.Browser().Timeout(20 * time.Second).MustWaitDownload()
		p.Mouse.MustMoveTo(box.X+box.Width-19-30*float64(k), box.Y+12).MustClick(proto.InputMouseButtonLeft)
		if saved := string(wait()); !strings.HasPrefix(saved, start) || len(saved) < 200 {
			t.Errorf("button %d saved %.60q", k, saved)
		}
	}
}
