//go:build browser

package browsertest

import (
	"testing"
	"time"
)

func TestWorkbench(t *testing.T) {
	origin, token := makeLab(t)
	p := open(t, origin+"/lab/tree/workbench.ipynb?reset&token="+token)
	p.tall()
	p.runAll(func() {
		p.until(10*time.Minute, editing)
		p.screenshot("editing")
		p.MustElement(".cfr-live [name=done]").MustClick()
	})
	p.drawn(8)
}
