package neural

import (
	"fmt"
	"math"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/progress"
)

const curveRecords = 100

// checkpoint is a run in progress: its weights and the optimiser's state.
type checkpoint struct {
	Step     int
	State    Weights
	Counters map[string]int64
	Curve    progress.Curve
	Sums     []float64 // of each term since the curve's last record
}

// record counts a step with the given losses.
func (c *checkpoint) record(losses []float32, steps int) error {
	c.Step++
	if len(c.Sums) == 0 {
		c.Sums = make([]float64, len(losses))
	}
	for i, loss := range losses {
		if c.Sums[i] += float64(loss); !(math.Abs(c.Sums[i]) < 1e30) {
			return fmt.Errorf("it diverged at step %d, where the %s loss is %v: lower the rate", c.Step, c.Curve.Terms[i], loss)
		}
	}
	since := c.Step
	if n := len(c.Curve.Steps); n > 0 {
		since -= c.Curve.Steps[n-1]
	}
	if since*curveRecords >= steps || c.Step == steps {
		floats.Scale(1/float64(since), c.Sums)
		c.Curve.Steps, c.Curve.Losses, c.Sums = append(c.Curve.Steps, c.Step), append(c.Curve.Losses, c.Sums), nil
	}
	return nil
}

func (c *checkpoint) capture(variables *model.Store) {
	c.State, c.Counters = Weights{}, map[string]int64{}
	for v := range variables.IterVariables() {
		switch value := v.MustValue(); {
		case v.DType() == dtypes.Float32:
			c.State[v.Path()] = Array{v.Shape().Dimensions, tensors.MustCopyFlatData[float32](value)}
		case v.DType() == dtypes.Int64 && value.IsScalar():
			c.Counters[v.Path()] = tensors.ToScalar[int64](value)
		}
	}
}

func (c *checkpoint) restore() *model.Store {
	variables := c.State.store()
	for path, count := range c.Counters {
		variables.VariableWithValue(path, count).SetTrainable(false)
	}
	return variables
}
