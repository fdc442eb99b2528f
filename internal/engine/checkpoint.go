package engine

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cfrlab/internal/advice"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/train/optimizer"
	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/params"
	"cfrlab/lib/progress"
)

const (
	curveRecords = 100
	divergedLoss = 1e30
)

// checkpoint is a run in progress: its weights and the optimiser's state.
type checkpoint struct {
	Step     int
	State    params.Weights
	Counters map[string]int64
	Curve    progress.Curve
	Sums     []float64 // of each term since the curve's last record
}

// record counts a step with the given losses. It adds a point to the curve after each hundredth of the steps.
func (c *checkpoint) record(losses []float32, steps int) error {
	c.Step++
	if len(c.Sums) == 0 {
		c.Sums = make([]float64, len(losses))
	}
	for i, loss := range losses {
		c.Sums[i] += float64(loss)
		if !(math.Abs(c.Sums[i]) < divergedLoss) {
			return fmt.Errorf("it diverged at step %d, where the %s loss is %v: "+
				"lower the learning rate with %s",
				c.Step, c.Curve.Terms[i], loss, advice.Setting("--rate (in a cell, Config.Rate)", "Config.Rate"))
		}
	}
	since := c.Step
	if n := len(c.Curve.Steps); n > 0 {
		since -= c.Curve.Steps[n-1]
	}
	if since*curveRecords >= steps || c.Step == steps {
		floats.Scale(1/float64(since), c.Sums)
		c.Curve.Steps = append(c.Curve.Steps, c.Step)
		c.Curve.Losses = append(c.Curve.Losses, c.Sums)
		c.Sums = nil
	}
	return nil
}

// capture copies the variables from the device.
func (c *checkpoint) capture(variables *model.Store) {
	c.State = params.Weights{}
	c.Counters = map[string]int64{}
	for v := range variables.IterVariables() {
		value := v.MustValue()
		switch {
		case v.DType() == dtypes.Float32:
			values := tensors.MustCopyFlatData[float32](value)
			c.State[v.Path()] = params.Array{Dims: v.Shape().Dimensions, Values: values}
		case v.DType() == dtypes.Int64 && value.IsScalar():
			c.Counters[v.Path()] = tensors.ToScalar[int64](value)
		}
	}
}

// weights is the captured state without the optimiser's.
func (c *checkpoint) weights() params.Weights {
	weights := params.Weights{}
	for path, array := range c.State {
		scopes := strings.Split(path, "/")
		if !slices.Contains(scopes, optimizer.AdamDefaultScope) && !slices.Contains(scopes, optimizer.Scope) {
			weights[path] = array
		}
	}
	return weights
}

// restore undoes [checkpoint.capture].
func (c *checkpoint) restore() *model.Store {
	variables := c.State.Store()
	for path, count := range c.Counters {
		variables.VariableWithValue(path, count).SetTrainable(false)
	}
	return variables
}
