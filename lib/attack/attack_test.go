package attack_test

import (
	"math"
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

const values, sigma = 3 * 10 * 9, 0.01

// linear is F(x) = D·P·(E·x + σ·noise), on the chain a → b → c with weights 0.8 and −1.5.
type linear struct {
	layer causal.Layer
	e, d  *mat.Dense
}

func random(name string, rows, columns int) *mat.Dense {
	m, rng := mat.NewDense(rows, columns, nil), seed.Rand(0, name)
	m.Apply(func(int, int, float64) float64 { return 0.05 * rng.NormFloat64() }, m)
	return m
}

func times(x *graph.Node, m *mat.Dense) *graph.Node {
	rows, columns := m.Dims()
	return graph.MatMul(x, graph.Transpose(graph.Reshape(graph.ConstAs(x, m.RawMatrix().Data), rows, columns), 0, 1))
}

func (l linear) Encode(_ *model.Scope, images *graph.Node) *graph.Node {
	return times(graph.Reshape(images, -1, values), l.e)
}

func (l linear) Deviation(s *model.Scope, images *graph.Node) *graph.Node {
	return graph.AddScalar(graph.ZerosLike(l.Encode(s, images)), sigma)
}

func (l linear) Intervene(s *model.Scope, noise *graph.Node, do causal.Do) *graph.Node {
	return l.layer.Solve(s, noise, do)
}

func (l linear) Decode(_ *model.Scope, z *graph.Node) *graph.Node {
	return graph.Reshape(times(z, l.d), -1, 9, 10, 3)
}

func (linear) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	return []neural.Term{{Name: "none", Value: graph.Square(neural.Weight(s, "unused", batch.Images, 0))}}
}

func norm(m mat.Matrix) float64 {
	var svd mat.SVD
	svd.Factorize(m, mat.SVDNone)
	return svd.Values(nil)[0]
}

func TestOnALinearModelTheAttackFindsTheTruthAndNeverBeatsTheCertificate(t *testing.T) {
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		testkit.EmptyStore(t)
		l := linear{causal.Layer{Graph: testkit.Must(dag.Parse("a -> b : 0.8\nb -> c : -1.5")), Block: 1, Edges: causal.Given, Mechanism: causal.Sum}, random("e", 3, values), random("d", values, 3)}
		m := testkit.Must(models.Train(t.Context(), models.Config{Data: toy.Set{}, Steps: 1, Backend: on, Network: func(dataset.Info) models.Network { return l }}))
		attacker, greys := testkit.Must(attack.New(m)), make([]*picture.Image, 20) // far from black and white, which would stop a pixel
		for i := range greys {
			greys[i] = &picture.Image{W: 10, H: 9, Pix: slices.Repeat([]byte{byte(118 + i)}, values)}
		}
		for _, c := range []struct {
			do    dataset.Do
			set   []int
			paths []float64
		}{{nil, nil, []float64{1, 0, 0, 0.8, 1, 0, -1.2, -1.5, 1}}, {dataset.Do{"b": 0.3}, []int{1}, []float64{1, 0, 0, 0, 0, 0, 0, 0, 1}}} {
			var whole mat.Dense
			paths := mat.NewDense(3, 3, c.paths)
			whole.Product(l.d, paths, l.e)
			gain := l.layer.Gain(nil, nil, c.set)
			testkit.Near(t, "the gain", gain, norm(paths), 1e-12)
			// The top two singular values are close, so an unlucky start ends a little short.
			var shares []float64
			for _, found := range testkit.Must(attacker.Worst(t.Context(), greys, c.do, 0.5)) {
				shares = append(shares, found.Damage/(0.5*norm(&whole)))
			}
			if margin.Median(shares) < 0.99 || slices.Min(shares) < 0.9 || slices.Max(shares) > 1.0001 {
				t.Errorf("the attack finds %v of the worst damage", shares)
			}
			// The noise is small beside r, so half of the samples break where the mean does.
			demand := margin.Demand{R: 0.5, Eps: 0.5}
			truth, measured := demand.R/norm(&whole), testkit.Must(attacker.Margins(t.Context(), greys, c.do, demand))
			testkit.Near(t, "the measured margin", margin.Median(measured), truth, 0.03*truth)
			certified := testkit.Must(margin.Constants{K: norm(l.d) * gain, B: norm(l.e), S: sigma * math.Sqrt(3), Dims: 3}.Certify(demand)).Margin
			beaten := func(certificate float64) bool { return slices.Min(measured) <= certificate }
			if beaten(certified) || certified < truth/2 || !beaten(1.05*truth) {
				t.Errorf("certified %v, true %v, measured from %v", certified, truth, slices.Min(measured))
			}
			if strict := testkit.Must(attacker.Margins(t.Context(), greys, c.do, margin.Demand{R: 0.5, Eps: 0.95})); margin.Median(strict) > 0.98*margin.Median(measured) {
				t.Errorf("a higher ε leaves the margin at %v", margin.Median(strict))
			}
			for r, want := range map[float64]float64{1e-4: 0, 1e4: math.Inf(1)} {
				if got := testkit.Must(attacker.Margins(t.Context(), greys[:2], c.do, margin.Demand{R: r, Eps: 0.5})); got[0] != want {
					t.Errorf("at r = %v the margin is %v", r, got[0])
				}
			}
		}
	})
}

func TestEveryFamilyIsHurtMoreThanByNoiseOfTheSameNorm(t *testing.T) {
	testkit.EmptyStore(t)
	images := testkit.Must(dataset.Sample(t.Context(), toy.Set{}, 6))
	for _, name := range []string{"causalvae", "dear", "causaldiffae", "vae"} {
		m := testkit.Must(models.Train(t.Context(), models.Config{Data: toy.Set{}, Model: name, Steps: 150}))
		const levels = 12
		found := testkit.Must(testkit.Must(attack.New(m)).Worst(t.Context(), images, nil, levels*margin.Level(values)))
		for i, image := range images {
			noisy, rng := picture.New(10, 9), seed.Rand(0, i)
			for k, p := range image.Pix {
				noisy.Pix[k] = uint8(min(255, max(0, int(p)+levels*(2*rng.IntN(2)-1))))
			}
			drawn := testkit.Must(m.Counterfactual(t.Context(), []*picture.Image{image, noisy}))
			// Rounding to 8 bits moves each value by up to half a level.
			if size := picture.Distance(found[i].Image, image) / margin.Level(values); size > levels+0.5 || found[i].Damage < 1.5*picture.Distance(drawn[0], drawn[1]) {
				t.Errorf("%s: %v levels do %v, and noise %v", name, size, found[i].Damage, picture.Distance(drawn[0], drawn[1]))
			}
			testkit.Near(t, name+"'s damage", picture.Distance(found[i].Drawn, drawn[0]), found[i].Damage, margin.Level(values))
		}
	}
}
