package attack_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/attack"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
)

const (
	// The size of the toy set's images, and how many values each has.
	width  = 10
	height = 9
	values = 3 * width * height
	// sigma is the deviation of the linear model's noise.
	sigma = 0.01
)

// linear is F(x) = D·P·(E·x + σ·noise), on the chain a → b → c with weights 0.8 and −1.5.
type linear struct {
	layer            causal.Layer
	encoder, decoder *mat.Dense // E and D
}

func random(name string, rows, columns int) *mat.Dense {
	rng := seed.Rand(0, name)
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(int, int, float64) float64 { return 0.05 * rng.NormFloat64() }, m)
	return m
}

// times applies m to each row of x.
func times(x *graph.Node, m *mat.Dense) *graph.Node {
	rows, columns := m.Dims()
	matrix := graph.Reshape(graph.ConstAs(x, m.RawMatrix().Data), rows, columns)
	return graph.MatMul(x, graph.Transpose(matrix, 0, 1))
}

func (l linear) Encode(_ *model.Scope, images *graph.Node) *graph.Node {
	return times(graph.Reshape(images, -1, values), l.encoder)
}

func (l linear) Deviation(s *model.Scope, images *graph.Node) *graph.Node {
	return graph.AddScalar(graph.ZerosLike(l.Encode(s, images)), sigma)
}

func (l linear) Intervene(s *model.Scope, noise *graph.Node, do causal.Do) *graph.Node {
	return l.layer.Solve(s, noise, do)
}

func (l linear) Decode(_ *model.Scope, z *graph.Node) *graph.Node {
	return graph.Reshape(times(z, l.decoder), -1, height, width, 3)
}

func (linear) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	return []neural.Term{{Name: "none", Value: graph.Square(neural.Weight(s, "unused", batch.Images, 0))}}
}

// norm is the largest singular value.
func norm(m mat.Matrix) float64 {
	var svd mat.SVD
	svd.Factorize(m, mat.SVDNone)
	return svd.Values(nil)[0]
}

// linearCase is an intervention on the linear model.
type linearCase struct {
	do dataset.Do
	// set holds the indices of the variables that do sets.
	set []int
	// paths is P under do, row after row: how far each variable's noise moves each variable.
	paths []float64
}

func TestOnALinearModelTheAttackFindsTheTruthAndNeverBeatsTheCertificate(t *testing.T) {
	chain := testkit.Must(dag.Parse("a -> b : 0.8\nb -> c : -1.5"))
	l := linear{
		layer:   causal.Layer{Graph: chain, Block: 1, Edges: causal.Given, Mechanism: causal.Sum},
		encoder: random("e", 3, values),
		decoder: random("d", values, 3),
	}
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		testkit.EmptyStore(t)
		m := testkit.Must(models.Train(t.Context(), models.Config{
			Data: toy.Set{}, Steps: 1, Backend: on,
			Network: func(dataset.Info) models.Network { return l },
		}))
		attacker := testkit.Must(attack.New(m))
		for _, c := range []linearCase{
			{paths: []float64{1, 0, 0, 0.8, 1, 0, -1.2, -1.5, 1}},
			{do: dataset.Do{"b": 0.3}, set: []int{1}, paths: []float64{1, 0, 0, 0, 0, 0, 0, 0, 1}},
		} {
			checkLinear(t, l, attacker, c)
		}
	})
}

// greyImages are far from black and white, where a pixel could not move any further.
func greyImages() []*picture.Image {
	images := make([]*picture.Image, 20)
	for i := range images {
		images[i] = &picture.Image{W: width, H: height, Pix: slices.Repeat([]byte{byte(118 + i)}, values)}
	}
	return images
}

