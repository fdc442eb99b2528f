//go:build browser

package browsertest

import (
	"path/filepath"
	"testing"
)

func TestReportWorksOffline(t *testing.T) {
	dir := t.TempDir()
	if output, err := cfrlab(t, dir, "study", "--out", "."); err != nil {
		t.Fatal(output)
	}
	p := open(t, "file://"+filepath.Join(dir, "report.html"))
	p.MustSetViewport(1000, 6400, 1, false)
	p.drawn(8)
	p.screenshot("page")
}
