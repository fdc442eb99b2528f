package attack

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/picture"
)

// The bisection covers norms over a factor of span. Each round halves the logarithm of that, so it ends within 1.2%.
const rounds, span = 10, 1e5

// Samples is the number of pairs of η that estimate whether a probability is below eps.
func Samples(eps float64) (int, error) {
	const rarest, leastSamples, expectedEvents = 0.002, 31, 4
	if !(eps >= rarest && eps <= 1-rarest) {
		return 0, fmt.Errorf("ε is %v: a margin can be measured from %v to %v, as rarer events take too many samples",
			eps, rarest, 1-rarest)
	}
	return max(leastSamples, int(expectedEvents/min(eps, 1-eps))), nil
}

// Margins returns, for each image, the least norm at which an attack broke the demand. The true margin is no
// larger, apart from the error of sampling. It is 0 if the model's own noise breaks the demand, and +Inf if no
// perturbation was found that does.
func (a *Attacker) Margins(
	ctx context.Context, images []*picture.Image, do dataset.Do, demand margin.Demand,
) ([]float64, error) {
	if err := demand.Check(); err != nil {
		return nil, err
	}
	samples, err := Samples(demand.Eps)
	if err != nil {
		return nil, err
	}
	return inBatches(ctx, images, func(batch []*picture.Image) ([]float64, error) {
		t, err := a.newTarget(batch, do)
		if err != nil {
			return nil, err
		}
		defer t.free()
		return a.bisect(ctx, t, demand, samples)
	})
}

func (a *Attacker) bisect(ctx context.Context, t *target, demand margin.Demand, samples int) ([]float64, error) {
	blackToWhite := math.Sqrt(float64(t.start.Shape().Dim(1)))
	radii := t.sameRadius(blackToWhite / math.Sqrt(span))
	margins := t.sameRadius(math.Inf(1))

	var sampled *sampling
	if a.sampler != nil {
		sampled = &sampling{sampler: a.sampler, target: t, demand: demand, samples: samples}
		brokenAlready, err := sampled.breaks(ctx, tensors.FromShape(t.start.Shape()))
		if err != nil {
			return nil, err
		}
		for i, broken := range brokenAlready {
			if broken {
				margins[i] = 0
			}
		}
	}
	for round := 0; round < rounds && slices.Max(margins) > 0; round++ {
		// Each round starts from the last one's direction, and so needs fewer steps.
		delta, damage, err := a.ascent.search(ctx, t, radii, max(Steps-3*round, Steps/4))
		if err != nil {
			return nil, err
		}
		engine.Free(t.start)
		t.start = delta

		outcomes := exceeds(damage, demand.R)
		if sampled != nil {
			if outcomes, err = sampled.breaks(ctx, delta); err != nil {
				return nil, err
			}
		}
		factor := math.Pow(span, math.Exp2(float64(-round-2)))
		for i, broken := range outcomes {
			if broken {
				margins[i] = min(margins[i], radii[i])
				radii[i] /= factor
			} else {
				radii[i] *= factor
			}
		}
	}
	return margins, nil
}

func exceeds(values []float64, limit float64) []bool {
	above := make([]bool, len(values))
	for i, value := range values {
		above[i] = value > limit
	}
	return above
}