func checkLinear(t *testing.T, l linear, attacker *attack.Attacker, c linearCase) {
	greys := greyImages()
	paths := mat.NewDense(3, 3, c.paths)
	gain := l.layer.Gain(nil, nil, c.set)
	testkit.Near(t, "the gain", gain, norm(paths), 1e-12)

	// The worst perturbation of a norm δ does a damage of δ·‖D·P·E‖.
	var whole mat.Dense
	whole.Product(l.decoder, paths, l.encoder)
	slope := norm(&whole)
	const delta = 0.5
	var shares []float64
	for _, found := range testkit.Must(attacker.Worst(t.Context(), greys, c.do, delta)) {
		shares = append(shares, found.Damage/(delta*slope))
	}
	// The top two singular values are close, so an unlucky start ends a little short.
	if margin.Median(shares) < 0.99 || slices.Min(shares) < 0.9 || slices.Max(shares) > 1.0001 {
		t.Errorf("the attack finds %v of the worst damage", shares)
	}

	margins := func(images []*picture.Image, demand margin.Demand) []float64 {
		return testkit.Must(attacker.Margins(t.Context(), images, c.do, demand))
	}
	// The noise is small beside r, so half of the samples move further than r just when the mean does.
	demand := margin.Demand{R: 0.5, Eps: 0.5}
	truth := demand.R / slope
	measured := margins(greys, demand)
	testkit.Near(t, "the measured margin", margin.Median(measured), truth, 0.03*truth)

	constants := margin.Constants{K: norm(l.decoder) * gain, B: norm(l.encoder), S: sigma * math.Sqrt(3), Dims: 3}
	certified := testkit.Must(constants.Certify(demand)).Margin
	beaten := func(certificate float64) bool { return slices.Min(measured) <= certificate }
	if beaten(certified) || certified < truth/2 || !beaten(1.05*truth) {
		t.Errorf("certified %v, true %v, measured from %v", certified, truth, slices.Min(measured))
	}

	strict := margin.Median(margins(greys, margin.Demand{R: 0.5, Eps: 0.95}))
	if strict > 0.98*margin.Median(measured) {
		t.Errorf("a higher ε leaves the margin at %v", strict)
	}
	for r, want := range map[float64]float64{1e-4: 0, 1e4: math.Inf(1)} {
		if got := margins(greys[:2], margin.Demand{R: r, Eps: 0.5}); got[0] != want {
			t.Errorf("at r = %v the margin is %v", r, got[0])
		}
	}
}

// withNoise moves each value of an image up or down by the given levels, at random.
func withNoise(image *picture.Image, levels int, rng *rand.Rand) *picture.Image {
	noisy := picture.New(image.W, image.H)
	for k, value := range image.Pix {
		sign := 2*rng.IntN(2) - 1
		noisy.Pix[k] = uint8(min(255, max(0, int(value)+sign*levels)))
	}
	return noisy
}

func TestEveryFamilyIsHurtMoreThanByNoiseOfTheSameNorm(t *testing.T) {
	testkit.EmptyStore(t)
	const levels = 12
	oneLevel := margin.Level(values)
	images := testkit.Must(dataset.Sample(t.Context(), toy.Set{}, 6))
	for _, name := range []string{"causalvae", "dear", "causaldiffae", "vae"} {
		m := testkit.Must(models.Train(t.Context(), models.Config{Data: toy.Set{}, Model: name, Steps: 150}))
		attacker := testkit.Must(attack.New(m))
		found := testkit.Must(attacker.Worst(t.Context(), images, nil, levels*oneLevel))
		for i, image := range images {
			noisy := withNoise(image, levels, seed.Rand(0, i))
			drawn := testkit.Must(m.Counterfactual(t.Context(), []*picture.Image{image, noisy}))
			noiseDamage := picture.Distance(drawn[0], drawn[1])
			// Rounding to 8 bits moves each value by up to half a level.
			size := picture.Distance(found[i].Image, image) / oneLevel
			if size > levels+0.5 || found[i].Damage < 1.5*noiseDamage {
				t.Errorf("%s: %v levels do %v, and noise %v", name, size, found[i].Damage, noiseDamage)
			}
			testkit.Near(t, name+"'s damage", picture.Distance(found[i].Drawn, drawn[0]), found[i].Damage, oneLevel)
		}
	}
}
