//go:build browser

package browsertest

import (
	"testing"
	"time"
)

func TestPlayground(t *testing.T) {
	origin, token := makeLab(t)
	p := open(t, origin+"/lab/tree/playground.ipynb?reset&token="+token)
	p.tall()
	p.runAll(p.moveSliders)
	p.drawn(4)
}

// moveSliders waits for the sliders, sets the light, and closes them.
func (p tab) moveSliders() {
	const pictures = `() => [...document.querySelectorAll('.cfr-live .pictures img')]
		.map(i => i.naturalWidth ? i.src : '')`
	const values = `() => [...document.querySelectorAll('.cfr-live .value')].map(v => v.textContent)`
	p.until(10*time.Minute, `document.querySelectorAll('.cfr-live[data-answers] .pictures img').length == 3`)
	before, latents := p.MustEval(pictures).Arr(), p.MustEval(values).Arr()
	light := p.MustElements(".cfr-live [type=range]")[1]
	box := light.MustScrollIntoView().MustShape().Box()
	p.act(func() { p.Mouse.MustMoveTo(box.X+0.25*box.Width, box.Y+box.Height/2).MustClick("left") })
	for k, picture := range p.MustEval(pictures).Arr() {
		if same := picture.Str() == before[k].Str(); same != (k == 0) {
			p.t.Errorf("picture %d: staying the same is %v", k, same)
		}
	}
	for v, value := range p.MustEval(values).Arr() {
		if same := value.Str() == latents[v].Str(); same != (v == 0) {
			p.t.Errorf("variable %d goes from %v to %v under do(light)", v, latents[v], value)
		}
	}
	p.screenshot("sliders")
	p.MustElement(".cfr-live [name=done]").MustClick()
}
