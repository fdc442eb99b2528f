package hypothesis

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
)

// This file tests whether x and y are independent given z, the parents of y. If they are, what a regression on z
// leaves of any function of (x, z) is uncorrelated with what it leaves of any function of (y, z). That is the
// generalised covariance measure of Shah and Peters (2020). Here each covariance is taken within strata of rows
// with equal or close z, and is compared with shuffling the rows of each stratum.

// The reasons why the labels cannot test an independence.
const (
	noNoise   = "no noise is left"
	tooRare   = "a label hardly ever varies"
	noOverlap = "too few rows with like parents vary in both"
	poorlyFit = "the parents' effect could not be fitted"

	tooFewSubjects = "too few subjects"
)

const (
	// minMinorityRows is the least number of rows in which a variable must differ from its most common value.
	minMinorityRows = 5
	// minFreedom is the least number of degrees of freedom that the strata and the regression must leave.
	minFreedom = 10
	// minNoiseShare is the share of a variable's variance below which a residual is the regression's own error.
	minNoiseShare = 0.002
	// roundingError is a variance that only rounding can have left of a standardised column.
	roundingError = 1e-12

	// frequency is that of the sine and cosine of a standardised residual, which detect an S and a U.
	frequency = 1.5
	// maxIndicators is the largest number of levels for which each level is tested by itself.
	maxIndicators = 64

	// suspectP is the p-value below which a dependence is checked for being the result of a poor fit.
	suspectP = 0.05
)

// The weights by which a variable's features share the level. Several features of one kind divide its weight.
const (
	linearWeight      = 6.0
	waveWeight        = 3.0
	indicatorWeight   = 2.0
	interactionWeight = 2.0
)

// tester tests one variable against others, given its parents.
type tester struct {
	parents    []column
	strata     *strata
	regression *regression
	// The strata leave withinStrata degrees of freedom, and the regression leaves freedom of those.
	withinStrata, freedom int

	child         column
	childFeatures []feature
	// neighbours returns the pairs of rows whose parents are closest. It finds them on its first call.
	neighbours func() []rowPair
}

// feature is the residual of one function of a variable, with its share of the level.
type feature struct {
	residual []float64
	centred  centred
	weight   float64
}

// outcome is the result of one test.
type outcome struct {
	p, strength float64
	// untestable is the reason why there is no result, if there is none.
	untestable string
}

// newTester compares only rows of the same subject, if the rows of some subjects are given.
func newTester(child column, parents []column, subjects [][]int) *tester {
	n := len(child.values)
	t := &tester{child: child, parents: parents, strata: newStrata(parents, n, subjects)}
	t.regression = newRegression(child, parents, t.strata)
	t.withinStrata = n - len(t.strata.groups)
	t.freedom = t.withinStrata - t.regression.terms
	t.neighbours = sync.OnceValue(t.strata.neighbours)
	t.childFeatures = t.features(child, nil)
	return t
}

// shrinkage corrects a z-score for the degrees of freedom that the regression has used.
func (t *tester) shrinkage() float64 { return math.Sqrt(float64(t.freedom) / float64(t.withinStrata)) }

// noises returns the standardised residual of each term of a variable that the parents do not determine.
func (t *tester) noises(c column) (noises [][]float64) {
	for k, term := range c.terms {
		noise := t.regression.residual(term)
		share := stat.Variance(noise, nil)
		if share < roundingError || share < minNoiseShare && !t.strata.exact() {
			continue
		}
		if c.averaged {
			noise = t.strata.weighted(noise, c.precisions[k])
		}
		noises = append(noises, standardised(noise))
	}
	return noises
}

