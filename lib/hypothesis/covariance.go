package hypothesis

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// negligibleP is a p-value so small that no smaller one would change a result.
	negligibleP = 1e-20
	// normalUpTo is the z-score up to which the normal approximation serves. The saddlepoint formula is 0/0 at 0.
	normalUpTo = 1.0
	// The search for the saddlepoint ends within this many standard deviations of it, or after so many steps.
	saddleTolerance = 0.01
	maxSaddleSteps  = 60
)

// covariance is the statistic T = Σ aᵢ·bᵢ of two columns that are centred in the same strata.
// Its null distribution is that of shuffling b within each stratum.
type covariance struct {
	a, b centred
	sum  float64
	// variance is the exact variance of T under shuffling.
	variance float64
}

func newCovariance(a, b centred) covariance {
	c := covariance{a: a, b: b, sum: floats.Dot(a.values, b.values)}
	for s, stratum := range a.byStratum {
		c.variance += a.squares[s] * b.squares[s] / float64(len(stratum)-1)
	}
	return c
}

// correlation is the absolute correlation of the two columns within strata.
func (c covariance) correlation() float64 {
	return math.Abs(c.sum) / math.Sqrt(floats.Sum(c.a.squares)*floats.Sum(c.b.squares))
}

// empiricalVariance estimates the variance of T from the products themselves. It stays right if the noise
// changes within a stratum. It is far too small for rare values, whose largest product may not have occurred.
func (c covariance) empiricalVariance() float64 {
	variance := 0.0
	for s, a := range c.a.byStratum {
		squares := 0.0
		for i, b := range c.b.byStratum[s] {
			squares += a[i] * b * a[i] * b
		}
		variance += bessel(a) * squares
	}
	return variance
}

// twoSided is the p-value of a z-score.
func twoSided(z float64) float64 { return 2 * distuv.UnitNormal.CDF(-max(z, 0)) }

// tailZ returns the z-score whose normal tail is the chance that shuffling gives a sum as far out as T.
// For rare values that chance is far larger than T/√variance suggests, as T is then a small count.
//
// It is the saddlepoint approximation in Barndorff-Nielsen's form. With K the cumulant generating function of T,
//
//	K′(t) = T,  w = √(2(tT − K(t))),  z = w + ln(t·√K″(t) / w) / w
func (c covariance) tailZ() float64 {
	target := math.Abs(c.sum)
	if z := target / math.Sqrt(c.variance); z < normalUpTo {
		return z
	}
	// Newton's method, which bisects whenever a step would leave the interval known to hold the root.
	low, high := 0.0, math.Inf(1)
	t := target / c.variance
	for range maxSaddleSteps {
		k := c.cumulants(t)
		exponent := t*target - k.value
		w := math.Sqrt(2 * exponent)
		if math.Exp(-exponent) < negligibleP { // Chernoff's bound, which holds at every t
			return w
		}
		if math.Abs(k.slope-target) < saddleTolerance*math.Sqrt(k.curvature) {
			return w + math.Log(t*math.Sqrt(k.curvature)/w)/w
		}
		if k.slope < target {
			low = t
		} else {
			high = t
		}
		t = min(t+(target-k.slope)/k.curvature, 2*t)
		if inside := low < t && t < high; !inside {
			t = (low + high) / 2
		}
	}
	return 0
}

// cumulants is a cumulant generating function at one point, with its first two derivatives.
type cumulants struct{ value, slope, curvature float64 }

// cumulants evaluates K at t, on the side of 0 where T lies. A shuffle has no K in closed form, so each row
// draws its b from its stratum with replacement, scaled to give the shuffle's variance.
func (c covariance) cumulants(t float64) cumulants {
	var k cumulants
	for s, a := range c.a.byStratum {
		b := c.b.byStratum[s]
		scale := math.Copysign(math.Sqrt(bessel(a)), c.sum)
		lowest, highest := floats.Min(b), floats.Max(b)
		for _, value := range a {
			factor := scale * value
			largest := max(factor*lowest, factor*highest) // is taken out, so that no exponential overflows
			var total, first, second float64
			for _, drawn := range b {
				term := factor * drawn
				weight := math.Exp(t * (term - largest))
				total += weight
				first += weight * term
				second += weight * term * term
			}
			mean := first / total
			k.value += t*largest + math.Log(total/float64(len(b)))
			k.slope += mean
			k.curvature += second/total - mean*mean
		}
	}
	return k
}
