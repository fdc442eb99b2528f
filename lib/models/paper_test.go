//go:build paper

package models

import (
	"math"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/stat"

	"cfrlab/datasets/pendulum"
	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
)

// The counts are those of the authors' code, less the alpha channel, which their Pendulum images have and is always 1.
var (
	vaeCounts = map[string]int{"encoder": 33_458_432 - 96*96*900, "decoder": 4 * (38_185_624 - 96*96*1025)}
	ganCounts = map[string]int{
		"encoder": 27_723_852, "decoder": 8_553_956,
		"critic/image": 9_602_610, "critic/code": 1_580_033, "critic/pair": 2_101_249,
	}
	diffusionCounts = map[string]int{
		"encoder": 210_096 - 9*16, "decoder/code": 33_280, "decoder/unet": 109_556_356 - 9*128 - (9*128 + 1),
	}
)

func TestPaperModels(t *testing.T) {
	data := testkit.Must(pendulum.New(0))
	for _, k := range kinds() {
		if k.role == supervisedTwin || k.family == toyFamily {
			continue
		}
		t.Run(k.name, func(t *testing.T) {
			testkit.EmptyStore(t)
			defer debug.FreeOSMemory()
			c := Config{Data: data, Model: k.name, Profile: Paper}
			var counts map[string]int
			var lowered string // the term of the loss that must fall
			switch k.family {
			case vaeFamily:
				c.Steps, c.Batch = 16, 32
				counts = vaeCounts
				lowered = "pixels"
			case ganFamily: // of an adversarial loss, only the critic's side is bound to fall at first
				c.Steps, c.Batch = 16, 4
				counts = ganCounts
				lowered = "critic"
			case diffusionFamily:
				c.Steps, c.Batch = 12, 1
				counts = diffusionCounts
				lowered = "noise"
			}
			m := testkit.Must(Train(t.Context(), c))
			for scope, want := range counts {
				if got := m.Weights.Count(scope); got != want {
					t.Errorf("%s has %d weights, want %d", scope, got, want)
				}
			}
			var losses []float64
			for _, record := range m.Curve.Losses {
				losses = append(losses, record[slices.Index(m.Curve.Terms, lowered)])
			}
			first, last := stat.Mean(losses[:4], nil), stat.Mean(losses[len(losses)-4:], nil)
			t.Logf("%d weights, %d in the causal layer; %s loss from %.3f to %.3f",
				m.Weights.Count(""), m.Weights.Count(layerScope), lowered, first, last)
			if last >= first {
				t.Error("the loss did not fall")
			}
			drawsAnImage(t, m)
		})
	}
}

// drawsAnImage takes one image through the whole model, with three steps of DDIM in place of 250.
func drawsAnImage(t *testing.T, m *Model) {
	if d, stepwise := m.recipe.decoding.(ddim); stepwise {
		d.times = []int{0, 500, 999}
		m.decoder = d.compile(m.newFunction)
	}
	var do dataset.Do
	if m.Config.Intervenes() {
		do = dataset.Do{"angle": 0.5}
	}
	image := engine.Pack(testkit.Must(dataset.Sample(t.Context(), m.Config.Data, 1)), 1, 96, 96)
	drawn := testkit.Must(m.predict(t.Context(), testkit.Must(m.abduct(t.Context(), image, nil)), do))
	outside := func(v float32) bool { return math.IsNaN(float64(v)) || v < -1e-4 || v > 1.0001 }
	rightShape := slices.Equal(drawn.Shape().Dimensions, []int{1, 96, 96, 3})
	if !rightShape || slices.ContainsFunc(tensors.MustCopyFlatData[float32](drawn), outside) {
		t.Errorf("it drew %v", drawn.Shape())
	}
}
