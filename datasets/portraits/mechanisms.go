package portraits

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// The numbers of the mechanisms. Every cause comes before its effects.
const (
	gender = iota
	age
	smile
	mouthOpen
	eyesOpen
	bald
	beard
	hair
	variableCount
)

// values holds, for each variable, the position of its word.
type values [variableCount]int

// has reports whether a binary variable has its second word: male, young or yes.
func (x values) has(variable int) bool { return x[variable] == 1 }

// sign is the normalised value of a binary variable: -1 or 1.
func (x values) sign(variable int) float64 { return float64(2*x[variable] - 1) }

// mechanism is the structural equation of one variable.
type mechanism struct {
	variable dataset.Variable
	parents  []int // all of them binary
	// logits returns the logarithm of each value's probability, up to a constant that they share.
	logits func(x values) []float64
}

// The binary variables have the signs that cfrlab gives CelebA's.
var mechanisms = [variableCount]mechanism{
	gender: {variable: binary("gender", "female", "male"), logits: evenOdds},
	age:    {variable: binary("age", "old", "young"), logits: evenOdds},
	smile:  {variable: binary("smile", "no", "yes"), logits: evenOdds},
	mouthOpen: {
		variable: binary("mouth_open", "no", "yes"),
		parents:  []int{gender, smile},
		logits:   func(x values) []float64 { return logOdds(-0.2 - 0.6*x.sign(gender) + 1.6*x.sign(smile)) },
	},
	eyesOpen: {
		variable: binary("eyes_open", "no", "yes"),
		parents:  []int{gender, smile, mouthOpen},
		logits: func(x values) []float64 {
			return logOdds(0.9 - 0.5*x.sign(gender) - 1.3*x.sign(smile) + 0.7*x.sign(mouthOpen))
		},
	},
	bald: {
		variable: binary("bald", "no", "yes"),
		parents:  []int{gender, age},
		logits:   func(x values) []float64 { return logOdds(-2.0 + 1.5*x.sign(gender) - 1.0*x.sign(age)) },
	},
	beard: {
		variable: binary("beard", "no", "yes"),
		parents:  []int{gender, age},
		logits:   func(x values) []float64 { return logOdds(-2.0 + 2.4*x.sign(gender) - 0.8*x.sign(age)) },
	},
	hair: {
		variable: dataset.Category("hair", "black", "brown", "blond", "grey"),
		parents:  []int{age},
		logits: func(x values) []float64 {
			if x.has(age) {
				return youngHair
			}
			return oldHair
		},
	},
}

// Age changes the odds of grey hair, and leaves the odds between the other colours as they are.
var (
	youngHair = logarithms(0.40, 0.32, 0.24, 0.04)
	oldHair   = logarithms(0.15, 0.12, 0.09, 0.64)
)

// binary returns a variable whose raw labels are 0 for its first word and 1 for its second.
func binary(name, first, second string) dataset.Variable {
	return dataset.Variable{Name: name, Centre: 0.5, Scale: 0.5, Binary: true, Words: []string{first, second}}
}

// logOdds returns the logits of a binary variable whose second word has the probability 1 / (1 + exp(−a)).
func logOdds(a float64) []float64 { return []float64{0, a} }

func evenOdds(values) []float64 { return logOdds(0) }

func logarithms(probabilities ...float64) []float64 {
	logits := make([]float64, len(probabilities))
	for k, p := range probabilities {
		logits[k] = math.Log(p)
	}
	return logits
}

// mostValues is the number of words of the variable that has the most.
const mostValues = 4

// gumbels is one variable's own noise: a standard Gumbel number for each of its values.
type gumbels [mostValues]float64

func drawNoise(rng *rand.Rand) (noise [variableCount]gumbels) {
	for m := range noise {
		for k := range mechanisms[m].variable.Words {
			noise[m][k] = -math.Log(rng.ExpFloat64())
		}
	}
	return noise
}

// choose returns the value with the greatest logit plus noise. scale multiplies the noise of an effect.
func (m mechanism) choose(x values, noise gumbels, scale float64) int {
	if len(m.parents) == 0 {
		scale = 1
	}
	scores := slices.Clone(m.logits(x))
	floats.AddScaled(scores, scale, noise[:len(scores)])
	return floats.MaxIdx(scores)
}

// probabilities returns the probability of each value, at the default noise.
func (m mechanism) probabilities(x values) []float64 {
	logits := m.logits(x)
	total := floats.LogSumExp(logits)
	p := make([]float64, len(logits))
	for k, logit := range logits {
		p[k] = math.Exp(logit - total)
	}
	return p
}

// weight is how much probability moves between the values when a parent goes from -1 to 1, at the default noise.
// It is a mean over the settings of the other parents. For a binary child it has the sign of the change.
func (m mechanism) weight(parent int) float64 {
	settings := 1 << len(m.parents)
	sum := 0.0
	for bits := range settings {
		var x values
		for k, other := range m.parents {
			x[other] = bits >> k & 1
		}
		x[parent] = 0
		before := m.probabilities(x)
		x[parent] = 1
		after := m.probabilities(x)
		if m.variable.Binary {
			sum += after[1] - before[1]
		} else {
			sum += floats.Distance(after, before, 1) / 2
		}
	}
	return sum / float64(settings)
}

// trueGraph returns the edges between the numbered mechanisms, with their weights to two decimals.
func trueGraph(labelled []int) (*dag.Graph, error) {
	var variables []string
	var edges []dag.Edge
	for _, m := range labelled {
		child := mechanisms[m]
		variables = append(variables, child.variable.Name)
		for _, parent := range child.parents {
			if slices.Contains(labelled, parent) {
				edges = append(edges, dag.Edge{
					From:   mechanisms[parent].variable.Name,
					To:     child.variable.Name,
					Weight: math.Round(100*child.weight(parent)) / 100,
				})
			}
		}
	}
	return dag.New(variables, edges)
}
