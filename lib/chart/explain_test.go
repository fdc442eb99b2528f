package chart_test

import (
	"encoding/json"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/linearmodel"
	"cfrlab/lib/chart"
)

// Under do(a), the edge passes on 0.5 of a's error of 1, and the free latent is off by 1: 0.25 and 1 of 1.25.
func TestAReasonIsDrawnOnTheGraph(t *testing.T) {
	e := linearmodel.Explain(t, linearmodel.Model{Graph: "a -> b : 0.5", Misread: []float64{1, 0, 1}})
	panels := chart.Why(e)
	testkit.OK(t, panels.Err())
	doA := panels.Charts[0]
	testkit.Holds(t, doA.SVG(), "do(a): 1.25", ">1 · do<", ">20%<", "free latents: 80%")
	testkit.Holds(t, string(testkit.Must(json.Marshal(doA))), `"20%"`)
	testkit.Holds(t, chart.Reason(testkit.Must(e.Why("b"))).Caption, "do(b) does not overwrite that")
	testkit.Fails(t, chart.Why(e, "frost").Err(), "frost")
}
