// Package pixels checks the floats that someone else's model draws. It is all in [Clip].
package pixels

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// margin is how far outside 0 to 1 a value may lie and be clipped. Any further, and its scale is wrong.
const margin = 0.5

// Clip moves values that are slightly outside 0 to 1 inside, and refuses any others.
func Clip(values []float32) error {
	const bitsOfOne = 0x3f800000 // the bits of the floats from 0 to 1 are the integers up to this
	for i, v := range values {
		if math.Float32bits(v) <= bitsOfOne {
			continue
		}
		if !(v >= -margin && v <= 1+margin) {
			return rangeError(values)
		}
		values[i] = min(max(v, 0), 1)
	}
	return nil
}

func rangeError(values []float32) error {
	low, high := float64(slices.Min(values)), float64(slices.Max(values)) // both are NaN if any value is
	advice := "clip them, or end the model with a sigmoid"
	switch {
	case math.IsNaN(low):
		return errors.New("its answer holds NaN")
	case math.IsInf(low, 0) || math.IsInf(high, 0):
		return errors.New("its answer holds an infinite value")
	case low >= -1-margin && high <= 1+margin:
		advice = "if they are from -1 to 1, use (out + 1) / 2"
	case high > 16 && high < 2*255 && low > -high/2: // brighter than logits are, and hardly negative
		advice = "if they are from 0 to 255, use out / 255"
	}
	return fmt.Errorf("its answer has floats from %.3g to %.3g, and they must be from 0 to 1: %s", low, high, advice)
}
