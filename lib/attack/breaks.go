package attack

import (
	"context"
	"math"
	"sort"

	"gonum.org/v1/gonum/blas/blas32"

	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/picture"
	"cfrlab/lib/smooth"
)

// BreakConfidence is the confidence with which a perturbation must break the demand on a smoothed model.
// A bare majority of pairs would not do, as chance would then put some measured margins below true certificates.
const BreakConfidence = 0.99

// breakTest decides by sampling whether a perturbation breaks a demand on a smoothed model.
type breakTest struct {
	model  smooth.Model
	do     dataset.Do
	demand margin.Demand
	pairs  int
	// tooMany is the least number of pairs within r that no longer shows the probability to be below ε.
	tooMany int
}

func newBreakTest(m smooth.Model, do dataset.Do, demand margin.Demand) (breakTest, error) {
	const leastPairs = 100
	samples, err := Samples(demand.Eps)
	if err != nil {
		return breakTest{}, err
	}
	t := breakTest{model: m, do: do, demand: demand, pairs: max(leastPairs, 2*samples)}
	t.tooMany = sort.Search(t.pairs, func(within int) bool {
		return margin.UpperBound(within, t.pairs, BreakConfidence) >= demand.Eps
	})
	return t, nil
}

// leastNorm returns the norm of a perturbation along a ray that breaks the demand, or +Inf if there is none.
func (t breakTest) leastNorm(ctx context.Context, image *picture.Image, r *ray) (float64, error) {
	pairs := t.model.Pairs(image, "break")
	if r.length < t.model.Sigma { // the noise hides so short a perturbation, so the noise may be the cause
		broken, err := t.breaks(ctx, pairs, r.clean)
		if broken || err != nil {
			return 0, err
		}
	}
	norm, err := t.lengthen(ctx, pairs, r)
	if err != nil || !math.IsInf(norm, 1) {
		return norm, err
	}
	r.reverse(t.model.Sigma)
	return t.lengthen(ctx, pairs, r)
}

// lengthen lengthens a ray until it breaks the demand, and returns the norm of that perturbation.
func (t breakTest) lengthen(ctx context.Context, pairs *smooth.Pairs, r *ray) (float64, error) {
	// Each try lengthens the ray by more than the one before. In all it grows about 170 times.
	const tries, growth = 14, 1.05
	r.length = max(r.length, t.model.Sigma/10) // a ray that has shrunk to nothing would never grow enough
	perturbed := make([]float32, len(r.clean))
	for try := 1; try <= tries; try++ {
		r.length *= math.Pow(growth, float64(try))
		r.perturb(perturbed)
		broken, err := t.breaks(ctx, pairs, perturbed)
		if err != nil {
			return 0, err
		}
		if broken {
			blas32.Axpy(-1, vector(r.clean), vector(perturbed))
			return float64(blas32.Nrm2(vector(perturbed))), nil
		}
	}
	return math.Inf(1), nil
}

// breaks reports whether new pairs show that the perturbed image stays within r with a probability below ε.
// It gives up as soon as they cannot, or are unlikely to.
func (t breakTest) breaks(ctx context.Context, pairs *smooth.Pairs, perturbed []float32) (bool, error) {
	within := 0
	for done := 0; done < t.pairs; {
		n := min(smooth.PairsInBatch, t.pairs-done)
		distances, err := pairs.DistancesFrom(ctx, perturbed, n, t.do)
		if err != nil {
			return false, err
		}
		within += margin.CountWithin(distances[0], t.demand.R)
		done += n
		if within >= t.tooMany || float64(within) > math.Ceil(t.demand.Eps*float64(done)) {
			return false, nil
		}
	}
	return true, nil
}