// features returns the functions of a variable that are tested. All variables give their terms, and the products of
// those with the moderators, for an effect whose sign changes with one of them. A number also gives a sine and a cosine
// of its residual, and an indicator of each level if it has few. It returns nil if the parents determine the variable.
func (t *tester) features(c column, moderators []column) []feature {
	noises := t.noises(c)
	if noises == nil {
		return nil
	}
	var features []feature
	for _, noise := range noises {
		weight := linearWeight / float64(len(noises))
		features = append(features, feature{residual: noise, centred: t.strata.centre(noise), weight: weight})
	}
	totalWeight := linearWeight
	add := func(weight float64, functions ...[]float64) {
		for _, function := range functions {
			f := feature{residual: t.regression.residual(function), weight: weight / float64(len(functions))}
			f.centred = t.strata.centre(f.residual)
			features = append(features, f)
			totalWeight += f.weight
		}
	}
	if c.canCurve() {
		add(waveWeight, waves(noises[0])...)
		if c.discrete && len(c.levels) <= maxIndicators {
			add(indicatorWeight, indicators(c.levels, len(c.values))...)
		}
	}
	var interactions [][]float64
	for _, moderator := range moderators {
		interactions = append(interactions, productsOf(noises, moderator.terms)...)
	}
	add(interactionWeight, interactions...)
	for k := range features {
		features[k].weight /= totalWeight
	}
	return features
}

func waves(values []float64) [][]float64 {
	sines := make([]float64, len(values))
	cosines := make([]float64, len(values))
	for i, value := range values {
		sines[i], cosines[i] = math.Sincos(frequency * value)
	}
	return [][]float64{sines, cosines}
}

// candidate is the covariance of one feature of each variable.
type candidate struct {
	covariance
	// first and second are the two residuals, by row.
	first, second []float64
	weight        float64
	// z is the score by the normal approximation. The final score is never higher.
	z float64
}

// p is the p-value of a z-score, after a weighted Bonferroni correction for the other candidates.
func (c candidate) p(z float64) float64 { return twoSided(z) / c.weight }

// test tests the child against another variable.
func (t *tester) test(other column) outcome {
	if min(other.minorityRows(), t.child.minorityRows()) < minMinorityRows {
		return outcome{p: 1, untestable: tooRare}
	}
	otherFeatures := t.features(other, t.parents)
	if otherFeatures == nil || t.childFeatures == nil {
		return outcome{p: 1, untestable: noNoise}
	}
	unevenNoise := !t.strata.exact() || other.averaged && t.child.averaged
	candidates := t.candidates(otherFeatures, unevenNoise)
	if len(candidates) == 0 || t.freedom < minFreedom {
		return outcome{p: 1, untestable: noOverlap}
	}

	result := outcome{p: 1}
	var decisive candidate
	for _, c := range candidates {
		result.strength = max(result.strength, c.correlation())
		if c.p(c.z) >= result.p || result.p < negligibleP {
			continue // its tail, which is slow to compute, cannot change the result
		}
		if p := c.p(min(c.z, t.shrinkage()*c.tailZ())); p < result.p {
			result.p = p
			decisive = c
		}
	}
	if result.p < suspectP && !t.strata.exact() && decisive.mayBeMisfit(t.neighbours()) {
		return outcome{p: 1, untestable: poorlyFit}
	}
	return result
}

// candidates pairs every feature of the other variable with every feature of the child, the most significant first.
// unevenNoise says that the noise of both may change together within a stratum.
func (t *tester) candidates(otherFeatures []feature, unevenNoise bool) []candidate {
	var candidates []candidate
	for _, a := range otherFeatures {
		for _, b := range t.childFeatures {
			c := candidate{first: a.residual, second: b.residual, weight: a.weight * b.weight}
			c.covariance = newCovariance(a.centred, b.centred)
			if c.variance < roundingError {
				continue
			}
			variance := c.variance
			if unevenNoise {
				variance = max(variance, c.empiricalVariance())
			}
			c.z = t.shrinkage() * math.Abs(c.sum) / math.Sqrt(variance)
			if t.strata.subjects >= minSubjects {
				c.z = min(c.z, c.agreementZ(t.strata))
			}
			candidates = append(candidates, c)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.p(a.z), b.p(b.z)) })
	return candidates
}
